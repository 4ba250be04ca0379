/* The vector unit takes a row LANES columns at a time, or several narrow rows at once. */
#include "rows.h"
#include "vector_reduction.h"

/* Lanes past the `count` elements hold lift(0). */
static inline vector load_lifted(segsum_xpu_core *core, reduction_rule rule,
                                 segsum_xpu_address address, int64_t count) {
    return vector_lift(core, rule, load_lanes(core, address, smaller(count, LANES) * STORED_BYTES));
}

/* Lanes past the `count` elements hold the identity. */
static inline vector load_padded(segsum_xpu_core *core, reduction_rule rule,
                                 segsum_xpu_address address, int64_t count) {
    const vector lanes = load_lifted(core, rule, address, count);
    if (!IS_MAX || count == LANES)
        return lanes;
    return segsum_xpu_select(core, segsum_xpu_first(count * PARTIAL_BYTES), lanes,
                             vector_identity());
}

static vector load_partials(segsum_xpu_core *core, segsum_xpu_address row, int64_t column,
                            int64_t columns) {
    return load_lanes(core, row + column * PARTIAL_BYTES, (columns - column) * PARTIAL_BYTES);
}

/* Every result leaves through here, so nothing but vector_finish() makes an output element. */
static void put(segsum_xpu_core *core, reduction_rule rule, vector result, destination to,
                int64_t column, int64_t columns) {
    const int64_t bytes = to.is_finished ? STORED_BYTES : PARTIAL_BYTES;
    store_lanes(core, to.address + column * bytes,
                to.is_finished ? vector_finish(core, rule, result, to.term_count) : result,
                smaller(columns - column, LANES) * bytes);
}

/* Rows of half a vector or less: combines as many at once as a vector holds, then folds those. */
static vector reduce_narrow_rows(segsum_xpu_core *core, reduction_rule rule,
                                 const chip_rows *rows) {
    const int64_t width = rows->columns, count = rows->count * width;
    const int64_t step = LANES / width * width; /* the whole rows in a vector */
    vector result = load_padded(core, rule, rows->address, smaller(step, count));
    for (int64_t done = step; done < count; done += step) {
        const segsum_xpu_address next = rows->address + done * STORED_BYTES;
        result = vector_combine(core, result,
                                load_padded(core, rule, next, smaller(step, count - done)));
    }

    /* Folds the upper rows onto the lower ones, halving from a power of two that covers them. */
    int64_t span = width;
    while (span < smaller(step, count))
        span *= 2;
    for (span /= 2; span >= width; span /= 2) {
        const vector upper =
            segsum_xpu_shift(core, result, vector_identity(), span * PARTIAL_BYTES);
        result = vector_combine(core, result, upper);
    }
    return result;
}

static inline vector load_term(segsum_xpu_core *core, reduction_rule rule, const chip_rows *rows,
                               int64_t row, int64_t column) {
    const segsum_xpu_address address = rows->address + row * rows->pitch + column * STORED_BYTES;
    const vector term = load_lifted(core, rule, address, rows->columns - column);
    if (!ROUNDS || !rows->weights)
        return term;
    stored weight;
    segsum_xpu_load(core, &weight, rows->weights + row * STORED_BYTES, sizeof weight);
    segsum_xpu_charge(core, 1 + IS_HALF); /* spreading it over the lanes, and widening it */
    return segsum_xpu_multiply(core, PARTIAL_DTYPE, term, in_all_lanes(lift(rule, weight)));
}

/* The partials of LANES columns, from `column` on. */
static vector reduce_columns(segsum_xpu_core *core, reduction_rule rule, const chip_rows *rows,
                             int64_t column) {
    if (rows->count == 0)
        return vector_identity();
    if (rows->pitch <= LANES / 2 * STORED_BYTES && !rows->weights)
        return reduce_narrow_rows(core, rule, rows);
    vector result = load_term(core, rule, rows, 0, column);
    for (int64_t row = 1; row < rows->count; row++)
        result = vector_combine(core, result, load_term(core, rule, rows, row, column));
    return result;
}

static void reduce(segsum_xpu_core *core, const segsum_call *call, chip_rows rows, destination to) {
    const reduction_rule rule = rule_of(call);
    for (int64_t column = 0; column < rows.columns; column += LANES)
        put(core, rule, reduce_columns(core, rule, &rows, column), to, column, rows.columns);
}

static vector_total load_total(segsum_xpu_core *core, const row_total *total, int64_t column) {
    const int64_t offset = column * PARTIAL_BYTES;
    return (vector_total){
        segsum_xpu_load_vector(core, total->sums + offset, UINT64_MAX),
        ROUNDS ? segsum_xpu_load_vector(core, total->losses + offset, UINT64_MAX) : ZEROS,
    };
}

