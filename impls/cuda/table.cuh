/* The table in global memory where all of unsorted's rows end up, a cell for each output element.
 */
#ifndef CUDA_TABLE_CUH
#define CUDA_TABLE_CUH

#include "cells.cuh"

template <class Reduction>
struct Table {
    using cell = typename Cells<Reduction>::cell;

    cell *cells;
    unsigned long long *counts; /* each segment's rows; null if finish() can do without */
    int64_t segment_count, width;

    /* `value` is the share of `count` rows. */
    __device__ void add(int64_t segment, int64_t column, cell value, unsigned count) const {
        Cells<Reduction>::combine_into(&cells[segment * width + column], value);
        if (counts && column == 0)
            atomicAdd(&counts[segment], static_cast<unsigned long long>(count));
    }

    /* Of the cell's segment. Without counts, it only tells an empty one from the others. */
    __device__ int64_t count_rows(int64_t place, cell value) const {
        return counts ? static_cast<int64_t>(counts[place / width]) : value != 0;
    }
};

/* Where finishing would change no bit, the output itself is the table. */
inline bool is_table_the_output(const segsum_call &call) {
    return call.reduction == SEGSUM_SUM && cell_size(call) == segsum_element_size(call.dtype);
}

/* A max tells an empty segment by its cell, unless that could be the lowest integer's. */
inline bool needs_counts(const segsum_call &call) {
    return call.reduction == SEGSUM_MEAN ||
           (segsum_takes_extreme(&call) && call.empty == SEGSUM_EMPTY_ZERO &&
            call.dtype & (SEGSUM_INT32 | SEGSUM_INT64));
}

/* The workspace holds the cells and then the counts. */
inline size_t cell_bytes(const segsum_call &call) {
    return is_table_the_output(call) ? 0 : call.segment_count * call.width * cell_size(call);
}

inline size_t count_bytes(const segsum_call &call) {
    return needs_counts(call) ? call.segment_count * sizeof(unsigned long long) : 0;
}

#endif
