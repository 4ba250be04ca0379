/* What an implementation was really tried on, for `segsum check --coverage`. */
#ifndef CONFORMANCE_COVERAGE_H
#define CONFORMANCE_COVERAGE_H

#include "conformance/flavours.h"
#include "conformance/trial.h"

typedef struct {
    int64_t *items; /* ascending */
    size_t count;
} number_set;

typedef struct {
    size_t case_count, bad_index_count;
    size_t int32_count, int64_count; /* cases in which it was sent such indices */
    /* Of calls with valid indices; the largest of each. */
    int64_t rows, segment_length, segments, output;
    number_set widths, thread_counts;
} kernel_coverage;

/* Starts all zero. */
typedef struct {
    kernel_coverage of[FLAVOUR_PLACE_COUNT];
} coverage;

/* The rows of a problem's longest segment; 0 if it has no indices, or a bad one. */
int64_t measure_longest_segment(const sum_problem *problem);

/* Takes a trial that was not skipped. A thread count of 0 is a device's, and is not noted. */
void coverage_note(coverage *tried, const trial_result *trial, int thread_count);

/* Whatever is claimed is shown even if it was never tried. */
void coverage_print(FILE *stream, const coverage *tried, const claim_list *claims);
void coverage_free(coverage *tried);

#endif
