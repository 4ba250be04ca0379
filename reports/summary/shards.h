/* Which shards of a run are not among the files. */
#ifndef REPORTS_SUMMARY_SHARDS_H
#define REPORTS_SUMMARY_SHARDS_H

#include "reports/summary/results.h"

typedef struct {
    const result_file *file; /* the first of its run */
    const char *missing;     /* such as "2, 5–8" */
    bool is_spread;          /* a file with another machine's label would fill a gap */
} shard_gap;

typedef struct {
    const shard_gap *items;
    size_t count;
} gap_list;

gap_list find_missing_shards(const result_set *results, pool *memory);

#endif
