/* The loops of the unsorted kernel. Most inputs have no id that a task must skip, so a block of
 * rows is first taken as it comes, and sifted only from the first such id on. */
#include "row.h"
#include "scatter.h"

enum { LINE_IDS = CACHE_LINE_BYTES / sizeof(int64_t), NO_ID = -1, MAX_SMALL_WIDTH = 4 };

static inline bool contains(range ids, int64_t id) {
    return (uint64_t)id - (uint64_t)ids.begin < (uint64_t)(ids.end - ids.begin);
}

/* A last vector that overlaps the others is loaded before they are stored, so it counts once. */
ALWAYS_INLINE void take_row(reduction_rule rule, partial *restrict into, const stored *restrict row,
                            int64_t width) {
    if (width < LANES) {
        for (int i = 0; i < width; i++)
            into[i] = combine(into[i], lift(rule, row[i]));
        return;
    }
    const int64_t last = width - LANES;
    const vector end = combine_vectors(load(into + last), lift_vector(rule, row + last));
    for (int64_t column = 0; column < last; column += LANES)
        store(into + column, combine_vectors(load(into + column), lift_vector(rule, row + column)));
    store(into + last, end);
}

/* The id is unchecked, and may be anything. */
ALWAYS_INLINE void prefetch_table_row(const scatter *task, int64_t width, int64_t row) {
    const int64_t row_bytes = width * (int64_t)sizeof(partial);
    const uint64_t offset = (uint64_t)task->ids[row] * (uint64_t)row_bytes;
    prefetch_row(task->table, (int64_t)offset, smaller(row_bytes, STREAM_PREFETCH_BYTES),
                 task->table_is_far);
}

ALWAYS_INLINE void prefetch_input(const scatter *task, const void *from, int64_t bytes) {
    const bool passes_by = task->table_is_far && task->input_passes_by;
    for (int64_t byte = 0; byte < smaller(bytes, STREAM_PREFETCH_BYTES); byte += CACHE_LINE_BYTES)
        if (passes_by)
            prefetch_once(from, ONCE_PREFETCH_BYTES + byte);
        else
            prefetch(from, PREFETCH_BYTES + byte);
}

/* Each update of a table's row waits for the one before. So the rows of a hot id, which has much of
 * a block to itself, take turns among several spare rows instead. */
typedef struct {
    int64_t id;
    partial spares[SPARE_ROWS][MAX_SMALL_WIDTH];
} hot_segment;

/* The last block's hot id or this one's first, if either has enough of the first rows. */
static int64_t find_hot_id(const scatter *task, range rows, int64_t previous) {
    if (rows.end - rows.begin < SCATTER_BLOCK_ROWS)
        return NO_ID;
    const int64_t *ids = task->ids + rows.begin;
    int previous_count = 0, first_count = 0;
    for (int i = 0; i < HOT_SAMPLE_ROWS; i++) {
        previous_count += ids[i] == previous;
        first_count += ids[i] == ids[0];
    }
    const int64_t id = first_count > previous_count ? ids[0] : previous;
    const bool is_hot = larger(first_count, previous_count) >= HOT_SAMPLE_HITS;
    return is_hot && contains(task->owned, id) ? id : NO_ID;
}

/* Told that neither way is likelier, the compiler chooses without a branch. */
static inline partial *spare_or(partial *table_row, bool is_hot, partial *spare) {
    return UNPREDICTABLE(is_hot) ? spare : table_row;
}

/* Takes the scalars of one cache line of ids, as far as they are owned. `hot` may be NULL. */
ALWAYS_INLINE int take_line(const scatter *task, int64_t first, hot_segment *hot, int64_t hot_id) {
    UNROLLED
    for (int i = 0; i < LINE_IDS; i++) {
        const int64_t id = task->ids[first + i];
        if (__builtin_expect(!contains(task->owned, id), 0))
            return i;
        if (task->table_is_far)
            prefetch_table_row(task, 1, first + i + TABLE_PREFETCH_ROWS);
        partial *into = task->table + id;
        if (hot)
            into = spare_or(into, id == hot_id, hot->spares[i % SPARE_ROWS]);
        take_row(task->rule, into, task->values + first + i, 1);
    }
    return LINE_IDS;
}

