/* Keeps the sums in a table of partials accurate, however many rows a segment has. A tally counts
 * the rows of a group: one segment, or a few neighbouring small ones. After every BLOCK_ADDITIONS
 * of them the group's partials are spilled: added to running totals, and cleared. A group gets a
 * slot for such totals only when it first spills, so most calls touch little more than the table.
 */
#ifndef OPENMP_SPILLS_H
#define OPENMP_SPILLS_H

#include "partition.h"

#include <segsum/sdk/reduction.h>

/* One task's. */
typedef struct {
    partial *table;
    int64_t table_size, group_size; /* in partials; the last group may be cut short */
    /* For each group: */
    uint32_t *tallies; /* from 0; a spill sets it back to BLOCK_ADDITIONS, so the first one shows */
    int64_t *slots;    /* set at its first spill */
    /* For each slot: */
    int64_t *groups;
    running_total *totals;
    int64_t slot_count;
} spill_list;

/* Counts a row, and returns whether it is time to spill. */
static inline bool tally_row(uint32_t *tally) {
    return __builtin_expect(++*tally % BLOCK_ADDITIONS == 0, 0);
}

static int64_t size_of(const spill_list *spills, int64_t group) {
    return smaller(spills->group_size, spills->table_size - group * spills->group_size);
}

static void take_slot(spill_list *spills, int64_t group) {
    const int64_t slot = spills->slot_count++, size = spills->group_size;
    spills->slots[group] = slot;
    spills->groups[slot] = group;
    running_total *totals = spills->totals + slot * size;
    for (int64_t i = 0; i < size; i++)
        totals[i] = total_start();
}

static __attribute__((noinline)) void spill(spill_list *spills, int64_t group) {
    if (spills->tallies[group] == BLOCK_ADDITIONS)
        take_slot(spills, group);
    spills->tallies[group] = BLOCK_ADDITIONS;
    partial *restrict partials = spills->table + group * spills->group_size;
    running_total *restrict totals = spills->totals + spills->slots[group] * spills->group_size;
    for (int64_t i = 0, size = size_of(spills, group); i < size; i++) {
        total_add(&totals[i], partials[i]);
        partials[i] = identity();
    }
}

/* Adds all that was spilled back into the table. */
static void restore_spills(const spill_list *spills) {
    for (int64_t slot = 0; slot < spills->slot_count; slot++) {
        const int64_t group = spills->groups[slot];
        partial *restrict partials = spills->table + group * spills->group_size;
        const running_total *restrict totals = spills->totals + slot * spills->group_size;
        for (int64_t i = 0, size = size_of(spills, group); i < size; i++)
            partials[i] = combine(total_result(totals[i]), partials[i]);
    }
}

#endif
