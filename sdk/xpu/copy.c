/* Copies between global memory and the chip. The bytes move at once, but those of an asynchronous
 * copy are marked as in flight, and out of the kernel's reach, until its fence. */
#include "machine.h"

#include <stdlib.h>

static double later(double a, double b) {
    return a > b ? a : b;
}

/* A core's copies take turns on its share of the bandwidth, while their latencies overlap. Returns
 * the cycle at which this one is done. */
static double schedule(xpu_core *core, int64_t bytes) {
    xpu_machine *machine = core->machine;
    const xpu_model *model = &machine->model;
    const double occupied = later((double)bytes, (double)model->burst_bytes);
    machine->costs.bytes_copied += bytes;
    xpu_charge_scalar(core);
    core->link_free_at =
        later(core->link_free_at, core->cycles) + occupied * machine->cycles_per_byte;
    return later(core->link_free_at,
                 core->cycles + (double)model->copy_ns * xpu_cycles_per_ns(model));
}

/* Copies in flight land in any order, so two may share global bytes only if both read them. */
static void check_order(xpu_core *core, const xpu_copy *copy) {
    const xpu_span span = copy->global;
    if (!span.buffer->ledger)
        return;
    for (size_t i = 0; i < core->in_flight_count; i++) {
        const xpu_span other = core->in_flight[i].global;
        if (other.buffer == span.buffer && (copy->is_outward || core->in_flight[i].is_outward) &&
            other.offset < span.offset + span.bytes && span.offset < other.offset + other.bytes)
            XPU_FAULT(
                core, "%s " XPU_ADDRESS_FORMAT " before the fence of an asynchronous copy",
                copy->is_outward ? "writes" : "reads",
                XPU_ADDRESS(span.buffer, other.offset > span.offset ? other.offset : span.offset));
    }
}

static xpu_copy move(xpu_core *core, segsum_xpu_address to, segsum_xpu_address from,
                     int64_t bytes) {
    const xpu_span source = xpu_resolve(core, from, bytes, "copy from");
    const xpu_span target = xpu_resolve(core, to, bytes, "copy to");
    const bool is_outward = target.buffer->space == XPU_GLOBAL;
    if (is_outward == (source.buffer->space == XPU_GLOBAL))
        XPU_FAULT(core,
                  "copy from " XPU_ADDRESS_FORMAT " to " XPU_ADDRESS_FORMAT
                  ": exactly one side must be global",
                  XPU_ADDRESS(source.buffer, source.offset),
                  XPU_ADDRESS(target.buffer, target.offset));

    const xpu_copy copy = {is_outward ? target : source, is_outward ? source : target, is_outward};
    check_order(core, &copy);
    xpu_access(core, source, false);
    xpu_access(core, target, true);
    memcpy(target.buffer->data + target.offset, source.buffer->data + source.offset, (size_t)bytes);
    return copy;
}

static void mark(const xpu_copy *copy, bool is_in_flight) {
    const xpu_span span = copy->on_chip;
    const int64_t end = xpu_line_count(span.offset + span.bytes);
    for (int64_t line = span.offset / LINE_BYTES; line < end; line++) {
        xpu_line *state = &span.buffer->lines[line];
        const segsum_xpu_mask mask = xpu_mask_in_line(span, line);
        segsum_xpu_mask *moving = copy->is_outward ? &state->leaving : &state->arriving;
        *moving = is_in_flight ? *moving | mask : *moving & ~mask;
        state->readable = (state->readable | mask) & ~state->arriving;
    }
}

void segsum_xpu_copy(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_address from,
                     int64_t bytes) {
    xpu_core *self = xpu_core_of(core);
    if (bytes == 0)
        return;
    move(self, to, from, bytes);
    self->cycles = schedule(self, bytes);
}

void segsum_xpu_copy_async(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_address from,
                           int64_t bytes) {
    xpu_core *self = xpu_core_of(core);
    if (bytes == 0)
        return;
    if (self->in_flight_count == self->in_flight_capacity) {
        const size_t capacity = 2 * self->in_flight_capacity + 1;
        xpu_copy *grown = realloc(self->in_flight, capacity * sizeof *grown);
        if (!grown)
            XPU_FAULT(self, "the host has no memory left to track copies");
        self->in_flight = grown;
        self->in_flight_capacity = capacity;
    }
    const xpu_copy copy = move(self, to, from, bytes);
    mark(&copy, true);
    self->in_flight[self->in_flight_count++] = copy;
    self->copies_done_at = schedule(self, bytes);
    if (!self->machine->model.overlap)
        self->cycles = self->copies_done_at;
}

void segsum_xpu_fence(segsum_xpu_core *core) {
    xpu_core *self = xpu_core_of(core);
    for (size_t i = 0; i < self->in_flight_count; i++) {
        const xpu_copy *copy = &self->in_flight[i];
        mark(copy, false);
        /* A copy that was in flight across a barrier races with what comes after it too. */
        if (copy->on_chip.buffer->space == XPU_SHARED)
            xpu_access(self, copy->on_chip, !copy->is_outward);
    }
    self->in_flight_count = 0;
    xpu_charge_scalar(self);
    self->cycles = later(self->cycles, self->copies_done_at);
}
