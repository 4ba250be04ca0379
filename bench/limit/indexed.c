#include "bench/limit/indexed.h"

#include "base/pages.h"
#include "bench/limit/stream.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_TABLE_BYTES = 1 << 30 };

ALWAYS_INLINE const char *line_of(const char *address) {
    return address - (uintptr_t)address % LINE_BYTES;
}

ALWAYS_INLINE int64_t index_at(const void *indices, bool are_int32, int64_t i) {
    return are_int32 ? ((const int32_t *)indices)[i] : ((const int64_t *)indices)[i];
}

ALWAYS_INLINE void prefetch_row(const char *row, size_t row_bytes) {
    for (const char *line = line_of(row); line < row + row_bytes; line += LINE_BYTES)
        __builtin_prefetch(line);
}

static int64_t rows_ahead(indexed_task task, indexed_style style) {
    return howmany(style.lines_ahead, (int64_t)howmany(task.row_bytes, LINE_BYTES));
}

ALWAYS_INLINE void gather(indexed_task task, int64_t ahead) {
    const void *indices = task.indices->data;
    const bool are_int32 = task.indices->dtype == SEGSUM_INT32;
    const int64_t prefetch_end = ahead ? task.indices->shape[0] - ahead : 0;
    half_line seen = {0};
    for (int64_t i = task.begin; i < task.end; i++) {
        if (i < prefetch_end)
            prefetch_row(task.values + index_at(indices, are_int32, i + ahead) * task.row_bytes,
                         task.row_bytes);
        const char *row = task.values + index_at(indices, are_int32, i) * task.row_bytes;
        for (const char *line = line_of(row); line < row + task.row_bytes; line += LINE_BYTES)
            seen |= ((const half_line *)line)[0] | ((const half_line *)line)[1];
    }
    /* Or the compiler would drop the reads. */
    __asm__ volatile("" : : "r"(seen[0] | seen[1] | seen[2] | seen[3]) : "memory");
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

ALWAYS_INLINE void scatter(indexed_task task, size_t row_bytes, int64_t ahead, char *table) {
    const void *ids = task.indices->data;
    const bool are_int32 = task.indices->dtype == SEGSUM_INT32;
    const int64_t prefetch_end = ahead ? task.end - ahead : 0;
    for (int64_t i = task.begin; i < task.end; i++) {
        if (i < prefetch_end) {
            const char *coming = table + MAX(index_at(ids, are_int32, i + ahead), 0) * row_bytes;
            for (size_t at = 0; at < row_bytes; at += LINE_BYTES)
                __builtin_prefetch(coming + at, 1);
        }
        const int64_t id = index_at(ids, are_int32, i);
        if (id >= 0)
            copy_row(table + id * row_bytes, task.values + i * row_bytes, row_bytes);
    }
}

WITH_WIDE_VECTORS static void gather_widely(indexed_task task, int64_t ahead) {
    gather(task, ahead);
}

WITH_WIDE_VECTORS static void scatter_widely(indexed_task task, int64_t ahead, char *table) {
    if (task.row_bytes == 2)
        scatter(task, 2, ahead, table);
    else if (task.row_bytes == 4)
        scatter(task, 4, ahead, table);
    else if (task.row_bytes == 8)
        scatter(task, 8, ahead, table);
    else
        scatter(task, task.row_bytes, ahead, table);
}

void gather_rows(indexed_task task, indexed_style style) {
    gather_widely(task, rows_ahead(task, style));
}

void scatter_rows(indexed_task task, indexed_style style, char *table) {
    scatter_widely(task, rows_ahead(task, style), table);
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
