#include "conformance/neighbours.h"

#include "conformance/search/draw.h"
#include "harness/reference/segments.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A longer segment would only take longer to copy. */
enum { MOST_ELEMENTS = 1 << 20 };

/* Long enough to shift a segment within a vector, a warp and a small tile. */
enum { LONGEST_NEIGHBOUR = 300 };

/* The segment that is moved. */
typedef struct {
    const segsum_request *request;
    const plan_step *step;
    int64_t *terms, count;
    random_stream random;
} moved_segment;

static void list_runs(void *context, const term_run *runs, int count) {
    moved_segment *own = context;
    for (const term_run *run = runs; run < runs + count; run++)
        for (int64_t term = run->first; term < run->end; term++)
            own->terms[own->count++] = term;
}

/* The longest that is not too long, or -1. A single term has no order. */
static int64_t choose_segment(moved_segment *own, const segsum_tensor *output) {
    const segment_map map = map_segments(own->request, output);
    if (map.width != own->step->width) /* a reduced axis of 1 has split the rows */
        return -1;
    int64_t *lengths = must(malloc((size_t)map.segment_count * sizeof *lengths));
    measure_segments(&map, 0, map.segment_count, lengths);
    int64_t chosen = -1, longest = 1;
    for (int64_t segment = 0; segment < map.segment_count; segment++)
        if (lengths[segment] > longest && lengths[segment] * map.width <= MOST_ELEMENTS)
            longest = lengths[chosen = segment];
    free(lengths);
    if (chosen < 0)
        return chosen;
    own->terms = must(malloc((size_t)longest * sizeof *own->terms));
    visit_runs(&map, chosen, chosen + 1, list_runs, own);
    return chosen;
}

static int64_t row_of(const moved_segment *own, int64_t position) {
    const int64_t term = own->terms[position];
    return own->step->kernel == SEGSUM_BAG ? integer_at(&own->request->gather, term) : term;
}

/* Of a max or a min, only the sign of a zero can depend on the order. */
ALWAYS_INLINE double draw_term(random_stream *random, bool compares) {
    const double term = (random_fraction(random) - 0.5) / 32;
    return compares ? copysign(0, term) : term;
}

ALWAYS_INLINE void write_row(moved_segment *own, const segsum_tensor *values, int64_t start) {
    const bool compares = is_extreme(own->step->reduction);
    random_stream random = own->random;
    for (int64_t i = start, end = start + own->step->width; i < end; i++)
        set_real(values, i, draw_term(&random, compares));
    own->random = random;
}

/* A total that is wider than the output would hide its roundings. So half of the columns have two
 * large terms that cancel, and what is added between them loses its last bits. */
static void write_telling_values(moved_segment *own) {
    const segsum_tensor *values = &own->request->values, *weights = &own->request->weights;
    const int64_t width = own->step->width;
    const int64_t first = random_below(&own->random, own->count / 2), last = own->count - 1 - first;
    segsum_tensor bare = bare_tensor(values);
    for (int64_t i = 0; i < own->count; i++) {
        WITH_CONSTANT_DTYPE(bare, write_row(own, &bare, row_of(own, i) * width));
        if (weights->dtype)
            set_real(weights, own->terms[i],
                     i == first || i == last ? 1 : 0.75 + draw_term(&own->random, false));
    }
    /* Enough to reach the last bits of a total that has twice the dtype's. */
    const dtype_facts *dtype = dtype_of(values->dtype);
    const int bits = MIN(ilogb(dtype->largest), values->dtype == SEGSUM_FLOAT64 ? 80 : 48);
    for (int64_t column = 0; column < width && !is_extreme(own->step->reduction); column++) {
        if (own->count < 4 || one_in(&own->random, 2))
            continue;
        const double large = ldexp(1, (int)draw_between(&own->random, bits / 2, bits - 1));
        set_real(values, row_of(own, first) * width + column, large);
        set_real(values, row_of(own, last) * width + column, -large);
    }
}

