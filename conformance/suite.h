/* The cases of one run, from files, from the sweeps' rules and from a seed. */
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#include "conformance/sweeps/sweep.h"
#include "harness/cases/case_file.h"
#include "harness/selection.h"
#include "reports/verdict.h"

enum { MAX_RANDOM_CASES = 1000000 };

/* Threads other than the run's own. */
typedef struct {
    const char *name;
    int32_t count;
    int32_t limit; /* OpenMP grants only so many of them; 0: all */
} thread_team;
extern const thread_team thread_teams[]; /* ends in one without threads */

typedef struct suite_case {
    /* A random case has neither of these two. */
    const case_entry *entry;
    const sweep_case *sweep;
    const thread_team *team; /* of a sweep; NULL: the run's own threads */
    int64_t random_index;
    const claim_list *claims; /* for which a random case rounds its width, or NULL */
    const char *const *tags;

    /* A sweep, or a random case of the second series, runs in one of its `choices`. It has no
     * flavour until one is chosen for a plugin, and only a file's case has a name before that. */
    flavour_set choices;
    segsum_kernel kernel;
    segsum_reduction reduction;
    segsum_dtype dtype;
    const char *name;
    int64_t size;       /* of the values, in elements; a random case's is known once it is built */
    sum_problem *built; /* by choose_case(), for suite_build() to take; or NULL */

    /* Of a file's case. */
    call_plan *plan;   /* to hold against claims before it is built; NULL: past --max-memory */
    size_t bytes;      /* of its inputs and output */
    bool is_users_own; /* and not built in */

    /* A case that reaches no kernel is the core's, and has its verdict already. */
    bool reaches_kernel;
    verdict core_verdict;
    char *core_message;
} suite_case;

/* Starts zero, but for the first three members. Not to be copied once it has cases. */
typedef struct {
    const case_selection *selection;
    uint64_t seed;
    size_t own_entry_count; /* the first so many of the files' cases are from --cases */
    suite_case *cases;
    size_t count;
    sweep_case *sweeps;
    size_t max_sweep_bytes;
    sweep_case small_cases[KERNEL_COUNT];
    bool has_small_case[FLAVOUR_PLACE_COUNT]; /* in any shard */
    int64_t random_count;
    size_t match_count; /* in all shards together */
} case_suite;

/* Holds each selected case's `expect` against the reference, and fails on a fault of a file. */
bool suite_add_files(case_suite *suite, const case_set *files, char *message);
/* One for each kernel, reduction and dtype, which is cut down to fit any claim's limits. */
void suite_add_small_cases(case_suite *suite);
void suite_add_sweeps(case_suite *suite, bool large, bool on_teams);
/* Nearly every mistake shows on a short case, and is then found at once. */
void suite_put_long_cases_last(case_suite *suite);
/* So many plain sums, and a second series of as many in the other flavours. */
void suite_add_random(case_suite *suite, int64_t count);
void suite_free(case_suite *suite);

/* The name of a sweep or a random case, when it runs under that reduction. */
case_name suite_name(const case_suite *suite, const suite_case *made, segsum_reduction reduction);

/* Those of the case's choices that --filter and --dtype let through. */
flavour_set suite_select(const case_suite *suite, const suite_case *made);

/* Of its inputs and output; for a sweep whose flavour is not chosen yet, the most. */
size_t suite_case_bytes(const suite_case *sized);

/* Whether this chosen case obliges the run to try its kernel, reduction and dtype. */
bool suite_answers_for(const case_suite *suite, const suite_case *chosen, bool is_unclaimed);

/* Takes a case whose flavour has been chosen. */
bool suite_build(const case_suite *suite, suite_case *chosen, sum_problem *built, char *message);

#endif