/* These two return where they stopped: at an id that is not owned, or near the end. */
ALWAYS_INLINE int64_t take_scalars(scatter task, range rows, hot_segment *hot, bool table_is_far) {
    task.table_is_far = table_is_far; /* as a constant */
    const int64_t hot_id = hot ? hot->id : NO_ID;
    const int64_t end = smaller(rows.end, task.row_count - table_is_far * TABLE_PREFETCH_ROWS);
    int64_t row = rows.begin;
    for (; row + LINE_IDS <= end; row += LINE_IDS) {
        prefetch_input(&task, task.ids + row, CACHE_LINE_BYTES);
        prefetch_input(&task, task.values + row, LINE_IDS * SEGSUM_VALUE_SIZE);
        const int taken = take_line(&task, row, hot, hot_id);
        if (taken < LINE_IDS)
            return row + taken;
    }
    return row;
}

ALWAYS_INLINE int64_t take_rows(scatter task, range rows, hot_segment *hot, int64_t width) {
    const int64_t hot_id = hot ? hot->id : NO_ID;
    const int64_t end = smaller(rows.end, task.row_count - TABLE_PREFETCH_ROWS);
    int64_t row = rows.begin;
    for (; row < end && contains(task.owned, task.ids[row]); row++) {
        prefetch_table_row(&task, width, row + TABLE_PREFETCH_ROWS);
        prefetch_input(&task, task.values + row * width, width * SEGSUM_VALUE_SIZE);
        partial *into = task.table + task.ids[row] * width;
        if (hot)
            into = spare_or(into, task.ids[row] == hot_id, hot->spares[(size_t)row % SPARE_ROWS]);
        take_row(task.rule, into, task.values + row * width, width);
    }
    return row;
}

ALWAYS_INLINE int64_t take_small_rows(const scatter *task, range rows, hot_segment *hot) {
    if (task->width == 4)
        return take_rows(*task, rows, hot, 4);
    if (task->width == 3)
        return take_rows(*task, rows, hot, 3);
    if (task->width == 2)
        return take_rows(*task, rows, hot, 2);
    if (task->table_is_far && !hot)
        return take_scalars(*task, rows, NULL, true);
    return take_scalars(*task, rows, hot, false);
}

static int64_t take_while_owned(const scatter *task, range rows, int64_t *hot_id) {
    if (!IS_SHORT_TIER || task->width > MAX_SMALL_WIDTH)
        return take_rows(*task, rows, NULL, task->width);
    *hot_id = find_hot_id(task, rows, *hot_id);
    if (*hot_id == NO_ID)
        return take_small_rows(task, rows, NULL);

    hot_segment hot = {*hot_id};
    for (int i = 0; i < SPARE_ROWS; i++)
        start_row(hot.spares[i], MAX_SMALL_WIDTH);
    const int64_t stop = take_small_rows(task, rows, &hot);
    for (int i = 0; i < SPARE_ROWS; i++)
        combine_rows(task->table + hot.id * task->width, hot.spares[i], task->width);
    return stop;
}

/* Picks out the owned rows without a branch, which would mispredict, and then takes them. */
static bool sift_rows(scatter task, range rows) {
    int64_t picked[SIFTED_ROWS], count = 0, highest = 0;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        picked[count] = row;
        count += contains(task.owned, task.ids[row]);
        highest = larger(highest, task.ids[row]);
    }
    for (int64_t i = 0; i < count && task.counts; i++)
        task.counts[task.ids[picked[i]]]++;
    if (task.width == 1) {
        for (int64_t i = 0; i < count; i++)
            take_row(task.rule, task.table + task.ids[picked[i]], task.values + picked[i], 1);
        return highest < task.segment_count;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = picked[i], later = picked[smaller(i + SIFTED_PREFETCH_ROWS, count - 1)];
        prefetch_table_row(&task, task.width, later);
        prefetch_span(task.values + later * task.width,
                      smaller(task.width * SEGSUM_VALUE_SIZE, STREAM_PREFETCH_BYTES), 0);
        take_row(task.rule, task.table + task.ids[row] * task.width, task.values + row * task.width,
                 task.width);
    }
    return highest < task.segment_count;
}

bool IN_BUILD(scatter_rows)(const scatter *task, range rows) {
    int64_t hot_id = NO_ID;
    while (rows.begin < rows.end) {
        const range block = {rows.begin, smaller(rows.begin + SCATTER_BLOCK_ROWS, rows.end)};
        rows.begin = take_while_owned(task, block, &hot_id);
        for (int64_t row = block.begin; row < rows.begin && task->counts; row++)
            task->counts[task->ids[row]]++;
        if (rows.begin == block.end)
            continue;
        const range mixed = {rows.begin, smaller(rows.begin + SIFTED_ROWS, rows.end)};
        if (!sift_rows(*task, mixed))
            return false;
        rows.begin = mixed.end;
    }
    return true;
}
