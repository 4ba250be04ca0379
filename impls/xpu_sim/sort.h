/* Sorts the rows' numbers by their unsorted ids, keeping the rows of one id in order. An entry of
 * the sorted list is an int64 with the row in its low bits and the id above them. A dropped row
 * gets the id segment_count, and so comes last. */
#ifndef XPU_SIM_SORT_H
#define XPU_SIM_SORT_H

#include "stream.h"

typedef struct {
    const segsum_call *call;
    int64_t unit, core_count;
    int row_bits, digit_bits, pass_count;
    bool entries_fit; /* a row and an id together take at most 63 bits */
    /* In the workspace. Pass p writes lists[p % 2]. */
    segsum_xpu_address lists[2];
    segsum_xpu_address counts, offsets; /* [digit][core] */
    segsum_xpu_address totals;          /* [digit] */
    int64_t workspace_bytes;
} sort_plan;

sort_plan plan_sort(const segsum_xpu_shape *shape, const segsum_call *call);

/* Ends in SEGSUM_INVALID_INDEX if an id is too large. */
segsum_status sort_rows(void *device, const sort_plan *plan, char *message);

/* Where sort_rows() leaves the list. */
static inline gather_list sorted_rows(const sort_plan *plan) {
    return (gather_list){plan->lists[(plan->pass_count - 1) % 2],
                         (INT64_C(1) << plan->row_bits) - 1, plan->call->row_count};
}

#endif
