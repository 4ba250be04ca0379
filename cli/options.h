/* The command line. One table drives both the parser and --help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "harness/problem.h"
#include "reports/run_context.h"

#include <regex.h>

typedef enum {
    COMMAND_LIST = 1 << 0,
    COMMAND_CHECK = 1 << 1,
    COMMAND_RUN = 1 << 2,
    COMMAND_BENCH = 1 << 3,
    COMMAND_GATE = 1 << 4,
    COMMAND_REPORT = 1 << 5,
    COMMAND_SIMULATE = 1 << 6,
    COMMAND_PROFILE = 1 << 7,
} command_id;

typedef struct {
    const char **items;
    size_t count;
} text_list;

enum { MAX_SIZES = 64 };
typedef struct {
    int64_t items[MAX_SIZES]; /* ascending */
    size_t count;
} size_list;

typedef struct {
    bool given;
    uint64_t value;
} optional_seed;

typedef struct {
    bool given;
    double percent;
} optional_margin;

typedef struct {
    bool given;
    const char *text;
    regex_t compiled;
} optional_pattern;

/* Zero wherever an option was not given. */
typedef struct {
    const char *program; /* as it was typed */
    text_list operands;

    text_list impls, impl_options;
    int32_t device, threads;
    const char *wrap;
    double timeout;
    bool simulate, help;

    bool profile;
    const char *gpu;

    text_list cases;
    optional_pattern filter;
    segsum_dtype dtypes;
    shard part;
    int64_t max_memory;

    const char *json, *junit, *label, *revision;

    const char *policy, *baseline_policy;

    int32_t random, repeat, jobs;
    optional_seed seed;
    bool large, strict, coverage, no_sweeps, fail_fast, keep_going;
    const char *save_failures;

    const char *values, *row_splits, *row_lengths, *segment_ids, *gather, *weights, *out,
        *save_case;
    attributes attrs;

    const char *html, *markdown, *csv;
    bool history;

    bool cold;
    size_list sizes;
    text_list gpus, benchmark_flags;

    const char *baseline, *candidate, *inconclusive, *shared_code;
    text_list side_environments[2]; /* the baseline's, then the candidate's */
    const char *side_folders[2], *side_revisions[2];
    optional_margin margin;
    double budget;
} command_options;

/* `arguments` follow the command's name, and end in NULL. It reads on past a mistake, so that the
 * outputs are known, and reports the first. Free the options even then. */
bool options_parse(command_id command, char **arguments, command_options *parsed, char *message);
void options_free(command_options *options);

void options_print_help(command_id command);

#endif
