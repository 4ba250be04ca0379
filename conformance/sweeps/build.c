/* Turns a sweep case's numbers into tensors. */
#include "conformance/sweeps/sweep.h"

#include "base/wide_vectors.h"
#include "conformance/search/draw.h"
#include "conformance/sweeps/special_mix.h"

#include <math.h>

/* Where segment `segment` would end, before it is held to the rules of its kernel. */
ALWAYS_INLINE int64_t draw_end(const sweep_case *sweep, int64_t segment, int64_t begin,
                               random_stream *random) {
    static const int64_t short_lengths[] = {1, 0, 2, 3, 0, 5, 8, 4},
                         shorter_lengths[] = {1, 0, 2, 3, 0, 1, 5, 0};
    const int64_t rows = step_term_count(&sweep->sizes), segments = sweep->sizes.segment_count;
    switch (sweep->layout) {
    case LAYOUT_ONE_LONG:
        return begin + short_lengths[segment % COUNT_OF(short_lengths)];
    case LAYOUT_ONE_LONG_OF_MANY:
        return begin + shorter_lengths[segment % COUNT_OF(shorter_lengths)];
    case LAYOUT_STAIRCASE:
        return begin + segment;
    case LAYOUT_EVEN:
        return (segment + 1) * rows / segments;
    case LAYOUT_LONG_ENDS:
        return rows / 3 + segment * (rows / 3) / segments;
    default: /* within half a mean length of an even cut */
        return (int64_t)(((double)segment + 0.5 + random_fraction(random)) * (double)rows /
                         (double)segments);
    }
}

/* The last segment always has a row, so that a launch which stops short of it is never right. */
static void deal_rows(const sweep_case *sweep, int64_t *restrict indices,
                      random_stream *restrict random) {
    *indices = 0;
    const int64_t rows = step_term_count(&sweep->sizes), segments = sweep->sizes.segment_count;
    const segsum_kernel kernel = sweep->sizes.kernel;
    for (int64_t segment = 0, begin = 0; segment < segments; segment++) {
        const int64_t later = segments - 1 - segment;
        int64_t end = MAX(draw_end(sweep, segment, begin, random), begin);
        /* Without gaps, only the segments before the first row can be empty. */
        if (kernel == SEGSUM_SORTED_NO_GAPS)
            end = MIN(MAX(end, begin + (begin > 0)), MAX(rows - later, 0));
        end = later > 0 ? MIN(end, rows - 1) : rows;
        if (kernel_has_splits(kernel))
            indices[segment + 1] = end;
        for (; begin < end && !kernel_has_splits(kernel); begin++)
            indices[begin] = segment;
        begin = end;
    }
}

static void swap_ids(int64_t *ids, int64_t first, int64_t second) {
    const int64_t held = ids[first];
    ids[first] = ids[second];
    ids[second] = held;
}

/* Takes sorted ids below `limit`. */
static void unsort(const sweep_case *sweep, int64_t *restrict ids, int64_t limit,
                   random_stream *restrict random) {
    const int64_t rows = sweep->sizes.row_count;
    switch (sweep->order) {
    case IDS_SHUFFLED:
        shuffle(random, ids, rows);
        break;
    case IDS_SORTED:
        break;
    case IDS_REVERSED:
        for (int64_t row = 0; row < rows / 2; row++)
            swap_ids(ids, row, rows - 1 - row);
        break;
    case IDS_NEARLY_SORTED:
        swap_ids(ids, rows * 4 / 7, rows * 9 / 11);
        break;
    case IDS_CLUSTERED:
        for (int64_t row = 0; row < rows; row++)
            ids[row] = row > 0 && !one_in(random, 40) ? ids[row - 1] : random_below(random, limit);
        break;
    case IDS_STRIDED:
        for (int64_t row = 0; row < rows; row++)
            ids[row] = random_below(random, 128) * limit / 128;
        break;
    case IDS_CYCLIC:
        for (int64_t row = 0; row < rows; row++)
            ids[row] = row % limit;
    }
}

/* Shuffled indices run down the table a window at a time, since missing the cache with each would
 * take most of a large case's time. One in eight repeats another, and so leaves a row out. */
static void deal_gather(const sweep_case *sweep, int64_t *restrict gather,
                        random_stream *restrict random) {
    enum { WINDOW = 1 << 13 };
    const int64_t rows = sweep->sizes.row_count;
    for (int64_t i = 0; i < rows; i++)
        gather[i] = i;
    if (sweep->order != IDS_SHUFFLED) {
        unsort(sweep, gather, rows, random);
        return;
    }
    for (int64_t first = 0; first < rows; first += WINDOW) {
        const int64_t count = MIN(WINDOW, rows - first);
        for (int64_t i = 0; i < count; i++)
            gather[first + i] =
                rows - 1 - first - (one_in(random, 8) ? random_below(random, count) : i);
        shuffle(random, gather + first, count);
    }
}