static void add_to_total(segsum_xpu_core *core, const segsum_call *call, chip_rows rows,
                         row_total *total) {
    const reduction_rule rule = rule_of(call);
    for (int64_t column = 0; column < rows.columns; column += LANES) {
        const vector term = reduce_columns(core, rule, &rows, column);
        vector_total lanes = {.sum = term};
        if (total->is_started) {
            lanes = load_total(core, total, column);
            vector_total_add(core, &lanes, term);
        }
        const int64_t offset = column * PARTIAL_BYTES;
        segsum_xpu_store_vector(core, total->sums + offset, lanes.sum, UINT64_MAX);
        if (ROUNDS)
            segsum_xpu_store_vector(core, total->losses + offset, lanes.lost, UINT64_MAX);
    }
    total->is_started = true;
}

static void take_total(segsum_xpu_core *core, const segsum_call *call, row_total *total,
                       int64_t columns, destination to) {
    const reduction_rule rule = rule_of(call);
    for (int64_t column = 0; column < columns; column += LANES) {
        const vector result = total->is_started ? load_partials(core, total->sums, column, columns)
                                                : vector_identity();
        put(core, rule, result, to, column, columns);
    }
    total->is_started = false;
}

static void combine_partials(segsum_xpu_core *core, const segsum_call *call,
                             segsum_xpu_address first, chip_rows others, destination to) {
    const reduction_rule rule = rule_of(call);
    const int64_t columns = others.columns;
    for (int64_t column = 0; column < columns; column += LANES) {
        vector_total total = {.sum = load_partials(core, first, column, columns)};
        for (int64_t i = 0; i < others.count; i++) {
            const segsum_xpu_address row = others.address + i * others.pitch;
            vector_total_add(core, &total, load_partials(core, row, column, columns));
        }
        put(core, rule, total.sum, to, column, columns);
    }
}

/* Scalars need no shifts, and cost half as much as vectors. */
static void accumulate_scalar(segsum_xpu_core *core, reduction_rule rule, segsum_xpu_address from,
                              segsum_xpu_address to) {
    stored element;
    partial result;
    segsum_xpu_load(core, &element, from, sizeof element);
    segsum_xpu_load(core, &result, to, sizeof result);
    result = combine(result, lift(rule, element));
    segsum_xpu_charge(core, 1 + IS_HALF + rule.is_min);
    segsum_xpu_store(core, to, &result, sizeof result);
}

/* vector_total_add(), for one scalar. */
static void accumulate_compensated_scalar(segsum_xpu_core *core, reduction_rule rule,
                                          segsum_xpu_address from, row_total into) {
    stored element;
    partial before, lost;
    segsum_xpu_load(core, &element, from, sizeof element);
    segsum_xpu_load(core, &before, into.sums, sizeof before);
    segsum_xpu_load(core, &lost, into.losses, sizeof lost);
    const partial owed = lift(rule, element) + lost, sum = before + owed, taken = sum - before;
    lost = (before - (sum - taken)) + (owed - taken);
    lost = isnan((double)lost) ? 0 : lost;
    segsum_xpu_charge(core, 9 + IS_HALF); /* seven additions, a comparison and a choice */
    segsum_xpu_store(core, into.sums, &sum, sizeof sum);
    segsum_xpu_store(core, into.losses, &lost, sizeof lost);
}

static void accumulate(segsum_xpu_core *core, const segsum_call *call, segsum_xpu_address row,
                       int64_t columns, segsum_xpu_address partials) {
    const reduction_rule rule = rule_of(call);
    if (columns == 1) {
        accumulate_scalar(core, rule, row, partials);
        return;
    }
    for (int64_t column = 0; column < columns; column += LANES) {
        const vector before = load_partials(core, partials, column, columns);
        const vector term = load_lifted(core, rule, row + column * STORED_BYTES, columns - column);
        put(core, rule, vector_combine(core, before, term), as_partials(partials), column, columns);
    }
}

static void accumulate_compensated(segsum_xpu_core *core, const segsum_call *call,
                                   segsum_xpu_address row, int64_t columns, row_total into) {
    const reduction_rule rule = rule_of(call);
    if (columns == 1) {
        accumulate_compensated_scalar(core, rule, row, into);
        return;
    }
    for (int64_t column = 0; column < columns; column += LANES) {
        vector_total total = {load_partials(core, into.sums, column, columns),
                              load_partials(core, into.losses, column, columns)};
        vector_total_add(core, &total,
                         load_lifted(core, rule, row + column * STORED_BYTES, columns - column));
        put(core, rule, total.sum, as_partials(into.sums), column, columns);
        put(core, rule, total.lost, as_partials(into.losses), column, columns);
    }
}

const row_arithmetic SEGSUM_TYPED(arithmetic) = {
    .stored_bytes = STORED_BYTES,
    .partial_bytes = PARTIAL_BYTES,
    .partial_dtype = PARTIAL_DTYPE,
    .rounds = ROUNDS,
    .reduce = reduce,
    .add_to_total = add_to_total,
    .take_total = take_total,
    .combine = combine_partials,
    .accumulate = accumulate,
    .accumulate_compensated = accumulate_compensated,
};
