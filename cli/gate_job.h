/* A gate under way. cli/gate.c runs it, and cli/gate_outcome.c says what came of it. */
#ifndef CLI_GATE_JOB_H
#define CLI_GATE_JOB_H

#include "bench/gate/choice.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "conformance/checker.h"

#include <string.h>

typedef struct {
    session current;
    gate_choice choice;
    size_t first_timed; /* the row of its first workload */
    case_set corpus;
    case_suite suite;
    check_results tests; /* of conformance */
    gate_results results;
    enum { CHECKING, TIMING, REPORTING } stage;
} gate_job;

static inline bool inconclusive_is(const command_options *options, const char *outcome) {
    return options->inconclusive && strcmp(options->inconclusive, outcome) == 0;
}

static inline const check_row *first_failure(const check_results *tests) {
    for (size_t i = 0; i < tests->count; i++)
        if (verdict_is_failure(tests->rows[i].status))
            return &tests->rows[i];
    return NULL;
}

/* Prints and writes the results. */
exit_status gate_conclude(gate_job *job, char *message);
/* A rescue, of a gate_job. */
void gate_save_finished(void *work, const char *reason);

#endif
