/* Buffers, and the rules that every access to them is held to. */
#include "machine.h"

#include <inttypes.h>

const char *const xpu_space_names[] = {"global", "local", "shared"};

static segsum_xpu_address allocate(xpu_core *core, xpu_space space, const char *name,
                                   int64_t bytes) {
    xpu_machine *machine = core->machine;
    const bool is_local = space == XPU_LOCAL;
    const xpu_scratchpad *memory = is_local ? &core->local : &machine->shared;
    const int64_t size =
        is_local ? machine->model.shape.local_bytes : machine->model.shape.shared_bytes;
    int64_t *used = is_local ? &core->local_used : &core->shared_used;

    if (bytes < 0 || bytes > size || xpu_line_count(bytes) * LINE_BYTES > size - *used)
        XPU_FAULT(core,
                  "%s memory overflows: no room for the %" PRId64 " bytes of %s at address %" PRId64
                  " of %" PRId64,
                  xpu_space_names[space], bytes, name, *used, size);
    if (core->buffer_count == GLOBAL_BUFFERS + MOST_ALLOCATIONS)
        XPU_FAULT(core, "%s is one buffer more than the %d that a core may have", name,
                  MOST_ALLOCATIONS);

    const size_t first_line = (size_t)*used / LINE_BYTES;
    core->buffers[core->buffer_count++] = (xpu_buffer){
        .name = name,
        .space = space,
        .bytes = bytes,
        .data = memory->data + *used,
        .lines = memory->lines + first_line,
        .ledger = is_local ? NULL : &machine->shared_ledger,
        .first_line = first_line,
    };
    *used += xpu_line_count(bytes) * LINE_BYTES;
    return ((uint64_t)core->buffer_count << OFFSET_BITS) + OFFSET_BIAS;
}

segsum_xpu_address segsum_xpu_local(segsum_xpu_core *core, const char *name, int64_t bytes) {
    return allocate(xpu_core_of(core), XPU_LOCAL, name, bytes);
}

segsum_xpu_address segsum_xpu_shared(segsum_xpu_core *core, const char *name, int64_t bytes) {
    return allocate(xpu_core_of(core), XPU_SHARED, name, bytes);
}

static inline xpu_span resolve(xpu_core *core, segsum_xpu_address address, int64_t bytes,
                               const char *action) {
    const uint64_t index = (address >> OFFSET_BITS) - 1;
    if (index >= core->buffer_count)
        XPU_FAULT(core, "%s address 0x%" PRIx64 ", which is in no buffer", action, address);
    const xpu_buffer *buffer = &core->buffers[index];
    const int64_t offset = (int64_t)(address % (UINT64_C(1) << OFFSET_BITS)) - OFFSET_BIAS;
    if (offset < 0 || bytes < 0 || bytes > buffer->bytes - offset)
        XPU_FAULT(core,
                  "out of bounds: %s " XPU_ADDRESS_FORMAT ", %" PRId64 " bytes; %s has %" PRId64,
                  action, XPU_ADDRESS(buffer, offset), bytes, buffer->name, buffer->bytes);
    return (xpu_span){buffer, offset, bytes};
}

xpu_span xpu_resolve(xpu_core *core, segsum_xpu_address address, int64_t bytes,
                     const char *action) {
    return resolve(core, address, bytes, action);
}

static int64_t first_byte(int64_t line, segsum_xpu_mask mask) {
    return line * LINE_BYTES + __builtin_ctzll(mask);
}

static void check_for_race(xpu_core *core, const xpu_buffer *buffer, int64_t line,
                           segsum_xpu_mask mask, bool is_write) {
    const segsum_xpu_core *place = &core->place;
    const uint32_t number = (uint32_t)(place->cluster * place->core_count + place->index);
    xpu_race race;
    if (!xpu_ledger_enter(buffer->ledger, number, buffer->first_line + (size_t)line, mask, is_write,
                          &race))
        XPU_FAULT(core, "the host has no memory left to track %s", buffer->name);

    const bool is_global = buffer->space == XPU_GLOBAL;
    if (!race.mask || (is_global && core->machine->has_global_race))
        return;
    xpu_describe_fault(
        core, "race: %s " XPU_ADDRESS_FORMAT ", which cluster %" PRId64 " core %" PRId64 " %s %s",
        is_write ? "writes" : "reads", XPU_ADDRESS(buffer, first_byte(line, race.mask)),
        race.core / place->core_count, race.core % place->core_count,
        race.was_write ? "writes" : "reads",
        is_global ? "in the same launch" : "with no barrier between");
    if (!is_global)
        xpu_stop(core);
    /* Judged when the launch ends, by when some core may have found the indices invalid. */
    core->machine->has_global_race = true;
}