/* The lengths of the other call's segments: a neighbour, the segment and a neighbour, or it alone.
 */
typedef struct {
    int64_t lengths[3], segment_count, term_count;
} batch;

static batch draw_batch(moved_segment *own, bool is_alone) {
    if (is_alone)
        return (batch){{own->count}, 1, own->count};
    batch made = {{own->count, own->count, own->count}, 3};
    const int64_t most = MIN(LONGEST_NEIGHBOUR, MAX(MOST_ELEMENTS / 4 / own->step->width, 1));
    for (int i = 0; i < 3 && own->step->kernel != SEGSUM_AXIS; i += 2)
        made.lengths[i] = draw_size(&own->random, most);
    made.term_count = made.lengths[0] + made.lengths[1] + made.lengths[2];
    return made;
}

static bool is_promised(const moved_segment *own, const batch *wanted, const claim_list *claims) {
    plan_step step = *own->step;
    step.segment_count = wanted->segment_count;
    *(step.kernel == SEGSUM_BAG ? &step.gather_count : &step.row_count) = wanted->term_count;
    const segsum_claim *claim = claims_find(claims, own->request->values.dtype, &step);
    return claim && (claim->flags & SEGSUM_BATCH_INVARIANT);
}

static void create_inputs(const moved_segment *own, const sum_problem *from, const batch *wanted,
                          sum_problem *made) {
    const segsum_kernel kernel = own->step->kernel;
    segsum_tensor values = own->request->values;
    *made = (sum_problem){from->op, from->attrs};
    made->attrs.num_segments = wanted->segment_count;
    values.shape[0] = wanted->term_count;
    if (kernel == SEGSUM_AXIS) {
        made->attrs = (attributes){.has_dim = true,
                                   .dim_count = 1,
                                   .dim = {1},
                                   .reduction = from->attrs.reduction,
                                   .empty = from->attrs.empty};
        values = (segsum_tensor){NULL, values.dtype, .rank = 3,
                                 .shape = {wanted->segment_count, own->count, own->step->width}};
    } else {
        shared_tensor_create(
            &made->inputs[INPUT_INDICES], SEGSUM_INT64, 1,
            &(int64_t){kernel_has_splits(kernel) ? wanted->segment_count + 1 : wanted->term_count});
    }
    if (kernel != SEGSUM_BAG) {
        shared_tensor_create(&made->inputs[INPUT_VALUES], values.dtype, values.rank, values.shape);
        return;
    }
    /* The same table, since a kernel may order a bag's terms by their rows. */
    made->inputs[INPUT_VALUES] = from->inputs[INPUT_VALUES];
    shared_tensor_create(&made->inputs[INPUT_GATHER], SEGSUM_INT64, 1, &wanted->term_count);
    if (own->request->weights.dtype)
        shared_tensor_create(&made->inputs[INPUT_WEIGHTS], values.dtype, 1, &wanted->term_count);
}

static void copy_term(const moved_segment *own, int64_t position, const segsum_request *to,
                      int64_t term) {
    const segsum_request *from = own->request;
    const size_t row_bytes = (size_t)own->step->width * dtype_size(from->values.dtype);
    if (own->step->kernel == SEGSUM_BAG)
        set_integer(&to->gather, term, row_of(own, position));
    else
        memcpy((char *)to->values.data + term * row_bytes,
               (const char *)from->values.data + row_of(own, position) * row_bytes, row_bytes);
    if (to->weights.dtype)
        set_real(&to->weights, term, real_at(&from->weights, own->terms[position]));
}

