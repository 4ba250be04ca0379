/* A radix sort, from the ids' lowest digit up. In a pass every core takes an equal share of the
 * list, whatever the ids are. One launch counts each share's digits, a second adds those counts up
 * to the places where they go, and a third moves the entries there. */
#include "sort.h"

#include "carries.h"
#include "indices.h"
#include "lanes.h"

enum {
    /* A core spends a few bursts on each digit, which takes about this many entries to repay. */
    LEAST_ENTRIES_PER_CORE = 1024,
    /* Making or taking apart an entry, and the addresses that follow from its digit. */
    OPERATIONS_PER_ENTRY = 4,
    /* Units of local memory. A unit holds an int64 for each digit, so eight hold a vector for each.
     */
    STREAM_UNITS = 2,
    OUTBOX_UNITS = 2,
};

typedef struct {
    const sort_plan *plan;
    int number;
} sort_pass;

/* One core's share of the list that a pass reads. */
typedef struct {
    segsum_xpu_core *core;
    const sort_plan *plan;
    int pass;
    copy_queue queue;
    stream entries;
    int64_t begin, end;
} share;

static int64_t digit_count(const sort_plan *plan) {
    return INT64_C(1) << plan->digit_bits;
}

static void open_share(share *self, segsum_xpu_core *core, const sort_pass *pass) {
    const sort_plan *plan = pass->plan;
    *self = (share){core, plan, pass->number, .queue = {.core = core}};
    self->begin = share_start(plan->call->row_count, plan->core_count, core_number(core));
    self->end = share_start(plan->call->row_count, plan->core_count, core_number(core) + 1);
    self->entries = stream_create(&self->queue, "entry_tiles", STREAM_UNITS * plan->unit);
    const segsum_xpu_address list =
        self->pass == 0 ? SEGSUM_XPU_INDICES : plan->lists[(self->pass - 1) % 2];
    stream_start_reading(&self->entries, list_at(list, INDEX_BYTES), self->begin, self->end);
}

/* The first pass makes the entries from the ids. */
static int64_t read_entry(share *self, int64_t position) {
    const int64_t loaded = load_index(self->core, stream_read(&self->entries, position));
    segsum_xpu_charge(self->core, OPERATIONS_PER_ENTRY);
    if (self->pass > 0)
        return loaded;
    const int64_t dropped = self->plan->call->segment_count;
    if (loaded >= dropped)
        segsum_xpu_report_invalid_index(self->core);
    return (loaded < 0 ? dropped : smaller(loaded, dropped)) << self->plan->row_bits | position;
}

static int64_t digit_of(const share *self, int64_t entry) {
    const sort_plan *plan = self->plan;
    return entry >> plan->row_bits >> self->pass * plan->digit_bits & (digit_count(plan) - 1);
}

/* This core's int64 for `digit`, in the counts or the offsets. */
static segsum_xpu_address cell(const share *self, segsum_xpu_address table, int64_t digit) {
    return table + (digit * self->plan->core_count + core_number(self->core)) * INDEX_BYTES;
}

static void count_digits(segsum_xpu_core *core, const void *arguments) {
    share self;
    open_share(&self, core, arguments);
    const segsum_xpu_address counts = segsum_xpu_local(core, "counts", self.plan->unit);
    zero_bytes(core, counts, self.plan->unit);
    for (int64_t position = self.begin; position < self.end; position++) {
        const segsum_xpu_address count =
            counts + digit_of(&self, read_entry(&self, position)) * INDEX_BYTES;
        store_index(core, count, load_index(core, count) + 1);
    }
    for (int64_t digit = 0; digit < digit_count(self.plan); digit++)
        segsum_xpu_copy_async(core, cell(&self, self.plan->counts, digit),
                              counts + digit * INDEX_BYTES, INDEX_BYTES);
    segsum_xpu_fence(core);
}

