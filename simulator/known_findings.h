/* How the findings that a policy lets pass (docs/reference/policy.md) reach a simulator, in
 * any process: an environment variable has a line for each, such as "race scatter.cu:114". */
#ifndef SEGSUM_SIMULATOR_KNOWN_FINDINGS_H
#define SEGSUM_SIMULATOR_KNOWN_FINDINGS_H

#define KNOWN_FINDINGS_VARIABLE "SEGSUM_KNOWN_FINDINGS"

/* A kernel can run on after each of these. */
typedef enum {
    FINDING_RACE,
    FINDING_STREAM_RACE,
    FINDING_EARLY_COPY,
    FINDING_UNDEFINED_VALUE,
    FINDING_KIND_COUNT,
} finding_kind;

static const char *const finding_kind_names[FINDING_KIND_COUNT] = {"race", "stream_race",
                                                                   "early_copy", "undefined_value"};

#endif
