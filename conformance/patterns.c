#include "conformance/patterns.h"

#include "base/list.h"
#include "conformance/changes.h"
#include "core/element.h"
#include "core/names.h"
#include "core/request.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

typedef enum { LATE, AT_END, AT_START } exception_place;

typedef struct {
    const segsum_request *request;
    const plan_step *step;
    uint32_t flags;
    exception_place place;
    int64_t term_count, segment_count;
    int64_t *splits; /* room for a pattern of lengths */
} pattern_inputs;

/* Returns false if the call cannot have that pattern. */
typedef bool pattern_writer(const pattern_inputs *inputs);

/* The late one is past a long start, clear of the end, and missed by samples at round steps. */
static int64_t place_among(const pattern_inputs *inputs, int64_t count) {
    const int64_t places[] = {[LATE] = (count * 15 / 17) | 1, [AT_END] = count - 1};
    return inputs->place == AT_START ? 0 : MIN(places[inputs->place], count - 1);
}

static int64_t exceptional_term(const pattern_inputs *inputs) {
    return place_among(inputs, inputs->term_count);
}

static int64_t row_of(const pattern_inputs *inputs, int64_t term) {
    return inputs->step->kernel == SEGSUM_BAG ? integer_at(&inputs->request->gather, term) : term;
}

static void fill(const segsum_tensor *tensor, int64_t value) {
    const size_t bytes = tensor_bytes(tensor);
    set_integer(tensor, 0, value);
    for (size_t done = dtype_size(tensor->dtype); done < bytes; done *= 2)
        memcpy((char *)tensor->data + done, tensor->data, MIN(done, bytes - done));
}

/* A number that shows in any sum and in any dtype, and that no narrower type holds. */
static void set_large(const segsum_tensor *tensor, int64_t i, int sign) {
    const dtype_facts *dtype = dtype_of(tensor->dtype);
    if (dtype->is_float)
        set_real(tensor, i, sign * (4096.5 + 0x1p-20));
    else
        set_integer(tensor, i, sign * (dtype->largest_integer / 2 + 2));
}

static int winning_sign(const pattern_inputs *inputs) {
    return inputs->request->reduction == SEGSUM_MIN ? -1 : 1;
}

/* So that gaining or losing the row shows, even in a max or in the mean of a long segment. */
static void emphasise_row(const pattern_inputs *inputs, int64_t row) {
    for (int64_t column = 0; column < inputs->step->width; column++)
        set_large(&inputs->request->values, row * inputs->step->width + column,
                  winning_sign(inputs));
}

static int64_t exceptional_element(const pattern_inputs *inputs) {
    return row_of(inputs, exceptional_term(inputs)) * inputs->step->width +
           place_among(inputs, inputs->step->width);
}

static bool write_values(const pattern_inputs *inputs, int64_t usual, int sign) {
    fill(&inputs->request->values, usual);
    set_large(&inputs->request->values, exceptional_element(inputs), sign);
    return true;
}

static bool zero_values(const pattern_inputs *inputs) {
    return write_values(inputs, 0, winning_sign(inputs));
}

static bool equal_values(const pattern_inputs *inputs) {
    return write_values(inputs, 1, winning_sign(inputs));
}

static bool positive_values(const pattern_inputs *inputs) {
    return inputs->request->reduction != SEGSUM_MIN && write_values(inputs, 1, -1);
}

static bool finite_values(const pattern_inputs *inputs) {
    const bool compares = is_extreme(inputs->request->reduction);
    if (!dtype_is_float(inputs->request->values.dtype) ||
        (compares && (inputs->flags & SEGSUM_NEEDS_NO_NAN)))
        return false;
    set_real(&inputs->request->values, exceptional_element(inputs), compares ? NAN : INFINITY);
    return true;
}

static bool write_weights(const pattern_inputs *inputs, int64_t usual) {
    if (!inputs->request->weights.dtype)
        return false;
    fill(&inputs->request->weights, usual);
    set_large(&inputs->request->weights, exceptional_term(inputs), 1);
    return true;
}

static bool unit_weights(const pattern_inputs *inputs) {
    return write_weights(inputs, 1);
}

static bool zero_weights(const pattern_inputs *inputs) {
    return write_weights(inputs, 0);
}