/* An offset is how many entries with that digit the earlier cores have. A core takes a digit. */
static void add_up_counts(segsum_xpu_core *core, const void *arguments) {
    const sort_plan *plan = ((const sort_pass *)arguments)->plan;
    copy_queue queue = {.core = core};
    stream counts = stream_create(&queue, "count_tiles", STREAM_UNITS * plan->unit);
    stream offsets = stream_create(&queue, "offset_tiles", STREAM_UNITS * plan->unit);
    const segsum_xpu_address slot = segsum_xpu_local(core, "total", INDEX_BYTES);
    for (int64_t digit = core_number(core); digit < digit_count(plan);
         digit += launched_cores(core)) {
        const int64_t begin = digit * plan->core_count, end = begin + plan->core_count;
        stream_start_reading(&counts, list_at(plan->counts, INDEX_BYTES), begin, end);
        stream_start_writing(&offsets, list_at(plan->offsets, INDEX_BYTES), begin);
        int64_t total = 0;
        for (int64_t i = begin; i < end; i++) {
            store_index(core, stream_write(&offsets), total);
            total += load_index(core, stream_read(&counts, i));
        }
        segsum_xpu_charge(core, plan->core_count);
        stream_flush(&offsets);
        store_index(core, slot, total);
        segsum_xpu_copy(core, plan->totals + digit * INDEX_BYTES, slot, INDEX_BYTES);
    }
    segsum_xpu_fence(core);
}

/* Entries wait in a vector for each digit, so that a copy moves a whole burst of them. */
typedef struct {
    share source;
    segsum_xpu_address waiting;
    segsum_xpu_address unsent,
        next;                  /* for each digit: its first waiting place, and the one after */
    segsum_xpu_address outbox; /* full vectors leave from here, so as not to hold up a digit */
    int64_t outbox_used;
} mover;

static void find_places(mover *self) {
    segsum_xpu_core *core = self->source.core;
    const sort_plan *plan = self->source.plan;
    const segsum_xpu_address totals = self->waiting;
    segsum_xpu_copy_async(core, totals, plan->totals, digit_count(plan) * INDEX_BYTES);
    for (int64_t digit = 0; digit < digit_count(plan); digit++)
        segsum_xpu_copy_async(core, self->next + digit * INDEX_BYTES,
                              cell(&self->source, plan->offsets, digit), INDEX_BYTES);
    wait_for_copies(&self->source.queue);

    int64_t with_lower_digits = 0;
    for (int64_t at = 0; at < digit_count(plan) * INDEX_BYTES; at += INDEX_BYTES) {
        const int64_t place = with_lower_digits + load_index(core, self->next + at);
        store_index(core, self->unsent + at, place);
        store_index(core, self->next + at, place);
        with_lower_digits += load_index(core, totals + at);
    }
    segsum_xpu_charge(core, 2 * digit_count(plan));
}

/* Sends the waiting entries of `digit` to the places before `end`. */
static void send(mover *self, int64_t digit, int64_t end) {
    segsum_xpu_core *core = self->source.core;
    const sort_plan *plan = self->source.plan;
    const int64_t begin = load_index(core, self->unsent + digit * INDEX_BYTES);
    if (begin == end)
        return;
    if (self->outbox_used == OUTBOX_UNITS * plan->unit) {
        wait_for_copies(&self->source.queue);
        self->outbox_used = 0;
    }
    const int64_t bytes = (end - begin) * INDEX_BYTES;
    const segsum_xpu_address first =
        self->waiting + digit * VECTOR_BYTES + begin % INDEX_LANES * INDEX_BYTES;
    const segsum_xpu_address leaving = self->outbox + self->outbox_used;
    store_lanes(core, leaving, load_lanes(core, first, bytes), bytes);
    segsum_xpu_copy_async(core, plan->lists[self->source.pass % 2] + begin * INDEX_BYTES, leaving,
                          bytes);
    self->outbox_used += VECTOR_BYTES;
    store_index(core, self->unsent + digit * INDEX_BYTES, end);
}