static void deal_hollow_gather(const sweep_case *sweep, int64_t *gather, random_stream *random) {
    const int64_t rows = sweep->sizes.row_count;
    for (int64_t i = 0; i < sweep->sizes.gather_count; i++) {
        const int64_t from_end = random_below(random, MIN(HOLLOW_END_ROWS, rows));
        gather[i] = one_in(random, 3) ? from_end : rows - 1 - from_end;
    }
}

/* Compared by their bits, the NaNs of the two signs lie at opposite ends. */
static double draw_special(const sweep_case *sweep, random_stream *random) {
    const double specials[] = {NAN, INFINITY, -INFINITY,
                               is_extreme(sweep->sizes.reduction) ? -NAN : INFINITY};
    return DRAW_FROM(random, specials);
}

static double draw_real(const sweep_case *sweep, const dtype_facts *dtype, int64_t i,
                        random_stream *random) {
    const double fraction = random_fraction(random);
    switch (sweep->values) {
    case VALUES_TENTHS:
        return 0.1;
    case VALUES_DRIFTING:
        return i < sweep->sizes.width ? 1 : 0.1 * 0x1p-18;
    case VALUES_OVERFLOWING:
        return (i % sweep->sizes.width % 2 ? -1 : 1) * dtype->largest * (0.55 + 0.4 * fraction);
    case VALUES_SUBNORMAL:
        return dtype->smallest_normal * (int)(1 + 64 * fraction) * 2 * dtype->roundoff;
    default: /* less than one a sum, or every sum would be NaN whatever a kernel did */
        return one_in(random, 2 + sweep->sizes.row_count / sweep->sizes.segment_count)
                   ? draw_special(sweep, random)
                   : (int)(1 + 4 * fraction);
    }
}

/* The tensor starts as zeros. A row that is not left so gets one special number, or is full of it.
 */
static void write_sparse_rows(const sweep_case *sweep, const segsum_tensor *values,
                              random_stream *random) {
    const dtype_facts *dtype = dtype_of(values->dtype);
    const int64_t extremes[] = {dtype->largest_integer, -dtype->largest_integer - 1, -1},
                  width = sweep->sizes.width;
    for (int64_t row = 0; row < sweep->sizes.row_count; row++) {
        if (!one_in(random, 4))
            continue;
        const bool is_full = one_in(random, 2), is_special = one_in(random, 2);
        const int64_t first = row * width + (is_full ? 0 : random_below(random, width));
        const double real = draw_special(sweep, random);
        const int64_t integer = is_special ? DRAW_FROM(random, extremes) : 3;
        for (int64_t i = first; i < first + (is_full ? width : 1); i++)
            if (is_special && dtype->is_float)
                set_real(values, i, real);
            else
                set_integer(values, i, integer);
    }
}

ALWAYS_INLINE void write_full_values(const segsum_tensor *values, int64_t count,
                                     random_stream random) {
    for (int64_t i = 0; i < count; i++)
        if (dtype_is_float(values->dtype)) /* scaled, since a fraction near 0 has few bits */
            set_real(values, i, (random_fraction(&random) - 0.5) * 1.3);
        else
            set_integer(values, i, (int64_t)random_next(&random));
}

static void write_values(const sweep_case *sweep, segsum_tensor values, random_stream random) {
    const dtype_facts *dtype = dtype_of(values.dtype);
    const int64_t count = tensor_count(&values);
    segsum_tensor bare = bare_tensor(&values);
    if (sweep->values == VALUES_EXACT || sweep->values == VALUES_SPECIAL_MIX)
        return;
    if (sweep->values == VALUES_SPARSE) {
        write_sparse_rows(sweep, &values, &random);
    } else if (sweep->values == VALUES_HALF_WIDTH) {
        for (int64_t i = 0; i < count; i++)
            set_integer(&bare, i, (int64_t)random_next(&random) >> (64 - 4 * dtype->size));
    } else if (!dtype->is_float || sweep->values == VALUES_FULL) {
        WITH_CONSTANT_DTYPE(bare, write_full_values(&bare, count, random));
    } else {
        for (int64_t i = 0; i < count; i++)
            set_real(&bare, i, draw_real(sweep, dtype, i, &random));
    }
}