/* The segment keeps the order of its terms, and its neighbours draw theirs from among them. */
static void fill_inputs(moved_segment *own, const batch *wanted, const segsum_request *to) {
    const segsum_kernel kernel = own->step->kernel;
    int64_t *ids = must(calloc((size_t)wanted->term_count, sizeof *ids));
    for (int64_t segment = 0, term = 0; segment < wanted->segment_count; segment++) {
        for (int64_t i = 0; i < wanted->lengths[segment]; i++)
            ids[term++] = segment;
        if (kernel_has_splits(kernel))
            set_integer(&to->indices, segment + 1, term);
    }
    if (kernel == SEGSUM_UNSORTED)
        shuffle(&own->random, ids, wanted->term_count);
    for (int64_t term = 0, next = 0; term < wanted->term_count; term++) {
        const bool is_own = ids[term] == wanted->segment_count / 2;
        copy_term(own, is_own ? next++ : random_below(&own->random, own->count), to, term);
        if (kernel != SEGSUM_AXIS && !kernel_has_splits(kernel))
            set_integer(&to->indices, term, ids[term]);
    }
    free(ids);
}

static bool have_same_bits(const moved_segment *own, const segsum_tensor *before, int64_t place,
                           const segsum_tensor *after, const batch *other, char *message) {
    const int64_t width = own->step->width;
    const size_t size = dtype_size(before->dtype);
    for (int64_t column = 0; column < width; column++) {
        const int64_t here = place * width + column;
        const int64_t there = other->segment_count / 2 * width + column;
        if (memcmp((char *)before->data + here * size, (char *)after->data + there * size, size) !=
            0)
            return FAIL(message,
                        "claims to be batch-invariant, but with new values, segment %" PRId64
                        " (%" PRId64 " terms) gave %s in column %" PRId64 ", and then %s %s",
                        place, own->count, format_element(before, here).text, column,
                        format_element(after, there).text,
                        other->segment_count > 1 ? "among other neighbours"
                                                 : "in a call of its own");
    }
    return true;
}

static verdict compare_calls(implementation *impl, const load_request *loaded, moved_segment *own,
                             int64_t place, const batch *other, worker_reply *reply) {
    sum_problem problem;
    call_plan plan;
    shared_tensor output;
    write_telling_values(own);
    create_inputs(own, loaded->problem, other, &problem);
    const segsum_request request = problem_request(&problem);
    fill_inputs(own, other, &request);
    plan_make(&request, &plan, &(segsum_error){0});
    shared_tensor_copy(&output, &plan.output);

    const load_request moved = {&problem, &plan, &output, PLACE_SHARED, loaded->max_workspace};
    const call_filling poison = {FIRST_POISON, FIRST_POISON};
    verdict outcome = implementation_run(impl, poison, reply);
    if (outcome == VERDICT_PASS)
        outcome = implementation_load(impl, &moved, reply);
    if (outcome == VERDICT_PASS)
        outcome = implementation_run(impl, poison, reply);
    if (outcome != VERDICT_PASS)
        fail_in(reply->message, "as a segment was moved to another call");
    else if (!have_same_bits(own, &loaded->output->view, place, &output.view, other,
                             reply->message))
        outcome = VERDICT_FAIL;

    shared_tensor_free(&output);
    if (own->step->kernel == SEGSUM_BAG)
        problem.inputs[INPUT_VALUES] = (shared_tensor){0};
    problem_free(&problem);
    return outcome;
}

verdict try_moving_a_segment(implementation *impl, const load_request *loaded,
                             worker_reply *reply) {
    const call_plan *plan = loaded->plan;
    if (!dtype_is_float(plan->output.dtype) || plan->step_count > 1 || plan->order.rank > 0)
        return VERDICT_PASS;
    const segsum_request request = problem_request(loaded->problem);
    moved_segment own = {&request, plan->steps, .random = {problem_bytes(loaded->problem)}};
    const int64_t place = choose_segment(&own, &plan->output);
    if (place < 0)
        return VERDICT_PASS;

    batch other = draw_batch(&own, own.step->segment_count > 1 && one_in(&own.random, 2));
    if (!is_promised(&own, &other, &impl->facts.claims))
        other = draw_batch(&own, true);
    const verdict outcome = is_promised(&own, &other, &impl->facts.claims)
                                ? compare_calls(impl, loaded, &own, place, &other, reply)
                                : VERDICT_PASS;
    free(own.terms);
    return outcome;
}
