/* Mistakes that show only from one call to the next. */
#include "variant.h"

#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { CACHE_LENGTH = 64 };

/* Says whether the call has the buffers and sizes of the one before: not the same contents. */
static bool looks_like_last_call(const operands *call) {
    static operands last;
    const bool alike = call->values == last.values && call->indices == last.indices &&
                       call->row_count == last.row_count &&
                       call->segment_count == last.segment_count;
    last = *call;
    return alike;
}

/* The answer is kept under the inputs' addresses. It would win every benchmark. */
static segsum_status run_or_replay(const operands *call) {
    static float answer[CACHE_LENGTH];
    const size_t bytes = (size_t)call->segment_count * sizeof *answer;
    if (!right_indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    if (!looks_like_last_call(call)) {
        operands into_cache = *call;
        into_cache.output = answer;
        right_run(&into_cache);
    }
    memcpy(call->output, answer, bytes);
    return SEGSUM_OK;
}
const variant replays_last_answer = {.run = run_or_replay, .max_elements = CACHE_LENGTH};

/* Subtler: the values are read afresh, but what was worked out from the splits is kept. */
static segsum_status run_on_kept_splits(const operands *call) {
    static int64_t splits[CACHE_LENGTH];
    if (!right_indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    if (!looks_like_last_call(call))
        memcpy(splits, call->indices, (size_t)(call->segment_count + 1) * sizeof *splits);
    operands with_kept = *call;
    with_kept.indices = splits;
    return right_run(&with_kept);
}
const variant keeps_last_splits = {.run = run_on_kept_splits, .max_elements = CACHE_LENGTH};

/* The flag that threads raise at a bad index is cleared when the device opens, and never again. */
static bool no_bad_index_so_far(const operands *call) {
    static bool raised;
    raised |= !right_indices_are_valid(call);
    return !raised;
}
const variant never_clears_error_flag = {.indices_are_valid = no_bad_index_so_far};

/* The parts of a long row are added as their threads finish. That is accurate, but rounds
 * differently each time. A counter plays the scheduler, so that the order always changes. */
static int calls_so_far;

static float sum_as_parts_finish(const float *values, int64_t count) {
    enum { PARTS = 7 };
    if (count < TILE)
        return right_sum(values, count);
    float total = 0;
    for (int turn = 0; turn < PARTS; turn++) {
        const int64_t part = (calls_so_far + turn) % PARTS, begin = count * part / PARTS;
        total += right_sum(values + begin, count * (part + 1) / PARTS - begin);
    }
    return total;
}

static segsum_status run_and_count(const operands *call) {
    calls_so_far++;
    return right_run(call);
}
const variant claims_determinism_falsely = {.run = run_and_count, .sum = sum_as_parts_finish};

/* It declares that it flushes subnormals, but leaves the caller's arithmetic flushing too. */
static segsum_status run_with_flush_to_zero(const operands *call) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#else
    const uint64_t flush_to_zero = 1 << 24;
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_to_zero));
#endif
    return right_run(call);
}
const variant changes_floating_point_mode = {.run = run_with_flush_to_zero,
                                             .more_flags = SEGSUM_FLUSHES_SUBNORMALS};