static void write_hollow_values(const sweep_case *sweep, const shared_tensor *values,
                                random_stream random) {
    segsum_tensor end = values->view;
    end.shape[0] = MIN(HOLLOW_END_ROWS, end.shape[0]);
    write_values(sweep, end, (random_stream){random_next(&random)});
    end.data = (char *)end.data + values->bytes - tensor_bytes(&end);
    write_values(sweep, end, (random_stream){random_next(&random)});
}

/* Special values keep their kind under small whole weights. */
static void write_weights(const sweep_case *sweep, segsum_tensor weights, random_stream *random) {
    for (int64_t i = 0; i < weights.shape[0]; i++)
        set_real(&weights, i,
                 sweep->values == VALUES_FULL ? (random_fraction(random) - 0.5) * 2.7
                                              : (double)draw_between(random, 1, 2));
}

static sum_problem pose(const plan_step *sizes) {
    const attributes plain = {.reduction = sizes->reduction, .empty = sizes->empty};
    attributes counted = plain, by_axis = plain;
    counted.has_num_segments = by_axis.has_dim = true;
    counted.num_segments = sizes->segment_count;
    by_axis.dim[by_axis.dim_count++] = 1;
    switch (sizes->kernel) {
    case SEGSUM_RAGGED:
        return (sum_problem){SEGSUM_RAGGED_REDUCE, plain};
    case SEGSUM_SORTED_NO_GAPS:
        return (sum_problem){SEGSUM_SEGMENT_SUM};
    case SEGSUM_SORTED:
        return (sum_problem){SEGSUM_SORTED_SEGMENT_REDUCE, counted};
    case SEGSUM_UNSORTED:
        return (sum_problem){SEGSUM_UNSORTED_SEGMENT_REDUCE, counted};
    case SEGSUM_BAG:
        return (sum_problem){SEGSUM_EMBEDDING_BAG, plain};
    default:
        return (sum_problem){SEGSUM_AXIS_REDUCE, by_axis};
    }
}

static void create_inputs(const sweep_case *sweep, segsum_dtype dtype, shared_tensor *inputs) {
    const plan_step *sizes = &sweep->sizes;
    const bool is_axis = sizes->kernel == SEGSUM_AXIS;
    const int64_t axes[] = {sizes->segment_count, sizes->segment_length, sizes->width};
    const int64_t rows[] = {sizes->row_count, sizes->width};
    const int64_t counts[INPUT_COUNT] = {[INPUT_INDICES] = step_index_count(sizes),
                                         [INPUT_GATHER] = sizes->gather_count,
                                         [INPUT_WEIGHTS] =
                                             sweep->is_weighted ? sizes->gather_count : 0};
    for (input_role role = 0; role < INPUT_COUNT; role++)
        if (counts[role] > 0)
            shared_tensor_create_unfilled(&inputs[role], holds_indices(role) ? SEGSUM_INT64 : dtype,
                                          1, &counts[role]);
    (sweep->is_hollow               ? shared_tensor_create_hollow
     : sweep->values == VALUES_FULL ? shared_tensor_create_unfilled
                                    : shared_tensor_create)(
        &inputs[INPUT_VALUES], dtype, 1 + is_axis + (sizes->width > 1), is_axis ? axes : rows);
}

void sweep_build(const sweep_case *sweep, segsum_dtype dtype, sum_problem *built) {
    const plan_step *sizes = &sweep->sizes;
    *built = pose(sizes);
    create_inputs(sweep, dtype, built->inputs);
    const segsum_request request = problem_request(built);
    random_stream random = {sweep_bytes(sweep, dtype)};
    const random_stream for_values = {random_next(&random)};
    if (sweep->is_hollow)
        write_hollow_values(sweep, &built->inputs[INPUT_VALUES], for_values);
    else
        write_values(sweep, request.values, for_values);
    if (sizes->kernel != SEGSUM_AXIS)
        deal_rows(sweep, request.indices.data, &random);
    if (sizes->kernel == SEGSUM_UNSORTED)
        unsort(sweep, request.indices.data, sizes->segment_count, &random);
    if (sizes->kernel == SEGSUM_BAG)
        (sweep->is_hollow ? deal_hollow_gather : deal_gather)(sweep, request.gather.data, &random);
    if (sweep->values == VALUES_SPECIAL_MIX)
        write_special_mix(&request, sizes, sweep->claim_flags, &random);
    else
        write_weights(sweep, request.weights, &random);
    if (sweep->flaw)
        spoil_index_at(&request, sizes, sweep->flaw_position, sweep->flaw);
    if (sweep->has_int32_indices)
        narrow_to_int32(built);
}
