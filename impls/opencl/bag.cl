/* Bags are ragged segments (ragged.cl) of terms, where term i is row gather[i] times weights[i]. So
 * the merge path cuts the terms and the bags, and only the loading of a row differs. An index is
 * checked as it is used; a term with an invalid one is reported and left out. */

static bool gathers(const task *t) {
    return IS_FLOAT && t->job.gathers;
}

static bool check_gather(const task *t, long row) {
    const bool valid = (ulong)row < (ulong)t->job.row_count;
    report_validity(t, valid);
    return valid;
}

static partial weight_of(const task *t, long term) {
    return t->job.weights.bytes ? widen(t->weights[term]) : 1;
}

#ifdef GPU_SHAPE

static partial lift_term(const task *t, long term, long column) {
    const long row = t->gather[term];
    if (!check_gather(t, row))
        return identity();
    return weight_of(t, term) * lift(&t->rule, t->values[row * t->job.width + column]);
}

#else

/* No core can guess which row comes next, so it is told this many terms ahead. */
enum { TERMS_AHEAD = 32 };

/* Lanes beyond the last column hold values of the next row, and are never stored. */
COMPILED_ONCE vector reduce_few_terms(const task *restrict t, long begin, long end, long column) {
    const long width = t->job.width;
    vector results = identity();
    for (long term = begin; term < end; term++) {
        const ulong coming = t->gather[min(term + TERMS_AHEAD, t->job.term_count - 1)];
        prefetch_at(t->values, (coming * width + column) * sizeof(stored));

        const long row = t->gather[term];
        if (!check_gather(t, row))
            continue;
        const long position = row * width + column;
        const stored_vector values = load_some(t->values + position, values_after(t, position));
        results = combine_vectors(results, weight_of(t, term) * lift_vector(&t->rule, values));
    }
    return results;
}

#endif