/* Stores `splits` in the kernel's own form. The last term before split `changed` is emphasised. */
static bool write_splits(const pattern_inputs *inputs, int64_t changed) {
    const int64_t *splits = inputs->splits, last = inputs->segment_count - 1;
    const bool has_splits = kernel_has_splits(inputs->step->kernel);
    /* Without num_segments, the last id sets the size of the output. */
    if (!has_splits && !inputs->request->num_segments && splits[last] == inputs->term_count)
        return false;
    for (int64_t segment = 0; segment <= last; segment++) {
        const int64_t begin = splits[segment], end = splits[segment + 1];
        if (end < begin ||
            (end == begin && begin > 0 && inputs->step->kernel == SEGSUM_SORTED_NO_GAPS))
            return false;
        if (has_splits)
            set_integer(&inputs->request->indices, segment + 1, end);
        for (int64_t term = begin; term < end && !has_splits; term++)
            set_integer(&inputs->request->indices, term, segment);
    }
    emphasise_row(inputs, row_of(inputs, splits[changed] - 1));
    return true;
}

static bool has_rows_for_each(const pattern_inputs *inputs) {
    return inputs->segment_count > 1 && inputs->term_count >= inputs->segment_count;
}

/* Returns the split for the exception, which is neither the first nor the last. */
static int64_t split_evenly(const pattern_inputs *inputs) {
    for (int64_t i = 0; i <= inputs->segment_count; i++)
        inputs->splits[i] = i * inputs->term_count / inputs->segment_count;
    return 1 + place_among(inputs, inputs->segment_count - 1);
}

static bool equal_lengths(const pattern_inputs *inputs) {
    const int64_t moved = split_evenly(inputs);
    inputs->splits[moved]++;
    return write_splits(inputs, moved);
}

static bool no_empty_segments(const pattern_inputs *inputs) {
    const int64_t moved = split_evenly(inputs);
    inputs->splits[moved] = inputs->splits[moved + 1];
    return write_splits(inputs, moved);
}

static bool write_one_long(const pattern_inputs *inputs, int64_t segment, int64_t usual_length) {
    for (int64_t i = 0; i <= inputs->segment_count; i++)
        inputs->splits[i] = i <= segment
                                ? i * usual_length
                                : inputs->term_count - (inputs->segment_count - i) * usual_length;
    return write_splits(inputs, segment + 1);
}

static bool short_segments(const pattern_inputs *inputs) {
    return write_one_long(inputs, place_among(inputs, inputs->segment_count), 1);
}

static bool empty_segments(const pattern_inputs *inputs) {
    return write_one_long(inputs, place_among(inputs, inputs->segment_count), 0);
}

static bool one_segment(const pattern_inputs *inputs) {
    return inputs->place == LATE && write_one_long(inputs, 0, 1);
}

static bool write_exceptional_id(const pattern_inputs *inputs, int64_t id) {
    set_integer(&inputs->request->indices, exceptional_term(inputs), id);
    emphasise_row(inputs, exceptional_term(inputs));
    return true;
}

static bool write_distant_id(const pattern_inputs *inputs) {
    const int64_t usual = integer_at(&inputs->request->indices, exceptional_term(inputs));
    return write_exceptional_id(inputs,
                                (usual + inputs->segment_count / 2) % inputs->segment_count);
}

static void count_up(const segsum_tensor *indices, int64_t limit) {
    for (int64_t i = 0, index = 0; i < indices->shape[0];
         i++, index = index + 1 < limit ? index + 1 : 0)
        set_integer(indices, i, index);
}

static bool sorted_ids(const pattern_inputs *inputs) {
    for (int64_t row = 0; row < inputs->term_count; row++)
        set_integer(&inputs->request->indices, row,
                    row * inputs->segment_count / inputs->term_count);
    return write_distant_id(inputs);
}

static bool cyclic_ids(const pattern_inputs *inputs) {
    count_up(&inputs->request->indices, inputs->segment_count);
    return write_distant_id(inputs);
}

static bool equal_ids(const pattern_inputs *inputs) {
    fill(&inputs->request->indices, 0);
    return write_exceptional_id(inputs, inputs->segment_count - 1);
}

static bool non_negative_ids(const pattern_inputs *inputs) {
    return !(inputs->flags & SEGSUM_NEEDS_NON_NEGATIVE_IDS) && write_exceptional_id(inputs, -1);
}

