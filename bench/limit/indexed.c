#include "bench/limit/indexed.h"

#include "base/pages.h"

#include <segsum/sdk/index.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_TABLE_BYTES = 1 << 30 };

static segsum_indices indices_of(indexed_task task) {
    return (segsum_indices){task.indices->data, task.indices->dtype == SEGSUM_INT32};
}

/* From the start of a row's first line to the row. Tables start at a line, so that does not matter
 * for the sizes that are known here: each divides a line or fills several. */
ALWAYS_INLINE size_t lead_of(const char *row, size_t row_bytes) {
    return __builtin_constant_p(row_bytes) ? 0 : (uintptr_t)row % LINE_BYTES;
}

ALWAYS_INLINE void prefetch_row(const char *row, size_t row_bytes, prefetch_depth depth) {
    const size_t lead = lead_of(row, row_bytes);
    for (size_t at = 0; at < lead + row_bytes; at += LINE_BYTES)
        prefetch_line(row - lead + at, depth);
}

static int64_t rows_ahead(indexed_task task, indexed_style style) {
    return howmany(style.lines_ahead, (int64_t)howmany(task.row_bytes, LINE_BYTES));
}

/* One byte brings in its whole line. */
ALWAYS_INLINE void gather(indexed_task task, size_t row_bytes, int64_t ahead,
                          prefetch_depth depth) {
    const segsum_indices indices = indices_of(task);
    const int64_t prefetch_end = task.indices->shape[0] - ahead;
    for (int64_t i = task.begin; i < task.end; i++) {
        if (i < prefetch_end)
            prefetch_row(task.values + segsum_index_at(indices, i + ahead) * row_bytes, row_bytes,
                         depth);
        const char *row = task.values + segsum_index_at(indices, i) * row_bytes;
        const size_t lead = lead_of(row, row_bytes);
        for (size_t at = 0; at < lead + row_bytes; at += LINE_BYTES)
            (void)*(const volatile char *)(row - lead + at);
    }
}

/* A size that is known here becomes one move. */
ALWAYS_INLINE void copy_row(char *to, const char *from, size_t row_bytes) {
    if (row_bytes % sizeof(half_line) != 0) {
        memcpy(to, from, row_bytes);
        return;
    }
    for (size_t at = 0; at < row_bytes; at += sizeof(half_line)) {
        memcpy(to + at, from + at, sizeof(half_line));
        __asm__(""); /* or the compiler would call memcpy() for the whole row */
    }
}

ALWAYS_INLINE void scatter(indexed_task task, size_t row_bytes, int64_t ahead, prefetch_depth depth,
                           char *table) {
    const segsum_indices ids = indices_of(task);
    const size_t id_bytes = ids.is_int32 ? sizeof(int32_t) : sizeof(int64_t);
    const int64_t prefetch_end = task.end - ahead;
    for (int64_t i = task.begin; i < task.end; i++) {
        const char *row = task.values + i * row_bytes;
        if (i < prefetch_end)
            prefetch_row(table + MAX(segsum_index_at(ids, i + ahead), 0) * row_bytes, row_bytes,
                         depth);
        if (row_bytes > sizeof(int64_t) || i % (LINE_BYTES / sizeof(int64_t)) == 0) {
            prefetch_line((const char *)ids.data + i * id_bytes + stream_prefetch_bytes(depth),
                          depth);
            prefetch_row(row + stream_prefetch_bytes(depth), row_bytes, depth);
        }
        const int64_t id = segsum_index_at(ids, i);
        if (id >= 0)
            copy_row(table + id * row_bytes, row, row_bytes);
    }
}

ALWAYS_INLINE void follow(indexed_task task, size_t row_bytes, indexed_style style, char *table) {
    if (table)
        scatter(task, row_bytes, rows_ahead(task, style), style.depth, table);
    else
        gather(task, row_bytes, rows_ahead(task, style), style.depth);
}

/* The usual sizes get loops of their own, as they would in a kernel. */
ALWAYS_INLINE void follow_at_depth(indexed_task task, indexed_style style, prefetch_depth depth,
                                   char *table) {
    style.depth = depth; /* as a constant */
    if (task.row_bytes == 2)
        follow(task, 2, style, table);
    else if (task.row_bytes == 4)
        follow(task, 4, style, table);
    else if (task.row_bytes == 8)
        follow(task, 8, style, table);
    else if (task.row_bytes == 32)
        follow(task, 32, style, table);
    else if (task.row_bytes == 64)
        follow(task, 64, style, table);
    else if (task.row_bytes == 128)
        follow(task, 128, style, table);
    else if (task.row_bytes == 256)
        follow(task, 256, style, table);
    else if (task.row_bytes == 512)
        follow(task, 512, style, table);
    else
        follow(task, task.row_bytes, style, table);
}

WITH_WIDE_VECTORS static void follow_in_style(indexed_task task, indexed_style style, char *table) {
    if (style.depth == NO_PREFETCH)
        follow_at_depth(task, style, NO_PREFETCH, table);
    else if (style.depth == INTO_FIRST_CACHE)
        follow_at_depth(task, style, INTO_FIRST_CACHE, table);
    else
        follow_at_depth(task, style, INTO_SECOND_CACHE, table);
}

void gather_rows(indexed_task task, indexed_style style) {
    follow_in_style(task, style, NULL);
}

void scatter_rows(indexed_task task, indexed_style style, char *table) {
    follow_in_style(task, style, table);
}

void scatter_tables_reserve(scatter_tables *tables, int thread_count, size_t output_bytes) {
    const size_t bytes_each = roundup(output_bytes, LINE_BYTES);
    const int count = (int)MAX(MIN((size_t)thread_count, MOST_TABLE_BYTES / bytes_each), 1);
    if (count <= tables->count)
        return;
    scatter_tables_free(tables);
    *tables =
        (scatter_tables){must(aligned_alloc(LINE_BYTES, count * bytes_each)), bytes_each, count};
    ask_for_huge_pages(tables->memory, count * bytes_each);
    memset(tables->memory, 1, count * bytes_each);
}

void scatter_tables_free(scatter_tables *tables) {
    free(tables->memory);
    *tables = (scatter_tables){0};
}
