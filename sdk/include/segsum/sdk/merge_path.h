/* Merge path (Merrill and Garland). A segmented sum is row_count + segment_count steps, each of
 * which adds a row or writes a segment. Cutting that sequence evenly gives parts of equal cost,
 * whatever the segments' lengths.
 *
 * The searches stay in bounds on invalid indices too, and so do the cuts that they return; but
 * those cuts need not be in order. */
#ifndef SEGSUM_SDK_MERGE_PATH_H
#define SEGSUM_SDK_MERGE_PATH_H

#include <segsum/sdk/index.h>

/* How many segments are written and how many rows are added before some step. */
typedef struct {
    int64_t segment, row;
} segsum_cut;

static inline SEGSUM_ANYWHERE segsum_cut segsum_cut_either_splits(segsum_indices row_splits,
                                                                  int64_t segment_count,
                                                                  int64_t row_count, int64_t step) {
    int64_t low = step > row_count ? step - row_count : 0;
    int64_t high = step < segment_count ? step : segment_count;
    while (low < high) {
        const int64_t segment = low + (high - low) / 2;
        if (segsum_index_at(row_splits, segment + 1) < step - segment)
            low = segment + 1;
        else
            high = segment;
    }
    const segsum_cut cut = {low, step - low};
    return cut;
}

static inline SEGSUM_ANYWHERE segsum_cut segsum_cut_either_ids(segsum_indices segment_ids,
                                                               int64_t segment_count,
                                                               int64_t row_count, int64_t step) {
    int64_t low = step > segment_count ? step - segment_count : 0;
    int64_t high = step < row_count ? step : row_count;
    while (low < high) {
        const int64_t row = low + (high - low) / 2;
        if (segsum_index_at(segment_ids, row) < step - row)
            low = row + 1;
        else
            high = row;
    }
    const segsum_cut cut = {step - low, low};
    return cut;
}

/* The same two, for a kernel that is sent only int64 indices. */
static inline SEGSUM_ANYWHERE segsum_cut segsum_cut_splits(const int64_t *row_splits,
                                                           int64_t segment_count, int64_t row_count,
                                                           int64_t step) {
    const segsum_indices splits = {row_splits, false};
    return segsum_cut_either_splits(splits, segment_count, row_count, step);
}

static inline SEGSUM_ANYWHERE segsum_cut segsum_cut_ids(const int64_t *segment_ids,
                                                        int64_t segment_count, int64_t row_count,
                                                        int64_t step) {
    const segsum_indices ids = {segment_ids, false};
    return segsum_cut_either_ids(ids, segment_count, row_count, step);
}

static inline SEGSUM_ANYWHERE segsum_cut segsum_cut_even(int64_t segment_length, int64_t step) {
    const int64_t segment = step / (segment_length + 1);
    const segsum_cut cut = {segment, step - segment};
    return cut;
}

#endif
