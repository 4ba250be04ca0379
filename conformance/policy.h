/* The policy file: failures and slowdowns that a team knows of, and lets through
 * (docs/reference/policy.md). */
#ifndef CONFORMANCE_POLICY_H
#define CONFORMANCE_POLICY_H

#include "reports/gate_results.h"

#include <regex.h>

/* All zero, it lets nothing through. */
typedef struct {
    policy_record record;
    regex_t *patterns; /* one for each rule */
    cJSON *json;
    /* The known findings, as a simulator reads them; and with those of the baseline's own file,
     * whose lines may have moved since. NULL if there are none. */
    char *findings, *baseline_findings;
} team_policy;

/* A NULL path is no policy. Free the policy even if this fails. */
bool policy_read(team_policy *policy, const char *path, char *message);
void policy_free(team_policy *policy);

/* Notes how a case ended. For a known failure, puts the reason before the case's message, and
 * returns that reason; otherwise NULL. `impl` and `dtype` must outlive the policy's use. */
const char *policy_excuse(team_policy *policy, const char *impl, const char *case_name,
                          const char *dtype, verdict outcome, char *message);

/* Marks as spent each accepted slowdown that the baseline's own copy of the file has too, and
 * takes its known findings. */
bool policy_read_baseline(team_policy *policy, const char *path, char *message);

/* Gives a row that is yet to be timed the margin that the policy allows it. */
void policy_allow(team_policy *policy, const char *impl, gate_row *row);

#endif
