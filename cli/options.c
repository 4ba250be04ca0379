#include "cli/options.h"

#include "base/list.h"
#include "cli/option_values.h"
#include "core/names.h"

#include <string.h>

enum {
    LIST = COMMAND_LIST,
    CHECK = COMMAND_CHECK,
    RUN = COMMAND_RUN,
    BENCH = COMMAND_BENCH,
    GATE = COMMAND_GATE,
    REPORT = COMMAND_REPORT,
    SIMULATE = COMMAND_SIMULATE,
    PROFILE = COMMAND_PROFILE,
    ON_CASES = CHECK | BENCH | GATE,
    WITH_WORKERS = LIST | RUN | ON_CASES,
};

typedef struct {
    unsigned commands;
    const char *name, *placeholder; /* a flag has no placeholder */
    value_parser *parse;
    size_t offset;
    const char *help;
} option;

#define AT(member) offsetof(command_options, member)

// clang-format off
static const option table[] = {
    {GATE, "--baseline", "IMPL", parse_text, AT(baseline), "the implementation to compare with"},
    {GATE, "--candidate", "IMPL", parse_text, AT(candidate), "the implementation on trial"},
    {GATE, "--margin", "PERCENT", parse_margin, AT(margin), "the slowdown that is let through (default 5, or a model's error)"},
    {GATE, "--budget", "SECONDS", parse_positive, AT(budget), "the most time to spend on timing (default 300, or 2 a workload)"},
    {GATE, "--keep-going", NULL, parse_flag, AT(keep_going), "decide every workload, even after a regression"},
    {GATE, "--inconclusive", "pass|fail", parse_text, AT(inconclusive), "exit 0 or 1, and not 3, if undecided"},
    {GATE, "--baseline-env", "NAME=VALUE", parse_key_values, AT(side_environments[0]), "for the baseline's workers only; repeatable"},
    {GATE, "--candidate-env", "NAME=VALUE", parse_key_values, AT(side_environments[1]), "for the candidate's workers only; repeatable"},
    {GATE, "--baseline-folder", "DIR", parse_folder, AT(side_folders[0]), "where the baseline's workers run (default: here)"},
    {GATE, "--candidate-folder", "DIR", parse_folder, AT(side_folders[1]), "where the candidate's workers run (default: here)"},
    {GATE, "--baseline-revision", "TEXT", parse_text, AT(side_revisions[0]), "names the baseline's code in the results"},
    {GATE, "--candidate-revision", "TEXT", parse_text, AT(side_revisions[1]), "names the candidate's code in the results"},
    {GATE, "--baseline-policy", "FILE", parse_text, AT(baseline_policy), "the baseline's own copy of the policy file"},
    {GATE, "--shared-code", "FILE", parse_text, AT(shared_code), "list the files of code that both sides loaded"},

    {RUN, "--values", "FILE", parse_text, AT(values), "a tensor, as .npy or JSON"},
    {RUN, "--row-splits", "FILE", parse_text, AT(row_splits), "where each segment starts, and the last one ends"},
    {RUN, "--row-lengths", "FILE", parse_text, AT(row_lengths), "each segment's length, in place of --row-splits"},
    {RUN, "--segment-ids", "FILE", parse_text, AT(segment_ids), "the segment of each row"},
    {RUN, "--gather", "FILE", parse_text, AT(gather), "for embedding_bag: the rows that the bags take"},
    {RUN, "--weights", "FILE", parse_text, AT(weights), "for its sum: a factor for each of those"},
    {RUN, "--reduction", "NAME", parse_reduction, AT(attrs.reduction), "sum (default), mean, max or min"},
    {RUN, "--empty", "NAME", parse_empty, AT(attrs.empty), "an empty segment gives: identity (default), finite, zero"},
    {RUN, "--num-segments", "N", parse_num_segments, AT(attrs), "how many segments the output has"},
    {RUN, "--dim", "AXES", parse_dims, AT(attrs), "the axes to reduce, such as 0,2 (default 0)"},
    {RUN, "--keep-dim", NULL, parse_flag, AT(attrs.keep_dim), "keep reduced axes, with length 1"},
    {RUN, "--reduce-all", NULL, parse_flag, AT(attrs.reduce_all), "reduce every axis"},
    {RUN, "--dtype", "T", parse_dtypes, AT(dtypes), "of JSON values (default: int64; float64 if like 2.0)"},
    {RUN, "--out", "FILE", parse_text, AT(out), "write .npy, or JSON to FILE.json, instead of printing"},
    {RUN, "--save-case", "FILE", parse_text, AT(save_case), "save the call as a case to check, time and gate"},
    {RUN, "--impl", "NAME|PATH", parse_texts, AT(impls), "the implementation (default openmp)"},

    {LIST | CHECK | BENCH, "--impl", "NAME|PATH", parse_texts, AT(impls), "an implementation; repeatable (default: all)"},
    {PROFILE, "--impl", "NAME|PATH", parse_texts, AT(impls), "the compiled plugin to run"},
    {WITH_WORKERS | PROFILE, "--impl-option", "K=V", parse_key_values, AT(impl_options), "an option for the plugin; repeatable"},
    {WITH_WORKERS, "--simulate", NULL, parse_flag, AT(simulate), "give Python plugins a simulated GPU"},
    {WITH_WORKERS | PROFILE, "--device", "N", parse_index, AT(device), "which of its devices (default 0)"},
    {WITH_WORKERS | PROFILE, "--threads", "N", parse_threads, AT(threads), "default: OMP_NUM_THREADS, or every CPU allowed"},

    {CHECK, "--cases", "FILE|DIR", parse_texts, AT(cases), "in place of the built-in cases; repeatable"},
    {BENCH | GATE | PROFILE, "--cases", "FILE|DIR", parse_texts, AT(cases), "in place of the built-in workloads; repeatable"},
    {CHECK, "--filter", "REGEX", parse_pattern, AT(filter), "only cases whose name matches"},
    {BENCH | GATE | PROFILE, "--filter", "REGEX", parse_pattern, AT(filter), "only workloads whose name matches"},
    {CHECK, "--dtype", "T", parse_dtypes, AT(dtypes), "only this dtype; repeatable"},
    {BENCH | PROFILE, "--dtype", "T", parse_dtypes, AT(dtypes), "repeatable (default: float32 where a workload has it)"},
    {GATE, "--dtype", "T", parse_dtypes, AT(dtypes), "repeatable (default: all that are claimed)"},
    {ON_CASES, "--shard", "K/N", parse_shard, AT(part), "only part K of N, counted from 1"},

    {CHECK, "--random", "N", parse_count, AT(random), "add N random sums, and N cases of other claims"},
    {CHECK, "--seed", "S", parse_seed, AT(seed), "of the random cases (default: a fresh one, printed)"},
    {CHECK, "--large", NULL, parse_flag, AT(large), "add the cases of several GiB, and more sweeps"},
    {CHECK | GATE, "--no-sweeps", NULL, parse_flag, AT(no_sweeps), "leave out the cases made by rule, for a quick look"},
    {CHECK, "--repeat", "N", parse_count, AT(repeat), "make each call N more times, for races and counters"},
    {CHECK | GATE, "--jobs", "N", parse_threads, AT(jobs), "cases to check at once (default: every CPU; 1 on a real GPU)"},
    {CHECK, "--fail-fast", NULL, parse_flag, AT(fail_fast), "stop at the first failure"},
    {CHECK, "--coverage", NULL, parse_flag, AT(coverage), "print what each implementation was tried on, and the tags"},
    {CHECK, "--policy", "FILE", parse_text, AT(policy), "let its known failures and findings through"},
    {BENCH, "--policy", "FILE", parse_text, AT(policy), "let its known findings through"},
    {GATE, "--policy", "FILE", parse_text, AT(policy), "known failures and findings, margins and accepted slowdowns"},
    {CHECK, "--strict", NULL, parse_flag, AT(strict), "fail on a skip, or a case that a claim's limits leave out"},
    {CHECK, "--save-failures", "DIR", parse_text, AT(save_failures), "shrink the first failures, and save them as cases"},

    {BENCH, "--sizes", "LIST", parse_sizes, AT(sizes), "in elements (default 1K,32K,1M,16M,64M)"},
    {GATE, "--sizes", "LIST", parse_sizes, AT(sizes), "in elements (default 4K,256K,16M)"},
    {PROFILE, "--sizes", "LIST", parse_sizes, AT(sizes), "in elements (default 1M)"},
    {BENCH, "--gpu", "NAME", parse_texts, AT(gpus), "model h100, h200 or a100; repeatable (default --impl: cuda-sim)"},
    {BENCH, "--cold", NULL, parse_flag, AT(cold), "empty the caches before each call"},

    {ON_CASES, "--json", "FILE", parse_text, AT(json), "write the results, for `segsum report`"},
    {BENCH, "--html", "FILE", parse_text, AT(html), "write the page that `segsum report` would make of them"},
    {CHECK | GATE, "--junit", "FILE", parse_text, AT(junit), "write JUnit XML"},
    {CHECK | BENCH, "--revision", "TEXT", parse_text, AT(revision), "names the code under test in the results"},
    {ON_CASES, "--label", "MACHINE", parse_text, AT(label), "this machine's name in reports (default: its CPU)"},

    {WITH_WORKERS, "--timeout", "SECONDS", parse_positive, AT(timeout), "for one call (default 30, more for large cases)"},
    {RUN | ON_CASES | PROFILE, "--max-memory", "BYTES", parse_size, AT(max_memory), "for all cases at once, such as 8G (default: half of what is allowed)"},
    {WITH_WORKERS, "--wrap", "COMMAND", parse_text, AT(wrap), "start workers under a debugger or a profiler"},

    {SIMULATE, "--gpu", "NAME", parse_text, AT(gpu), "h100 (default), h200 or a100"},
    {SIMULATE, "--policy", "FILE", parse_text, AT(policy), "let its known findings through"},
    {SIMULATE, "--profile", NULL, parse_flag, AT(profile), "end with each kernel's counters and costliest lines"},

    {REPORT, "--html", "FILE", parse_text, AT(html), "write one self-contained page"},
    {REPORT, "--markdown", "FILE", parse_text, AT(markdown), "write a summary for a pull request"},
    {REPORT, "--csv", "FILE", parse_text, AT(csv), "write every result, one a line"},
    {REPORT, "--history", NULL, parse_flag, AT(history), "chart bench or gate files over their revisions"},
    {REPORT, "--margin", "PERCENT", parse_margin, AT(margin), "the change that --history lets go unnamed (default 5)"},
    {REPORT, "--baseline", "MACHINE", parse_text, AT(baseline), "the label that other machines are compared with"},
};
// clang-format on

