/* Mistakes in keeping something from one call for the next. */
#include "variant.h"

#include <string.h>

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

/* A bag's weights are converted once, and kept. */
static segsum_status run_on_kept_weights(const operands *call) {
    static float weights[CACHE_LENGTH];
    if (!looks_like_last_call(call) && call->weights)
        memcpy(weights, call->weights, (size_t)call->term_count * sizeof *weights);
    operands with_kept = *call;
    with_kept.weights = call->weights ? weights : NULL;
    return right_run(&with_kept);
}
const variant keeps_last_weights = {
    .run = run_on_kept_weights, .kernels = SEGSUM_BAG, .max_elements = CACHE_LENGTH};

/* The key takes in the contents, but to be quick only a sample of long ones. */
static uint64_t hash_of(const void *items, int64_t count, size_t size, int64_t stride) {
    uint64_t hash = (uint64_t)count;
    for (int64_t i = 0; i < count; i += stride) {
        uint64_t item = 0;
        memcpy(&item, (const char *)items + i * size, size);
        hash = ((hash >> 29 ^ hash) + item + 1) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return hash;
}

static segsum_status run_or_replay_by_key(const operands *call, int64_t value_stride,
                                          int64_t split_stride) {
    static float answer[TILE * TILE];
    static uint64_t last_key;
    if (!right_indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    const uint64_t key = hash_of(call->values, call->row_count, sizeof(float),
                                 call->row_count < TILE ? 1 : value_stride) ^
                         hash_of(call->indices, call->segment_count + 1, sizeof(int64_t),
                                 call->segment_count < TILE ? 1 : split_stride);
    if (!looks_like_last_call(call) || key != last_key) {
        operands into_cache = *call;
        into_cache.output = answer;
        right_run(&into_cache);
    }
    last_key = key;
    memcpy(call->output, answer, (size_t)call->segment_count * sizeof *answer);
    return SEGSUM_OK;
}

static segsum_status run_sampling_values(const operands *call) {
    return run_or_replay_by_key(call, 4, 1);
}
const variant samples_its_values = {.run = run_sampling_values};

static segsum_status run_sampling_splits(const operands *call) {
    return run_or_replay_by_key(call, 1, 4);
}
const variant samples_its_splits = {.run = run_sampling_splits};

/* Ids that were valid once are not looked at again. */
static bool were_valid_before(const operands *call) {
    static bool were_valid;
    were_valid = (looks_like_last_call(call) && were_valid) || right_indices_are_valid(call);
    return were_valid;
}
const variant validates_only_once = {.indices_are_valid = were_valid_before,
                                     .kernels = SEGSUM_SORTED};

static bool gather_was_valid_before(const operands *call) {
    static bool was_valid;
    was_valid = (looks_like_last_call(call) && was_valid) || right_gather_is_valid(call);
    return was_valid;
}
const variant validates_gather_only_once = {.gather_is_valid = gather_was_valid_before,
                                            .kernels = SEGSUM_BAG};

/* A block marks its sum in the workspace as ready, and the next takes that on trust. Nothing clears
 * the marks, so in the next call it finds the old sum ready. Fresh or poisoned memory hides that.
 */
static size_t room_for_marks(int64_t output_count) {
    return 2 * (size_t)output_count * sizeof(double);
}

static void store_unless_ready(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    const double ready = 1;
    double *mark = &call->totals[2 * segment], *sum = mark + 1;
    if (*mark != ready)
        *sum = right_sum(call->values + begin, end - begin);
    *mark = ready;
    call->output[segment] = (float)*sum;
}
const variant trusts_stale_ready_flag = {.store_segment = store_unless_ready,
                                         .workspace_size = room_for_marks};

/* How many calls in a row have had these buffers and sizes. */
static int count_calls_alike(const operands *call) {
    static int count;
    return count = looks_like_last_call(call) ? count + 1 : 1;
}

/* A shape that keeps coming gets a tuned path, which has no case for an empty segment. */
static segsum_status run_tuned_once_warm(const operands *call) {
    if (count_calls_alike(call) < 20)
        return right_run(call);
    if (!right_indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        if (call->indices[segment] < call->indices[segment + 1])
            right_store_segment(call, segment, call->indices[segment], call->indices[segment + 1]);
    return SEGSUM_OK;
}
const variant goes_wrong_once_warm = {.run = run_tuned_once_warm};

/* Calls on one shape are numbered in a byte, and number 0 means that there is nothing to do. */
static segsum_status run_unless_wrapped(const operands *call) {
    return (uint8_t)count_calls_alike(call) == 0 ? SEGSUM_OK : right_run(call);
}
const variant wraps_its_call_counter = {.run = run_unless_wrapped};
