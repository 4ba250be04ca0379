/* Deals rows out to segments, writes that down as splits or ids, draws a gather, and spoils
 * one index. */
#include "conformance/search/draw.h"

#include "conformance/search/outline.h"

#include <stdlib.h>

typedef enum { EQUAL, UNIFORM, EDGES, SKEWED, EMPTY_RUNS, ONE_GIANT, PATTERN_COUNT } length_pattern;

/* `lengths` starts as zeros, so an empty segment needs only counting. */
typedef struct {
    int64_t *lengths;
    int64_t count, capacity;
} segment_list;

static int64_t draw_length(random_stream *stream, length_pattern pattern, int64_t typical,
                           int64_t term_count) {
    switch (pattern) {
    case EQUAL:
        return typical;
    case UNIFORM:
        return draw_between(stream, 0, typical);
    case SKEWED:
        return one_in(stream, 32) ? draw_size(stream, term_count) : random_below(stream, 4);
    case ONE_GIANT:
        return term_count;
    default:
        return draw_size(stream, typical);
    }
}

/* Leaves room for `spare` more segments. */
static void add_empty_run(random_stream *stream, segment_list *segments, int64_t spare) {
    const int64_t room = segments->capacity - segments->count - spare;
    if (room > 0)
        segments->count += draw_size(stream, room);
}

static void draw_lengths(random_stream *stream, int64_t term_count, bool allows_gaps,
                         segment_list *segments) {
    const length_pattern pattern = (length_pattern)random_below(stream, PATTERN_COUNT);
    const int64_t typical = draw_size(stream, MAX(term_count, 1));
    if (one_in(stream, 4))
        add_empty_run(stream, segments, 1);
    for (int64_t left = term_count; left > 0;) {
        if (allows_gaps && pattern == EMPTY_RUNS && one_in(stream, 3))
            add_empty_run(stream, segments, 1);
        const int64_t drawn = draw_length(stream, pattern, typical, term_count);
        const bool is_last = segments->count + 1 == segments->capacity;
        const int64_t length = is_last ? left : MIN(MAX(drawn, allows_gaps ? 0 : 1), left);
        segments->lengths[segments->count++] = length;
        left -= length;
    }
    if (segments->count == 0 || one_in(stream, 4))
        add_empty_run(stream, segments, 0);
}

/* Among them are ids that look valid once cut to 32 bits. */
static int64_t draw_negative(random_stream *stream, int64_t valid) {
    const int64_t negatives[] = {-1, -2 - valid, valid - (INT64_C(1) << 32), INT64_MIN + valid,
                                 INT64_MIN};
    return DRAW_FROM(stream, negatives);
}

static void unsort(random_stream *stream, int64_t *ids, int64_t count, int64_t segment_count) {
    if (one_in(stream, 3)) {
        const int64_t used = draw_size(stream, segment_count);
        const int64_t spacing = segment_count / used;
        for (int64_t i = 0; i < count; i++)
            ids[i] = random_below(stream, used) * spacing;
    } else if (!one_in(stream, 4)) { /* runs of one id have fast paths of their own */
        shuffle(stream, ids, count);
    }
    if (one_in(stream, 3)) {
        const int64_t rarity = draw_size(stream, 64);
        for (int64_t i = 0; i < count; i++)
            if (one_in(stream, rarity))
                ids[i] = draw_negative(stream, ids[i]);
    }
}

static void write_splits(const segment_list *segments, sum_problem *problem) {
    const int64_t count = segments->count + 1;
    shared_tensor_create(&problem->inputs[INPUT_INDICES], SEGSUM_INT64, 1, &count);
    int64_t *splits = problem->inputs[INPUT_INDICES].view.data;
    for (int64_t segment = 0; segment < segments->count; segment++)
        splits[segment + 1] = splits[segment] + segments->lengths[segment];
}

static void write_ids(random_stream *stream, const segment_list *segments, sum_problem *problem) {
    const int64_t count = problem->inputs[INPUT_VALUES].view.shape[0];
    shared_tensor_create(&problem->inputs[INPUT_INDICES], SEGSUM_INT64, 1, &count);
    int64_t *ids = problem->inputs[INPUT_INDICES].view.data;
    for (int64_t segment = 0, row = 0; segment < segments->count; segment++)
        for (int64_t i = 0; i < segments->lengths[segment]; i++)
            ids[row++] = segment;

    const argument_use num_segments = operator_of(problem->op)->num_segments;
    if (takes_unsorted_ids(problem->op))
        unsort(stream, ids, count, segments->count);
    if (num_segments != NOT_TAKEN &&
        (num_segments == REQUIRED || count == 0 || one_in(stream, 2))) {
        problem->attrs.has_num_segments = true;
        problem->attrs.num_segments = segments->count;
    }
}