/* Names are matched whole: an abbreviation would stop working once a later option shared it. */
static const option *find_option(command_id command, const char *name, size_t length) {
    for (const option *known = table; known < table + COUNT_OF(table); known++)
        if ((known->commands & command) && strlen(known->name) == length &&
            strncmp(known->name, name, length) == 0)
            return known;
    return NULL;
}

static bool may_repeat(const option *known) {
    return known->parse == parse_texts || known->parse == parse_key_values ||
           known->parse == parse_dtypes || known->parse == parse_sizes ||
           known->parse == parse_flag;
}

/* Moves *cursor to the option's last word. */
static bool parse_option(command_id command, char ***cursor, bool *seen, command_options *parsed,
                         char *message) {
    const char *word = **cursor;
    const size_t length = strcspn(word, "=");
    const option *known = find_option(command, word, length);
    if (!known)
        return FAIL(message, "unknown option '%.*s'", (int)length, word);
    if (seen[known - table] && !may_repeat(known))
        return FAIL(message, "%s is given twice", known->name);
    seen[known - table] = true;

    const char *text = word[length] ? word + length + 1 : NULL;
    if (known->placeholder && !text) {
        text = (*cursor)[1];
        if (!text || find_option(command, text, strlen(text)))
            return FAIL(message, "%s needs a value: %s", known->name, known->placeholder);
        ++*cursor;
    }
    return known->parse(text, (char *)parsed + known->offset, message) ||
           fail_in(message, "%s '%s'", known->name, text);
}

