/* What a run made of its policy file (docs/reference/policy.md). */
#ifndef REPORTS_POLICY_RECORD_H
#define REPORTS_POLICY_RECORD_H

#include "base/json_write.h"
#include "reports/verdict.h"

/* In the order of the file's lists. */
typedef enum {
    RULE_KNOWN_FAILURE,
    RULE_MARGIN,
    RULE_ACCEPTED,
    RULE_KNOWN_FINDING,
    RULE_KIND_COUNT
} rule_kind;

typedef struct {
    const char *list, *amount; /* its keys in the file; what is known has no amount */
    const char *label;         /* on the console */
} rule_words;
extern const rule_words words_of_rule[RULE_KIND_COUNT];

/* A failure that was let through, or a workload that was allowed more time. Owns its case's name.
 * A known finding has one use for each implementation, with no case. */
typedef struct {
    const char *impl, *dtype;
    char *case_name;
    verdict status; /* of a failure */
    int64_t size;   /* of a workload */
} policy_use;

typedef struct {
    rule_kind kind;
    bool baseline_has_it;                 /* so it is spent, if it is an accepted slowdown */
    const char *pattern, *dtype, *reason; /* no dtype: any */
    const char *source, *finding;         /* of a known finding, which has no pattern */
    double amount;
    policy_use *uses;
    size_t use_count;
    size_t pass_count;       /* of the cases that a known failure names */
    bool names_untried_case; /* so --strict may need it */
} policy_rule;

typedef struct {
    const char *path; /* NULL: the run has no policy */
    policy_rule *rules;
    size_t count;
    /* So an entry that names none is of no use in any run. */
    bool ran_every_case, timed_every_workload;
    bool has_simulator; /* without which no finding can be met */
    bool ended_early;   /* so no entry can be called stale */
} policy_record;

bool policy_was_used_by(const policy_rule *entry, const char *impl);
/* `were_met` has a flag for each known finding. `impl` must outlive the policy's use. */
void policy_note_findings(policy_record *policy, const char *impl, const uint8_t *were_met);

/* Adds such as "race at scatter.cu:114: any tied row may win" to a message. */
void policy_describe_finding(const policy_rule *entry, char *line);

/* Each does nothing for a run without a policy. */
void json_add_policy(cJSON *object, const policy_record *policy);
/* Every use, and every entry that no longer applies. */
void policy_print(FILE *stream, const policy_record *policy);

#endif
