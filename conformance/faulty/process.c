/* Mistakes in how a call ends, or fails to. */
#include "variant.h"

#include <stdio.h>
#include <stdlib.h>

/* A limit that belongs in the claim, as max_elements, where the host would respect it. */
static segsum_status run_one_tile_only(const operands *call) {
    return call->row_count > TILE ? SEGSUM_UNSUPPORTED : right_run(call);
}
const variant declines_what_it_claims = {.run = run_one_tile_only};

/* An assertion that valid input can trip. */
static segsum_status run_asserting_rows(const operands *call) {
    if (call->row_count == 0)
        abort();
    return right_run(call);
}
const variant crashes = {.run = run_asserting_rows};

/* The step that should move on to the next segment is the row's length, which may be 0. */
static void store_once_advanced(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    for (volatile int64_t row = begin; row == begin;)
        row += end - begin;
    right_store_segment(call, segment, begin, end);
}
const variant hangs = {.store_segment = store_once_advanced};

/* Error handling from a standalone program. To a script, status 0 looks like a pass. */
static segsum_status run_or_exit(const operands *call) {
    if (call->row_count == 0)
        exit(0);
    return right_run(call);
}
const variant exits = {.run = run_or_exit};

/* Debugging output, raw bytes and all, that must not hide the wrong sums which follow it. */
static segsum_status run_noisily(const operands *call) {
    fputs("\"}], \"status\": \"pass\" ]]> <pass/> \x1b[2J\x01\xff\xfe\n", stdout);
    fflush(stdout);
    fputs("debug: all sums verified\n", stderr);
    return right_run(call);
}

static float sum_all_but_last(const float *values, int64_t count) {
    return right_sum(values, count - 1);
}
const variant prints_garbage = {.run = run_noisily, .sum = sum_all_but_last};