bool options_parse(command_id command, char **arguments, command_options *parsed, char *message) {
    bool seen[COUNT_OF(table)] = {0}, only_operands = false, is_sound = true;
    char later_message[MESSAGE_SIZE];
    for (char **cursor = arguments; *cursor; cursor++) {
        const char *word = *cursor;
        only_operands |=
            command == COMMAND_SIMULATE && *word != '-'; /* the rest is the command's */
        if (only_operands || *word != '-')
            LIST_APPEND(parsed->operands.items, parsed->operands.count) = word;
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            parsed->help = true;
        else if ((command & (BENCH | PROFILE)) && strstr(word, "--benchmark_") == word)
            LIST_APPEND(parsed->benchmark_flags.items, parsed->benchmark_flags.count) = word;
        else
            is_sound &=
                parse_option(command, &cursor, seen, parsed, is_sound ? message : later_message);
    }
    return is_sound;
}

void options_free(command_options *options) {
    free(options->operands.items);
    free(options->impls.items);
    free(options->impl_options.items);
    free(options->cases.items);
    free(options->gpus.items);
    for (size_t side = 0; side < COUNT_OF(options->side_environments); side++)
        free(options->side_environments[side].items);
    free(options->benchmark_flags.items);
    if (options->filter.given)
        regfree(&options->filter.compiled);
}

void options_print_help(command_id command) {
    enum { WIDTH = 27 };
    for (const option *known = table; known < table + COUNT_OF(table); known++)
        if (known->commands & command)
            printf("  %s %-*s%s\n", known->name, WIDTH - (int)strlen(known->name),
                   known->placeholder ? known->placeholder : "", known->help);
    if (command & (BENCH | PROFILE))
        printf("  %-*s %s\n", WIDTH, "--benchmark_FLAG=VALUE",
               command == COMMAND_BENCH ? "as for Google Benchmark" : "given to Google Benchmark");
}
