/* The cases of one run, from files and from a seed. */
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#include "harness/cases/case_file.h"
#include "harness/selection.h"
#include "reports/verdict.h"

typedef struct {
    char *name;
    const char *const *tags;
    segsum_dtype dtype;
    const case_entry *entry; /* NULL for a random case */
    int64_t random_index;
    int64_t size; /* of the values, in elements; a random case's is known once it is built */

    /* A case that reaches no kernel is the core's, and has its verdict already. */
    bool reaches_kernel;
    verdict core_verdict;
    char *core_message;
} suite_case;

/* Starts zero, but for the first two members. */
typedef struct {
    const case_selection *selection;
    uint64_t seed;
    suite_case *cases;
    size_t count;
    size_t match_count; /* in all shards together */
} case_suite;

/* Holds each selected case's `expect` against the reference, and fails on a fault of a file. */
bool suite_add_files(case_suite *suite, const case_set *files, char *message);
void suite_add_random(case_suite *suite, int64_t count);
void suite_free(case_suite *suite);

bool suite_build(const case_suite *suite, suite_case *chosen, sum_problem *built, char *message);

#endif
