/* Workloads made by rule, for any kernel, width and size. */
#ifndef BENCH_PLAIN_WORKLOAD_H
#define BENCH_PLAIN_WORKLOAD_H

#include "harness/cases/case_file.h"

/* Of about 16 rows; of about 1,024; and mostly empty. */
typedef enum { USUAL_SEGMENTS, LONG_SEGMENTS, SPARSE_SEGMENTS } segment_lengths;

typedef struct {
    int64_t width;
    segment_lengths lengths;
    bool is_weighted, has_int32_indices;
} plain_shape;

/* Whether any operator gives that kernel int32 indices. */
bool plain_takes_int32_indices(segsum_kernel kernel);

/* The first part of its workloads' names, as a list of tags. */
const char *const *plain_tags(segsum_kernel kernel);

/* A sum of that kernel, of at most `size` elements in any tensor. The caller deletes its `json`. */
case_entry plain_case(segsum_kernel kernel, plain_shape shape, segsum_dtype dtype, int64_t size);

#endif
