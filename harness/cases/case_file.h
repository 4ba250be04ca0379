/* Case files (docs/reference/case-files.md). Every message names the file, the case and the key. */
#ifndef HARNESS_CASES_CASE_FILE_H
#define HARNESS_CASES_CASE_FILE_H

#include "harness/problem.h"

enum { CASE_FORMAT = 1 };

/* One case at one of its dtypes. Its tensors are not built until they are needed. */
typedef struct {
    const char *path, *name;
    const char *const *tags; /* NULL-terminated */
    segsum_operator op;
    segsum_dtype dtype;
    int64_t least_size; /* in elements, of a workload that scales; 0 for fixed inputs */
    const struct cJSON *json;
    segsum_reduction reduction;
    bool is_weighted;
} case_entry;

/* Starts all zero. A case's entries are adjacent, in the file's order. */
typedef struct {
    case_entry *entries;
    size_t count;
    struct case_storage *storage;
} case_set;

/* Adds a file, or the *.json files of a folder in name order. Names are unique in a set. */
bool case_set_add(case_set *set, const char *path, char *message);
void case_set_free(case_set *set);

/* Builds the inputs; a workload's at `size` elements, which is at least its least size. Gives
 * SEGSUM_TOO_LARGE, before allocating, if their size overflows or passes `max_bytes`; and
 * SEGSUM_BAD_ARGUMENT for a fault of the file. What the operator refuses is no such fault. */
typedef segsum_status case_builder(const case_entry *entry, int64_t size, size_t max_bytes,
                                   sum_problem *built, char *message);
case_builder case_build;
/* Builds only enough to plan the call: all but the splits or ids get a dtype and a shape alone. */
case_builder case_outline;

/* A case's `expect`: an output, an error, or neither. */
typedef struct {
    shared_tensor output;
    segsum_status error;
    int64_t position; /* -1: not given */
} expectation;

bool case_expectation(const case_entry *entry, size_t max_bytes, expectation *expected,
                      char *message);

/* Writes a file of one case, without `expect`, that builds the same problem bit for bit. Large
 * tensors go into .npy files beside it. `note` may be NULL. */
bool case_save(const char *path, const char *name, const char *note, const sum_problem *problem,
               char *message);

#endif