static bool negative_ids(const pattern_inputs *inputs) {
    fill(&inputs->request->indices, -1);
    return !(inputs->flags & SEGSUM_NEEDS_NON_NEGATIVE_IDS) &&
           write_exceptional_id(inputs, inputs->segment_count / 2);
}

static bool consecutive_gather(const pattern_inputs *inputs) {
    const int64_t row_count = inputs->step->row_count, term = exceptional_term(inputs);
    count_up(&inputs->request->gather, row_count);
    emphasise_row(inputs, term % row_count);
    set_integer(&inputs->request->gather, term, (term + row_count / 2) % row_count);
    return true;
}

static bool equal_gather(const pattern_inputs *inputs) {
    fill(&inputs->request->gather, 0);
    set_integer(&inputs->request->gather, exceptional_term(inputs), inputs->step->row_count - 1);
    emphasise_row(inputs, inputs->step->row_count - 1);
    return true;
}

enum { IN_RUNS = SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_SORTED_NO_GAPS | SEGSUM_BAG };

static const struct {
    const char *description;
    pattern_writer *write;
    segsum_kernel kernels;
    bool sets_lengths;
} patterns[] = {
    {"values of 0", zero_values, ALL_KERNELS},
    {"values of 1", equal_values, ALL_KERNELS},
    {"positive values", positive_values, ALL_KERNELS},
    {"finite values", finite_values, ALL_KERNELS},
    {"weights of 1", unit_weights, SEGSUM_BAG},
    {"weights of 0", zero_weights, SEGSUM_BAG},
    {"segments of equal length", equal_lengths, IN_RUNS | SEGSUM_UNSORTED, true},
    {"segments that have rows", no_empty_segments, IN_RUNS | SEGSUM_UNSORTED, true},
    {"segments of one row", short_segments, IN_RUNS, true},
    {"empty segments", empty_segments, IN_RUNS, true},
    {"all rows in the first segment", one_segment, IN_RUNS, true},
    {"sorted ids", sorted_ids, SEGSUM_UNSORTED},
    {"ids that count up", cyclic_ids, SEGSUM_UNSORTED},
    {"ids of 0", equal_ids, SEGSUM_UNSORTED},
    {"ids that are not negative", non_negative_ids, SEGSUM_UNSORTED},
    {"negative ids", negative_ids, SEGSUM_UNSORTED},
    {"gather indices that count up", consecutive_gather, SEGSUM_BAG},
    {"gather indices of 0", equal_gather, SEGSUM_BAG},
};

static void copy_inputs(const segsum_request *request, void *kept[INPUT_COUNT], bool back) {
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const segsum_tensor *input = request_input(request, role);
        if (!input->dtype)
            continue;
        if (back)
            memcpy(input->data, kept[role], tensor_bytes(input));
        else
            kept[role] =
                memcpy(must(malloc(tensor_bytes(input))), input->data, tensor_bytes(input));
    }
}

bool visit_patterns(const segsum_request *request, const plan_step *step, uint32_t flags,
                    bool at_ends_too, pattern_visitor *visit, void *context) {
    static const char *const places[] = {"late in the input", "at the end", "at the start"};
    pattern_inputs inputs = {
        request, step, flags, LATE, step_term_count(step), step->segment_count};
    if (inputs.term_count < 2)
        return true;
    void *kept[INPUT_COUNT] = {0};
    copy_inputs(request, kept, false);
    inputs.splits = must(malloc((size_t)(inputs.segment_count + 1) * sizeof *inputs.splits));
    bool going = true;
    for (; inputs.place <= (at_ends_too ? AT_START : LATE); inputs.place++)
        for (size_t i = 0; i < COUNT_OF(patterns) && going; i++) {
            if (!(patterns[i].kernels & step->kernel) ||
                (patterns[i].sets_lengths && !has_rows_for_each(&inputs)))
                continue;
            char occasion[128];
            snprintf(occasion, sizeof occasion,
                     "with %s but for an exception %s, in the same buffers",
                     patterns[i].description, places[inputs.place]);
            going = !patterns[i].write(&inputs) || visit(context, occasion);
            copy_inputs(request, kept, true);
            if (!going) /* afresh, since the search for a cause may have overwritten it */
                patterns[i].write(&inputs);
        }
    free(inputs.splits);
    for (input_role role = 0; role < INPUT_COUNT; role++)
        free(kept[role]);
    return going;
}
