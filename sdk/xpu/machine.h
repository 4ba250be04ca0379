/* The simulator's state. Clusters run one after another on the same cores, and within a cluster
 * each core runs in turn up to the next barrier, counting its own cycles. */
#ifndef XPU_MACHINE_H
#define XPU_MACHINE_H

#include "fiber.h"
#include "ledger.h"
#include "model.h"

#include <string.h>

enum { LINE_BYTES = SEGSUM_XPU_VECTOR_BYTES };

/* An address is a buffer's number above a 48-bit offset. The offset is biased, so that an address
 * just before a buffer still names it. Number 0 is no buffer. */
#define OFFSET_BITS 48
#define OFFSET_BIAS (INT64_C(1) << (OFFSET_BITS - 1))
enum { GLOBAL_BUFFERS = 6, MOST_ALLOCATIONS = 64 };

/* The state of 64 bytes of local or shared memory, a bit for each. */
typedef struct {
    segsum_xpu_mask readable;
    segsum_xpu_mask arriving, leaving; /* by a copy that awaits its fence */
} xpu_line;

typedef struct {
    unsigned char *data;
    xpu_line *lines;
} xpu_scratchpad;

typedef enum { XPU_GLOBAL, XPU_LOCAL, XPU_SHARED } xpu_space;

typedef struct {
    const char *name;
    xpu_space space;
    int64_t bytes;
    unsigned char *data;
    xpu_line *lines;    /* NULL in global memory */
    xpu_ledger *ledger; /* NULL where no other core can write */
    size_t first_line;  /* in the ledger */
} xpu_buffer;

/* Bytes within one buffer. */
typedef struct {
    const xpu_buffer *buffer;
    int64_t offset, bytes;
} xpu_span;

typedef struct {
    xpu_span global, on_chip;
    bool is_outward;
} xpu_copy;

typedef struct xpu_machine xpu_machine;

typedef struct {
    segsum_xpu_core place; /* first, so that a kernel's pointer is this struct's */
    xpu_machine *machine;
    xpu_fiber *fiber;
    bool is_at_barrier;

    xpu_scratchpad local;
    int64_t local_used, shared_used;
    xpu_buffer buffers[GLOBAL_BUFFERS + MOST_ALLOCATIONS];
    size_t buffer_count;
    xpu_copy *in_flight;
    size_t in_flight_count, in_flight_capacity;

    double cycles, cycles_at_barriers;
    double link_free_at, copies_done_at;
} xpu_core;

/* What the launches since start_timer() have cost. */
typedef struct {
    double nanoseconds;
    int64_t bytes_copied, local_peak;
    double slowest_core_cycles, mean_core_cycles;
} xpu_costs;

struct xpu_machine {
    xpu_model model;
    xpu_core *cores; /* one cluster's */
    xpu_scratchpad shared;
    xpu_ledger shared_ledger, output_ledger, workspace_ledger;
    xpu_costs costs, timed_costs;

    const segsum_xpu_launch *launch;
    xpu_buffer globals[GLOBAL_BUFFERS];
    double cycles_per_byte; /* at one core's share of the bandwidth */
    bool has_invalid_index, has_global_race;
    bool has_faulted; /* for good: its cores may be stopped anywhere */
    char fault[SEGSUM_MESSAGE_SIZE];
};

static inline xpu_core *xpu_core_of(segsum_xpu_core *place) {
    return (xpu_core *)place;
}

static inline void xpu_charge_scalar(xpu_core *core) {
    core->cycles += (double)core->machine->model.scalar_cycles;
}

static inline void xpu_charge_vector(xpu_core *core) {
    core->cycles += (double)core->machine->model.vector_cycles;
}

/* ---- launch.c ---- */

/* The body of a fiber whose argument is an xpu_core. */
void xpu_core_main(void *argument);

/* Words a fault of this core, and stops the machine for good. */
__attribute__((format(printf, 2, 3))) void xpu_describe_fault(xpu_core *core, const char *format,
                                                              ...);
_Noreturn void xpu_stop(xpu_core *core);
#define XPU_FAULT(core, ...) (xpu_describe_fault(core, __VA_ARGS__), xpu_stop(core))

/* For messages: "local tile+128". */
#define XPU_ADDRESS_FORMAT "%s %s%+lld"
#define XPU_ADDRESS(buffer, offset)                                                                \
    xpu_space_names[(buffer)->space], (buffer)->name, (long long)(offset)
extern const char *const xpu_space_names[];

/* ---- memory.c ---- */

/* Faults unless the bytes lie within the address's buffer. `action` is for the message. */
xpu_span xpu_resolve(xpu_core *core, segsum_xpu_address address, int64_t bytes, const char *action);

/* Holds a read or a write to the rules, and records it. */
void xpu_access(xpu_core *core, xpu_span span, bool is_write);

/* Those of a span's bytes that lie in one line of its buffer. */
static inline segsum_xpu_mask xpu_mask_in_line(xpu_span span, int64_t line) {
    const int64_t begin = span.offset - line * LINE_BYTES;
    return segsum_xpu_first(begin + span.bytes) & ~segsum_xpu_first(begin);
}

static inline int64_t xpu_line_count(int64_t bytes) {
    return (bytes + LINE_BYTES - 1) / LINE_BYTES;
}

/* Overwrites the `mask` bytes of the vector at `to` with those at `from`. Both are read whole,
 * which every buffer on the chip has room for. */
static inline void xpu_blend(void *to, const void *from, segsum_xpu_mask mask) {
    if (mask == UINT64_MAX) { /* the usual case, and of a size that the compiler copies inline */
        memcpy(to, from, LINE_BYTES);
        return;
    }
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint64_t words __attribute__((vector_size(16)));
    const uint64_t every_byte = UINT64_MAX / 0xff;
    const bytes own_bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    for (size_t at = 0; at < LINE_BYTES; at += sizeof(bytes), mask >>= sizeof(bytes)) {
        const words bits = {(mask & 0xff) * every_byte, (mask >> 8 & 0xff) * every_byte};
        const bytes is_kept = (bytes)(((bytes)bits & own_bit) == 0);
        bytes kept, taken;
        memcpy(&kept, (char *)to + at, sizeof kept);
        memcpy(&taken, (const char *)from + at, sizeof taken);
        kept = (kept & is_kept) | (taken & ~is_kept);
        memcpy((char *)to + at, &kept, sizeof kept);
    }
}

#endif
