/* One thread's part of the host's probe where indices choose the addresses: the least that any
 * kernel does to gather rows, or to scatter them. */
#ifndef BENCH_LIMIT_INDEXED_H
#define BENCH_LIMIT_INDEXED_H

#include "bench/limit/stream.h"
#include "core/tensor.h"

typedef struct {
    prefetch_depth depth;
    int lines_ahead; /* how early a row is asked for */
} indexed_style;

typedef struct {
    const segsum_tensor *indices;
    int64_t begin, end; /* of the indices */
    const char *values;
    size_t row_bytes;
} indexed_task;

/* Reads from every cache line of row indices[i] of the values, for each i. */
void gather_rows(indexed_task task, indexed_style style);

/* Copies row i of the values to row indices[i] of the table, unless that is negative. A store
 * fetches its line as an addition does, but no store waits for the one before. */
void scatter_rows(indexed_task task, indexed_style style, char *table);

/* What stands for the output: a copy for each thread, as far as memory allows. Starts all zero. */
typedef struct {
    char *memory;
    size_t bytes_each;
    int count;
} scatter_tables;

void scatter_tables_reserve(scatter_tables *tables, int thread_count, size_t output_bytes);
void scatter_tables_free(scatter_tables *tables);

#endif
