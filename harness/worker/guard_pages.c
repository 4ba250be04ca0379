#include "harness/worker/guard_pages.h"

#include "base/pages.h"
#include "core/error.h"
#include "harness/worker/protocol.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Wide enough to catch a whole row or tile too many, and a multiple of any page size. */
enum { GUARD_BYTES = 1 << 20 };

enum { MOST_KEPT_BYTES = 40 << 20 }; /* for each role */

/* Static, because a signal handler can be given nothing. */
static struct {
    int channel;
    struct sigaction earlier;
    struct region {
        char *room;
        size_t bytes, capacity; /* what lies between the two is part of the guard */
        bool is_read_only;
        const segsum_buffer *buffer; /* NULL while it is only kept */
    } regions[MAX_BUFFERS];
} watch;

const char *buffer_name(buffer_role role) {
    static const char *const names[] = {"values",  "indices", "gather",
                                        "weights", "output",  "workspace"};
    return role < BUFFER_PARTIAL ? names[role] : "the partial sums of a pass";
}

static bool explain_fault(buffer_role role, const char *address, char *message) {
    const struct region *region = &watch.regions[role];
    if (!region->buffer || address < region->room - GUARD_BYTES ||
        address >= region->room + region->bytes + GUARD_BYTES)
        return false;
    const ptrdiff_t offset = address - (char *)segsum_address(region->buffer);
    const size_t bytes = region->buffer->bytes;
    if (offset >= 0 && (size_t)offset < bytes)
        snprintf(message, SEGSUM_MESSAGE_SIZE, "changed its input: wrote to byte %td of %s", offset,
                 buffer_name(role));
    else
        snprintf(message, SEGSUM_MESSAGE_SIZE, "read or wrote %s of %s: byte %td of %zu",
                 offset < 0 ? "before the start" : "past the end", buffer_name(role), offset,
                 bytes);
    return true;
}

/* Returning repeats the fault, so that a debugger or a sanitizer still sees it. */
static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)context;
    worker_reply last_words = {.traps = TRAP_FATAL};
    for (int role = 0; role < MAX_BUFFERS; role++)
        if (explain_fault(role, fault->si_addr, last_words.message))
            channel_send(watch.channel, &last_words, sizeof last_words, NULL);
    if (fault->si_code == SI_KERNEL) {
        snprintf(last_words.message, sizeof last_words.message,
                 "got a SIGSEGV that names no address, as an aligned vector load or store does at "
                 "one that is not aligned, or a wild pointer");
        channel_send(watch.channel, &last_words, sizeof last_words, NULL);
    }
    sigaction(number, &watch.earlier, NULL);
    if (fault->si_code <= 0) /* sent, so it would not repeat */
        raise(number);
}

void watch_guard_pages(int channel) {
    watch.channel = channel;
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &watch.earlier);
}

static void unmap(struct region *region) {
    if (region->room)
        munmap(region->room - GUARD_BYTES, region->capacity + 2 * GUARD_BYTES);
    *region = (struct region){0};
}

/* With room to grow, if it may be kept. */
static bool reserve(struct region *region, size_t length) {
    const size_t capacity = MAX(length, MIN(2 * region->capacity, MOST_KEPT_BYTES));
    unmap(region);
    char *start =
        mmap(NULL, capacity + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    *region = (struct region){start + GUARD_BYTES, .capacity = capacity};
    ask_for_huge_pages(region->room, capacity);
    return true;
}

static bool open_pages(struct region *region, size_t length) {
    const size_t writable = region->is_read_only ? 0 : region->bytes;
    if ((length < region->bytes &&
         mprotect(region->room + length, region->bytes - length, PROT_NONE) != 0) ||
        (length > writable &&
         mprotect(region->room + writable, length - writable, PROT_READ | PROT_WRITE) != 0))
        return false;
    region->bytes = length;
    region->is_read_only = false;
    return true;
}

segsum_status map_guarded(buffer_role role, size_t bytes, const segsum_buffer *buffer,
                          segsum_buffer *room, char *message) {
    struct region *region = &watch.regions[role];
    const size_t page = (size_t)getpagesize(), length = roundup(MAX(bytes, 1), page);
    if (length < bytes || (length > region->capacity && !reserve(region, length)) ||
        !open_pages(region, length)) {
        unmap(region);
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot allocate %zu bytes for %s", bytes,
                           buffer_name(role));
    }
    region->buffer = buffer;
    *room = (segsum_buffer){sizeof *room, region->room, 0, length};
    return SEGSUM_OK;
}

void release_guarded(buffer_role role, bool may_keep) {
    struct region *region = &watch.regions[role];
    region->buffer = NULL;
    if (!may_keep || region->capacity > MOST_KEPT_BYTES)
        unmap(region);
}

void set_read_only(buffer_role role, bool read_only) {
    struct region *region = &watch.regions[role];
    if (!region->buffer || region->is_read_only == read_only)
        return;
    mprotect(region->room, region->bytes, read_only ? PROT_READ : PROT_READ | PROT_WRITE);
    region->is_read_only = read_only;
}
