#include "fiber.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* AddressSanitizer must be told of every change of stack. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define IS_SANITIZED 1
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#define FORGET_STACK __asan_unpoison_memory_region
#else
#define IS_SANITIZED 0
#define FINISH_SWITCH(frames, bottom, bytes) ((void)0)
#define FORGET_STACK(bottom, bytes) ((void)0)
#endif

/* Only the pages that a kernel uses are ever backed. The guard is a whole page on any system. */
enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };

typedef struct {
    ucontext_t registers;
    const void *stack;
    size_t stack_bytes;
} context;

struct xpu_fiber {
    context own, caller;
    char *mapping;
    void (*body)(void *argument);
    void *argument;
};

static void switch_context(context *from, context *to) {
#if IS_SANITIZED /* It warns of swapcontext(), however well it is informed. */
    void *frames = NULL;
    volatile bool is_back = false;
    getcontext(&from->registers);
    if (!is_back) {
        is_back = true;
        __sanitizer_start_switch_fiber(&frames, to->stack, to->stack_bytes);
        setcontext(&to->registers);
    }
    FINISH_SWITCH(frames, &to->stack, &to->stack_bytes);
#else
    swapcontext(&from->registers, &to->registers);
#endif
}

/* makecontext() passes only ints. */
static void enter(unsigned high, unsigned low) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    xpu_fiber *fiber = (xpu_fiber *)((uintptr_t)high << 32 | low);
    FINISH_SWITCH(NULL, &fiber->caller.stack, &fiber->caller.stack_bytes);
    fiber->body(fiber->argument);
}

static void prepare_entry(xpu_fiber *fiber) {
    ucontext_t *registers = &fiber->own.registers;
    getcontext(registers);
    registers->uc_stack = (stack_t){.ss_sp = fiber->mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
    makecontext(registers, (void (*)(void))enter, 2, (unsigned)((uintptr_t)fiber >> 32),
                (unsigned)(uintptr_t)fiber);
}

xpu_fiber *xpu_fiber_create(void (*body)(void *argument), void *argument) {
    char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    xpu_fiber *fiber = mprotect(mapping, GUARD_BYTES, PROT_NONE) ? NULL : malloc(sizeof *fiber);
    if (!fiber) {
        munmap(mapping, GUARD_BYTES + STACK_BYTES);
        return NULL;
    }
    *fiber = (xpu_fiber){.own = {.stack = mapping + GUARD_BYTES, .stack_bytes = STACK_BYTES},
                         .mapping = mapping,
                         .body = body,
                         .argument = argument};
    prepare_entry(fiber);
    return fiber;
}

void xpu_fiber_destroy(xpu_fiber *fiber) {
    if (!fiber)
        return;
    FORGET_STACK(fiber->own.stack, STACK_BYTES);
    munmap(fiber->mapping, GUARD_BYTES + STACK_BYTES);
    free(fiber);
}

void xpu_fiber_resume(xpu_fiber *fiber) {
    switch_context(&fiber->caller, &fiber->own);
}

void xpu_fiber_pause(xpu_fiber *fiber) {
    switch_context(&fiber->own, &fiber->caller);
}