static void move_entries(segsum_xpu_core *core, const void *arguments) {
    mover self = {0};
    open_share(&self.source, core, arguments);
    const sort_plan *plan = self.source.plan;
    self.waiting = segsum_xpu_local(core, "waiting", INDEX_LANES * plan->unit);
    self.unsent = segsum_xpu_local(core, "unsent", plan->unit);
    self.next = segsum_xpu_local(core, "next", plan->unit);
    self.outbox = segsum_xpu_local(core, "outbox", OUTBOX_UNITS * plan->unit);
    find_places(&self);

    for (int64_t position = self.source.begin; position < self.source.end; position++) {
        const int64_t entry = read_entry(&self.source, position);
        const int64_t digit = digit_of(&self.source, entry);
        const int64_t place = load_index(core, self.next + digit * INDEX_BYTES);
        store_index(core, self.waiting + digit * VECTOR_BYTES + place % INDEX_LANES * INDEX_BYTES,
                    entry);
        store_index(core, self.next + digit * INDEX_BYTES, place + 1);
        if ((place + 1) % INDEX_LANES == 0)
            send(&self, digit, place + 1);
    }
    for (int64_t digit = 0; digit < digit_count(plan); digit++)
        send(&self, digit, load_index(core, self.next + digit * INDEX_BYTES));
    segsum_xpu_fence(core);
}

/* How many bits the numbers up to `largest` take: at least one. */
static int bits_for(int64_t largest) {
    return 64 - __builtin_clzll((uint64_t)largest | 1);
}

sort_plan plan_sort(const segsum_xpu_shape *shape, const segsum_call *call) {
    sort_plan plan = {call, smaller(local_unit(shape), LARGEST_UNIT)};
    const int id_bits = bits_for(call->segment_count);
    plan.row_bits = bits_for(call->row_count);
    plan.entries_fit = plan.row_bits + id_bits < 64;
    plan.pass_count = (int)divide_up(id_bits, bits_for(plan.unit / INDEX_BYTES) - 1);
    plan.digit_bits = (int)divide_up(id_bits, plan.pass_count);
    const segsum_xpu_launch launch =
        launch_of(shape, smaller(call->row_count / LEAST_ENTRIES_PER_CORE + 1,
                                 shape->cluster_count * shape->core_count));
    plan.core_count = launch.cluster_count * launch.core_count;

    const int64_t list_bytes = call->row_count * INDEX_BYTES;
    const int64_t table_bytes = digit_count(&plan) * plan.core_count * INDEX_BYTES;
    plan.workspace_bytes = carry_workspace_bytes(shape);
    plan.lists[0] = take_workspace(&plan.workspace_bytes, list_bytes);
    plan.lists[1] = take_workspace(&plan.workspace_bytes, list_bytes);
    plan.counts = take_workspace(&plan.workspace_bytes, table_bytes);
    plan.offsets = take_workspace(&plan.workspace_bytes, table_bytes);
    plan.totals = take_workspace(&plan.workspace_bytes, digit_count(&plan) * INDEX_BYTES);
    return plan;
}

segsum_status sort_rows(void *device, const sort_plan *plan, char *message) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    const int64_t adders = smaller(digit_count(plan), shape->cluster_count * shape->core_count);
    segsum_status status = SEGSUM_OK;
    for (sort_pass pass = {plan, 0}; pass.number < plan->pass_count && status == SEGSUM_OK;
         pass.number++) {
        const segsum_xpu_launch count = {"count_digits", count_digits, &pass};
        const segsum_xpu_launch add_up = {"add_up_counts", add_up_counts, &pass};
        const segsum_xpu_launch move = {"move_entries", move_entries, &pass};
        status = run_on_cores(device, plan->call, plan->core_count, count, message);
        if (status == SEGSUM_OK)
            status = run_on_cores(device, plan->call, adders, add_up, message);
        if (status == SEGSUM_OK)
            status = run_on_cores(device, plan->call, plan->core_count, move, message);
    }
    return status;
}
