/* Which cases the user asked for. */
#ifndef HARNESS_SELECTION_H
#define HARNESS_SELECTION_H

#include "base/text.h"
#include "reports/run_context.h"

typedef struct {
    const regex_t *filter; /* NULL: any name */
    segsum_dtype dtypes;   /* 0: any */
    shard part;
    size_t max_bytes;
} case_selection;

/* Says nothing of the shard, which is taken from what matches. */
static inline bool selection_matches(const case_selection *selection, const char *name,
                                     segsum_dtype dtype) {
    return (!selection->dtypes || (selection->dtypes & dtype)) &&
           (!selection->filter || pattern_matches(selection->filter, name));
}

#endif
