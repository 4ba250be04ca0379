#include "cli/benchmark_flags.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/option_values.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef bool flag_parser(const char *text, benchmark_flags *flags, char *message);

static bool is_true(const char *text) {
    static const char *const falsehoods[] = {"0", "f", "n", "false", "no", "off"};
    for (size_t i = 0; i < COUNT_OF(falsehoods); i++)
        if (strcasecmp(text, falsehoods[i]) == 0)
            return false;
    return true;
}

static bool is_one_of(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strcmp(text, *words) == 0)
            return true;
    return false;
}

/* Versions of the library disagree on the suffix; every form is taken here. */
static bool parse_min_time(const char *text, benchmark_flags *flags, char *message) {
    char *suffix;
    const double number = strtod(text, &suffix);
    const bool is_count = strcmp(suffix, "x") == 0 && number == floor(number);
    if (!(number > 0 && number < 1e9) || !(is_count || !*suffix || strcmp(suffix, "s") == 0))
        return FAIL(message, "expected seconds, such as 0.5s, or iterations, such as 100x");
    flags->timing.iterations = is_count ? (int64_t)number : 0;
    flags->timing.min_seconds = is_count ? 0 : number;
    return true;
}

static bool parse_warm_up(const char *text, benchmark_flags *flags, char *message) {
    char *end;
    const double seconds = flags->timing.warm_up_seconds = strtod(text, &end);
    return (end > text && !*end && seconds >= 0 && seconds < 1e9) ||
           FAIL(message, "expected seconds");
}

static bool parse_repetitions(const char *text, benchmark_flags *flags, char *message) {
    return parse_count(text, &flags->timing.repetitions, message);
}

static bool parse_filter(const char *text, benchmark_flags *flags, char *message) {
    if (flags->filter.given)
        return FAIL(message, "it is given twice");
    flags->filter_excludes = *text == '-';
    return parse_pattern(strcmp(text, "all") == 0 ? "" : text + flags->filter_excludes,
                         &flags->filter, message);
}

static bool parse_context(const char *text, benchmark_flags *flags, char *message) {
    return parse_key_values(text, &flags->notes, message);
}

static bool parse_out(const char *text, benchmark_flags *flags, char *message) {
    return parse_text(text, &flags->out, message);
}

static bool parse_out_format(const char *text, benchmark_flags *flags, char *message) {
    (void)flags;
    return strcmp(text, "json") == 0 ||
           FAIL(message, "only json is written; `segsum report` turns it into CSV");
}

static bool parse_format(const char *text, benchmark_flags *flags, char *message) {
    flags->prints_json = strcmp(text, "json") == 0;
    return strcmp(text, "console") == 0 || parse_out_format(text, flags, message);
}

static bool parse_time_unit(const char *text, benchmark_flags *flags, char *message) {
    (void)flags;
    return is_one_of(text, (const char *[]){"ns", "us", "ms", "s", NULL}) ||
           FAIL(message, "expected ns, us, ms or s");
}

static bool refuse_counters(const char *text, benchmark_flags *flags, char *message) {
    (void)text, (void)flags;
    return FAIL(message, "it would count segsum and not the kernel: use --wrap 'perf stat'");
}

#define SETS(member) NULL, offsetof(benchmark_flags, member)

/* One with neither a parser nor a member to set changes nothing here. */
static const struct benchmark_flag {
    const char *name;
    flag_parser *parse;
    size_t switch_offset;
    const char *variable; /* of the environment, for its default */
} table[] = {
    {"min_time", parse_min_time},
    {"min_warmup_time", parse_warm_up, .variable = "BENCHMARK_MIN_WARMUP_TIME"},
    {"repetitions", parse_repetitions, .variable = "BENCHMARK_REPETITIONS"},
    {"filter", parse_filter},
    {"context", parse_context},
    {"out", parse_out},
    {"out_format", parse_out_format},
    {"format", parse_format},
    {"time_unit", parse_time_unit},
    {"perf_counters", refuse_counters},
    {"list_tests", SETS(lists_only)},
    {"dry_run", SETS(is_dry_run)},
    {"report_aggregates_only", SETS(writes_aggregates_only), "BENCHMARK_REPORT_AGGREGATES_ONLY"},
    {"display_aggregates_only"},
    {"enable_random_interleaving"},
    {"color"},
    {"counters_tabular"},
};

static bool apply(const struct benchmark_flag *flag, const char *text, benchmark_flags *flags,
                  char *message) {
    if (flag->switch_offset)
        *(bool *)((char *)flags + flag->switch_offset) = is_true(text);
    return !flag->parse || flag->parse(text, flags, message);
}

static bool parse_word(const char *word, benchmark_flags *flags, char *message) {
    const char *name = word + strlen("--benchmark_"), *value = name + strcspn(name, "=");
    const size_t length = (size_t)(value - name);
    for (const struct benchmark_flag *flag = table; flag < table + COUNT_OF(table); flag++)
        if (strlen(flag->name) == length && strncmp(flag->name, name, length) == 0)
            return apply(flag, *value ? value + 1 : "", flags, message) ||
                   fail_in(message, "%s", word);
    return FAIL(message, "Google Benchmark does not take '%s'", word);
}

bool benchmark_flags_parse(text_list words, benchmark_flags *flags, char *message) {
    for (const struct benchmark_flag *flag = table; flag < table + COUNT_OF(table); flag++) {
        const char *text = flag->variable ? getenv(flag->variable) : NULL;
        if (text && *text && !apply(flag, text, flags, message))
            return fail_in(message, "%s=%s", flag->variable, text);
    }
    for (size_t i = 0; i < words.count; i++)
        if (!parse_word(words.items[i], flags, message))
            return false;
    if (flags->is_dry_run)
        flags->timing = (measure_settings){flags->timing.cold, .iterations = 1};
    return true;
}

void benchmark_flags_free(benchmark_flags *flags) {
    if (flags->filter.given)
        regfree(&flags->filter.compiled);
    free(flags->notes.items);
}

bool benchmark_flags_select(const benchmark_flags *flags, const char *run_name) {
    return !flags->filter.given ||
           pattern_matches(&flags->filter.compiled, run_name) != flags->filter_excludes;
}
