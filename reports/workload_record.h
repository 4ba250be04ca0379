#ifndef REPORTS_WORKLOAD_RECORD_H
#define REPORTS_WORKLOAD_RECORD_H

#include "reports/run_context.h"

typedef struct {
    const char *name, *dtype;
    const char *const *tags; /* ends in NULL */
    int64_t size;            /* of the values, in elements */
} workload_record;

/* The keys that every row of a result file has. */
void json_add_workload(cJSON *row, const workload_record *workload,
                       const implementation_record *impl);

/* Reasons to doubt a time that is reported all the same. */
typedef unsigned timing_doubts;
enum {
    DOUBT_ABOVE_LIMIT = 1 << 0,
    DOUBT_LAUNCH_BOUND = 1 << 1,
    DOUBT_LOW_TIMER = 1 << 2,
    DOUBT_COUNT = 3
};

/* A line for each, as a row's "warning". */
typedef struct {
    char text[512];
} doubt_text;
doubt_text describe_doubts(timing_doubts doubts);

/* For people: 64M, 1000; 12.3 ms. */
typedef struct {
    char text[24];
} quantity_text;
quantity_text format_size(int64_t size);
quantity_text format_seconds(double seconds);

/* As "ragged/zipf float32 4K". */
void print_workload_briefly(FILE *stream, const workload_record *workload);
/* The first columns of a table, and their headings. */
void print_workload(FILE *stream, const workload_record *workload);
void print_workload_headings(FILE *stream);

#endif
