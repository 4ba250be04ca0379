#include "fiber.h"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <sanitizer/asan_interface.h>

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define TELL_SANITIZER(call) __sanitizer_##call
#else
/* Names the arguments, so that they count as used, and calls nothing. */
#define TELL_SANITIZER(call) static_cast<decltype(__sanitizer_##call)>(0)
#endif

namespace segsum::emulator {
namespace {

namespace context = boost::context;

/* Enough for a sanitizer's report. Only the pages that are touched cost memory. */
constexpr size_t STACK_BYTES = 256 << 10;

/* Stacks that all began at a page boundary would compete for the same few cache sets. */
size_t next_stagger() {
    static size_t count = 0;
    return count++ % 64 * 448;
}

char *bottom_of(const context::stack_context &stack) {
    return static_cast<char *>(stack.sp) - stack.size;
}

} // namespace

Fiber::Fiber(void (*function)())
    : function_(function), stack_(context::protected_fixedsize_stack(STACK_BYTES).allocate()) {
    const size_t size = stack_.size - next_stagger();
    other_side_ = context::detail::make_fcontext(bottom_of(stack_) + size, size, enter);
}

Fiber::~Fiber() {
    ASAN_UNPOISON_MEMORY_REGION(bottom_of(stack_), stack_.size);
    context::protected_fixedsize_stack().deallocate(stack_);
}

void Fiber::enter(context::detail::transfer_t from) {
    Fiber &self = *static_cast<Fiber *>(from.data);
    TELL_SANITIZER(finish_switch_fiber(nullptr, &self.caller_stack_, &self.caller_stack_size_));
    self.other_side_ = from.fctx;
    self.function_();
}

void Fiber::resume() {
    void *saved = nullptr;
    TELL_SANITIZER(start_switch_fiber(&saved, bottom_of(stack_), stack_.size));
    other_side_ = context::detail::jump_fcontext(other_side_, this).fctx;
    TELL_SANITIZER(finish_switch_fiber(saved, nullptr, nullptr));
}

void Fiber::suspend() {
    void *saved = nullptr;
    TELL_SANITIZER(start_switch_fiber(&saved, caller_stack_, caller_stack_size_));
    other_side_ = context::detail::jump_fcontext(other_side_, nullptr).fctx;
    TELL_SANITIZER(finish_switch_fiber(saved, &caller_stack_, &caller_stack_size_));
}

} // namespace segsum::emulator
