/* Which rows of the values make each row of the output, read straight from the operator's contract:
 * nothing here is shared with the lowering or with any plugin.
 *
 * A segment is made of terms. Term i is row i, or for a bag row gather[i]. */
#ifndef HARNESS_REFERENCE_SEGMENTS_H
#define HARNESS_REFERENCE_SEGMENTS_H

#include "core/element.h"

typedef enum { BY_SPLITS, BY_SORTED_IDS, BY_UNSORTED_IDS, BY_AXES } grouping;

/* Both the values and the output are rows of `width` elements. */
typedef struct {
    const segsum_request *request;
    int64_t width, segment_count;
    /* Optional: what the visitor keeps for each segment of the window, to be fetched ahead. */
    const void *states;
    size_t state_bytes;
    grouping kind;
    uint32_t reduced_axes;                 /* a bit each, for BY_AXES */
    const segsum_tensor *gather, *weights; /* or NULL */
} segment_map;

/* Takes a packed request with valid indices, and its output, which is not empty. */
segment_map map_segments(const segsum_request *request, const segsum_tensor *output);

/* Whether the output has the shape that the contract gives to such a request. */
bool has_contract_shape(const segsum_request *request, const segsum_tensor *output);

/* How many segments to take at once, for a visitor that keeps `per_segment` items for each. */
int64_t segments_per_window(const segment_map *map, int64_t per_segment, size_t item_bytes);

/* Consecutive terms of one segment, from `first` up to `end`. */
typedef struct {
    int64_t segment, first, end;
} term_run;

/* Visits all the terms of segments [first, end), a few runs at a time; a segment's in order. */
typedef void run_visitor(void *context, const term_run *runs, int count);
void visit_runs(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                void *context);

/* Of all the segments together, with any that are dropped. */
static inline int64_t count_terms(const segment_map *map) {
    return map->gather ? map->gather->shape[0] : tensor_count(&map->request->values) / map->width;
}

/* Each run of adjacent reduced axes may be a pass of its own, with its own error. But a half is
 * rounded only once. */
static inline int count_passes(const segment_map *map) {
    if (!map->reduced_axes || dtype_is_half(map->request->values.dtype))
        return 1;
    return __builtin_popcount(map->reduced_axes & ~(map->reduced_axes << 1));
}

static inline int64_t row_of_term(const segment_map *map, int64_t term) {
    return map->gather ? integer_at(map->gather, term) : term;
}

/* The conventions for an empty segment, of which the first decides. A plan of several passes may
 * have several. */
segsum_empty empty_conventions(const segment_map *map, const segsum_claim *terms);
static inline segsum_empty empty_convention(const segment_map *map, const segsum_claim *terms) {
    const segsum_empty all = empty_conventions(map, terms);
    return all & -all;
}

/* Both in terms. */
void measure_segments(const segment_map *map, int64_t first, int64_t count, int64_t *lengths);
int64_t find_longest_segment(const segment_map *map);

/* The segment that a term goes into, or -1 if it is dropped. */
int64_t segment_of_term(const segment_map *map, int64_t term);

#endif