static _Noreturn void refuse(xpu_core *core, const xpu_buffer *buffer, int64_t line,
                             segsum_xpu_mask mask, bool is_write) {
    const bool is_in_flight = is_write || (buffer->lines[line].arriving & mask & -mask);
    XPU_FAULT(core, "%s " XPU_ADDRESS_FORMAT "%s", is_write ? "writes" : "reads",
              XPU_ADDRESS(buffer, first_byte(line, mask)),
              is_in_flight ? " before the fence of an asynchronous copy"
                           : ", which was never written");
}

static inline void access_line(xpu_core *core, const xpu_buffer *buffer, int64_t line,
                               segsum_xpu_mask mask, bool is_write) {
    if (buffer->ledger)
        check_for_race(core, buffer, line, mask, is_write);
    if (!buffer->lines)
        return;
    xpu_line *state = &buffer->lines[line];
    const segsum_xpu_mask forbidden =
        is_write ? state->arriving | state->leaving : ~state->readable;
    if (mask & forbidden)
        refuse(core, buffer, line, mask & forbidden, is_write);
    state->readable |= mask;
}

void xpu_access(xpu_core *core, xpu_span span, bool is_write) {
    if (!span.buffer->ledger && !span.buffer->lines) {
        if (is_write)
            XPU_FAULT(core, "writes " XPU_ADDRESS_FORMAT ", which is read-only",
                      XPU_ADDRESS(span.buffer, span.offset));
        return;
    }
    const int64_t end = xpu_line_count(span.offset + span.bytes);
    for (int64_t line = span.offset / LINE_BYTES; line < end; line++)
        access_line(core, span.buffer, line, xpu_mask_in_line(span, line), is_write);
}

/* Checks a load or store of the `mask` bytes of a `size`-byte operand, and returns the operand. */
static inline unsigned char *operand(xpu_core *core, segsum_xpu_address address, int64_t size,
                                     segsum_xpu_mask mask, bool is_write) {
    const char *action = is_write ? "store to" : "load from";
    const xpu_span span = resolve(core, address, LINE_BYTES - __builtin_clzll(mask), action);
    if (span.buffer->space == XPU_GLOBAL)
        XPU_FAULT(core, "%s " XPU_ADDRESS_FORMAT ": only copies reach global memory", action,
                  XPU_ADDRESS(span.buffer, span.offset));
    if (span.offset & (size - 1))
        XPU_FAULT(core, "misaligned %" PRId64 "-byte %s " XPU_ADDRESS_FORMAT, size, action,
                  XPU_ADDRESS(span.buffer, span.offset));
    if (span.buffer->space == XPU_SHARED)
        core->cycles += (double)core->machine->model.shared_cycles;
    access_line(core, span.buffer, span.offset / LINE_BYTES, mask << span.offset % LINE_BYTES,
                is_write);
    return span.buffer->data + span.offset;
}

static inline unsigned char *scalar(xpu_core *core, segsum_xpu_address address, int64_t bytes,
                                    bool is_write) {
    if (bytes != 8 && bytes != 4 && bytes != 2 && bytes != 1)
        XPU_FAULT(core, "a scalar has 1, 2, 4 or 8 bytes, not %" PRId64, bytes);
    xpu_charge_scalar(core);
    return operand(core, address, bytes, segsum_xpu_first(bytes), is_write);
}

/* With the usual sizes spelt out, the compiler copies them inline. */
static inline void copy_scalar(void *to, const void *from, int64_t bytes) {
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)bytes);
}

void segsum_xpu_load(segsum_xpu_core *core, void *to, segsum_xpu_address from, int64_t bytes) {
    copy_scalar(to, scalar(xpu_core_of(core), from, bytes, false), bytes);
}

void segsum_xpu_store(segsum_xpu_core *core, segsum_xpu_address to, const void *from,
                      int64_t bytes) {
    copy_scalar(scalar(xpu_core_of(core), to, bytes, true), from, bytes);
}

segsum_xpu_vector segsum_xpu_load_vector(segsum_xpu_core *core, segsum_xpu_address from,
                                         segsum_xpu_mask mask) {
    segsum_xpu_vector vector = {{0}};
    xpu_charge_vector(xpu_core_of(core));
    if (mask)
        xpu_blend(&vector, operand(xpu_core_of(core), from, LINE_BYTES, mask, false), mask);
    return vector;
}

void segsum_xpu_store_vector(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_vector vector,
                             segsum_xpu_mask mask) {
    xpu_charge_vector(xpu_core_of(core));
    if (mask)
        xpu_blend(operand(xpu_core_of(core), to, LINE_BYTES, mask, true), &vector, mask);
}