void draw_indices(random_stream *stream, int64_t most_segments, sum_problem *problem) {
    segment_list segments = {must(calloc((size_t)most_segments, sizeof(int64_t))), 0,
                             most_segments};
    draw_lengths(stream, term_count_of(problem), !forbids_gaps(problem->op), &segments);
    if (takes_splits(problem->op))
        write_splits(&segments, problem);
    else
        write_ids(stream, &segments, problem);
    free(segments.lengths);
}

void draw_gather(random_stream *stream, int64_t count, sum_problem *problem) {
    enum { ANYWHERE, HOT_ROWS, RUNS_OF_ONE_ROW, RUNS_OF_NEIGHBOURS, GATHER_PATTERN_COUNT };
    shared_tensor_create(&problem->inputs[INPUT_GATHER], SEGSUM_INT64, 1, &count);
    int64_t *gather = problem->inputs[INPUT_GATHER].view.data;
    const int64_t row_count = problem->inputs[INPUT_VALUES].view.shape[0];
    const int64_t pattern = random_below(stream, GATHER_PATTERN_COUNT);
    const int64_t run_length = draw_size(stream, 64);
    for (int64_t i = 0; i < count; i++)
        if (pattern >= RUNS_OF_ONE_ROW && i > 0 && !one_in(stream, run_length))
            gather[i] = (gather[i - 1] + (pattern == RUNS_OF_NEIGHBOURS)) % row_count;
        else
            gather[i] = (pattern == HOT_ROWS ? draw_position : random_below)(stream, row_count);
}

/* `limit` is the least index that is too large. */
static int64_t draw_suspect(random_stream *stream, const int64_t *indices, int64_t position,
                            int64_t limit) {
    const int64_t valid = MAX(indices[position], 0);
    const int64_t before = position > 0 ? MAX(indices[position - 1], 0) : 0;
    if (one_in(stream, 4))
        return draw_negative(stream, valid);
    const int64_t high_bit = INT64_C(1) << draw_between(stream, 31, 62);
    const int64_t suspects[] = {before - 1,       valid - 1, valid + 1,
                                valid + 2,        limit,     valid + (INT64_C(1) << 32),
                                valid + high_bit, INT64_MAX};
    return DRAW_FROM(stream, suspects);
}

void spoil_index(random_stream *stream, sum_problem *problem) {
    int64_t *indices = problem->inputs[INPUT_INDICES].view.data;
    const int64_t count = problem->inputs[INPUT_INDICES].view.shape[0];
    if (count == 0)
        return;
    /* A gap and nothing else: one raised id would make the next decrease as well. */
    if (forbids_gaps(problem->op) && count > 1 && one_in(stream, 4)) {
        const int64_t position = 1 + draw_position(stream, count - 1);
        const int64_t raise = indices[position - 1] + 2 - indices[position];
        for (int64_t i = position; i < count; i++)
            indices[i] += raise;
        return;
    }

    const int64_t segment_count = outline_of(problem).segment_count;
    const int64_t limit = takes_splits(problem->op) ? term_count_of(problem) + 1 : segment_count;
    /* A lone id that sizes the output cannot be bad and still reach a kernel: hence an end. */
    for (int attempt = 0; attempt < 64; attempt++) {
        const int64_t position = draw_position(stream, count), valid = indices[position];
        indices[position] = draw_suspect(stream, indices, position, limit);
        const problem_outline spoilt = outline_of(problem);
        if (spoilt.has_bad_index && spoilt.segment_count <= segment_count + 2)
            return;
        indices[position] = valid;
    }
}

void spoil_gather(random_stream *stream, sum_problem *problem) {
    int64_t *gather = problem->inputs[INPUT_GATHER].view.data;
    const int64_t row_count = problem->inputs[INPUT_VALUES].view.shape[0];
    if (term_count_of(problem) == 0)
        return;
    const int64_t position = draw_position(stream, term_count_of(problem));
    int64_t suspect;
    do
        suspect = draw_suspect(stream, gather, position, row_count);
    while (suspect >= 0 && suspect < row_count);
    gather[position] = suspect;
}

void copy_indices(shared_tensor *copy, const segsum_tensor *indices, segsum_dtype dtype) {
    *copy = (shared_tensor){0};
    if (!indices->dtype)
        return;
    const int64_t count = indices->shape[0], largest = dtype_of(dtype)->largest_integer;
    shared_tensor_create_unfilled(copy, dtype, 1, &count);
    const segsum_tensor from = bare_tensor(indices), to = bare_tensor(&copy->view);
    for (int64_t i = 0; i < count; i++) {
        const int64_t index = integer_at(&from, i);
        set_integer(&to, i, MIN(MAX(index, -largest - 1), largest));
    }
}

void narrow_to_int32(sum_problem *problem) {
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        if (!holds_indices(role))
            continue;
        shared_tensor wide = problem->inputs[role];
        copy_indices(&problem->inputs[role], &wide.view, SEGSUM_INT32);
        shared_tensor_free(&wide);
    }
}
