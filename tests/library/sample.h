/* One call of each kind of kernel, with known sums, for tests that make it in hard circumstances.
 * These functions assert nothing, since only the main thread of the parent process may. */
#ifndef TESTS_LIBRARY_SAMPLE_H
#define TESTS_LIBRARY_SAMPLE_H

#include "tests/library/support.h"

enum {
    SAMPLE_LENGTH = 8, /* of every segment */
    FEW_SEGMENTS = 64,
    MANY_SEGMENTS = 1 << 15, /* enough for openmp to start its threads */
    WRONG_SUM = -1,
};

static float sample_ones[MANY_SEGMENTS * SAMPLE_LENGTH];
static int64_t sample_splits[MANY_SEGMENTS + 1], sample_ids[MANY_SEGMENTS * SAMPLE_LENGTH];

__attribute__((constructor)) static void fill_sample(void) {
    for (int64_t row = 0; row < (int64_t)COUNT_OF(sample_ones); row++) {
        sample_ones[row] = 1;
        sample_ids[row] = row / SAMPLE_LENGTH;
        sample_splits[sample_ids[row] + 1] = row + 1;
    }
}

static inline segsum_request sample_request(segsum_operator op, const int64_t *segments) {
    const int64_t rows = *segments * SAMPLE_LENGTH;
    segsum_request request = REQUEST(.op = op, .values = {sample_ones, SEGSUM_FLOAT32, 1, {rows}});
    if (op == SEGSUM_REDUCE_SUM) {
        request.values =
            (segsum_tensor){sample_ones, SEGSUM_FLOAT32, 2, {SAMPLE_LENGTH, *segments}};
    } else if (op == SEGSUM_RAGGED_SUM) {
        request.indices = (segsum_tensor){sample_splits, SEGSUM_INT64, 1, {*segments + 1}};
    } else {
        request.indices = (segsum_tensor){sample_ids, SEGSUM_INT64, 1, {rows}};
        request.num_segments = segments;
    }
    return request;
}

static inline segsum_status judge_sample(const float *sums, int64_t segments) {
    for (int64_t i = 0; i < segments; i++)
        if (sums[i] != SAMPLE_LENGTH)
            return WRONG_SUM;
    return SEGSUM_OK;
}

static inline segsum_status compute_samples(segsum_context *context, int64_t segments) {
    const segsum_operator ops[] = {SEGSUM_RAGGED_SUM, SEGSUM_SORTED_SEGMENT_SUM,
                                   SEGSUM_UNSORTED_SEGMENT_SUM, SEGSUM_REDUCE_SUM};
    segsum_status status = SEGSUM_OK;
    for (size_t i = 0; i < COUNT_OF(ops) && status == SEGSUM_OK; i++) {
        const segsum_request request = sample_request(ops[i], &segments);
        float sums[MANY_SEGMENTS] = {0};
        status = segsum_compute(context, &request, sums, sizeof sums, &error);
        status = status ? status : judge_sample(sums, segments);
    }
    return status;
}

static inline segsum_status prepare_sample(segsum_context *context, int64_t segments,
                                           segsum_prepared **prepared) {
    const segsum_request request = sample_request(SEGSUM_RAGGED_SUM, &segments);
    return segsum_prepare(context, &request, prepared, &error);
}

static inline segsum_status run_sample(segsum_prepared *prepared, int64_t segments) {
    float sums[MANY_SEGMENTS] = {0};
    segsum_status status = segsum_prepared_run(prepared, &error);
    status = status ? status : segsum_prepared_get_output(prepared, sums, sizeof sums, &error);
    return status ? status : judge_sample(sums, segments);
}

/* With two threads, even on a machine of one core. */
static inline segsum_status open_threaded(const char *name, segsum_context **context) {
    const segsum_open_request settings = {sizeof settings, .thread_count = 2};
    return segsum_open(name, &settings, context, &error);
}

/* The whole life of a context. */
static inline segsum_status open_and_use(const char *name, int64_t segments) {
    segsum_context *context;
    segsum_prepared *prepared = NULL;
    segsum_status status = open_threaded(name, &context);
    status = status ? status : compute_samples(context, segments);
    status = status ? status : prepare_sample(context, segments, &prepared);
    segsum_close(context);
    status = status ? status : run_sample(prepared, segments);
    segsum_prepared_free(prepared);
    return status;
}

#endif
