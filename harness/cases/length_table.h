/* Segment lengths that someone has measured, to draw from: a histogram, or a file that lists them.
 * Only how often each length occurs matters, so a file and its histogram give the same draws. */
#ifndef HARNESS_CASES_LENGTH_TABLE_H
#define HARNESS_CASES_LENGTH_TABLE_H

#include "base/json_fields.h"
#include "base/random.h"

typedef struct {
    int64_t length;
    int64_t count; /* once the table is read: of this bin and all before it */
} length_bin;

/* Starts all zero. Its owner frees `bins`, even if reading fails. */
typedef struct {
    length_bin *bins; /* the shortest length first */
    size_t bin_count;
    double mean, empty_share;
} length_table;

/* [[LENGTH, COUNT], ...] */
bool length_table_read_histogram(const cJSON *item, length_table *table, char *message);
/* The name of a .npy file, relative to the file `path`. */
bool length_table_read_file(const cJSON *item, const char *path, length_table *table,
                            char *message);

int64_t length_table_draw(const length_table *table, random_stream *stream);

#endif
