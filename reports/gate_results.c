#include "reports/gate_results.h"

#include "base/list.h"
#include "base/text.h"
#include "reports/folded_skips.h"
#include "reports/time_ratio.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

const char *gate_verdict_name(gate_verdict value) {
    static const char *const names[] = {"skipped", "pass", "inconclusive", "regression", "error"};
    return names[value];
}

gate_row *gate_open_row(gate_results *results, workload_record workload) {
    gate_row *row = &LIST_APPEND(results->rows, results->count);
    *row = (gate_row){workload,       {GATE_INCONCLUSIVE, false, NAN, NAN, NAN, NAN}, 0, NAN, NAN,
                      results->margin};
    return row;
}

gate_row *gate_add_error(gate_results *results, const char *name, const char *dtype,
                         char *message) {
    gate_row *row = gate_open_row(results, (workload_record){name, dtype});
    row->decision.verdict = GATE_ERROR;
    row->message = message;
    return row;
}

static bool is_improved(const gate_row *row) {
    const gate_decision *found = &row->decision;
    return found->verdict == GATE_PASS &&
           rank_of((estimate){found->ratio, found->low, found->high}) == FASTER;
}

gate_verdict gate_results_verdict(const gate_results *results) {
    gate_verdict worst = results->context->incomplete ? GATE_INCONCLUSIVE
                         : results->is_idle_shard     ? GATE_PASS
                                                      : GATE_SKIPPED;
    for (size_t i = 0; i < results->count; i++)
        worst = MAX(worst, results->rows[i].decision.verdict);
    return worst;
}

size_t gate_drop_undecided(gate_results *results) {
    const gate_row *end = results->rows + results->count;
    results->count = 0;
    for (gate_row *row = results->rows; row < end; row++)
        if (row->decision.verdict == GATE_INCONCLUSIVE && !has_lost_baseline(row))
            free(row->allowance);
        else
            results->rows[results->count++] = *row;
    return (size_t)(end - results->rows) - results->count;
}

void gate_results_free(gate_results *results) {
    for (size_t i = 0; i < results->count; i++) {
        free(results->rows[i].message);
        free(results->rows[i].allowance);
        free(results->rows[i].growth);
    }
    free(results->rows);
    results->rows = NULL;
    results->count = 0;
}

/* For the keys that every row has. */
static void add_number_or_null(cJSON *object, const char *key, double number) {
    if (isfinite(number))
        json_add_number(object, key, number);
    else
        must(cJSON_AddNullToObject(object, key));
}

static void add_details(cJSON *object, const gate_row *row) {
    json_add_number(object, "total_ratio", row->decision.total_ratio);
    if (row->decision.stalls)
        must(cJSON_AddTrueToObject(object, "stalls"));
    if (row->decision.slow_pair_count)
        json_add_number(object, "slow_pairs", (double)row->decision.slow_pair_count);
    if (is_improved(row))
        must(cJSON_AddTrueToObject(object, "improved"));
    if (row->allowance)
        json_add_number(object, "margin", row->margin);
    json_add_text(object, "allowance", row->allowance);
    json_add_text(object, "growth", row->growth ? row->growth + 1 : NULL);
    json_add_text(object, "warning", row->doubts ? describe_doubts(row->doubts).text : NULL);
}

/* All but its verdict and its figures, with a newline before each line. */
static void describe_remarks(const gate_row *row, char *text) {
    if (row->message)
        message_append(text, "\n%s", row->message);
    else if (row->decision.slow_pair_count)
        message_append(text,
                       "\nfar slower in %zu of its %zu processes: together they take %.2f times "
                       "the baseline's time",
                       row->decision.slow_pair_count, row->pair_count, row->decision.total_ratio);
    else if (row->decision.stalls)
        message_append(
            text, "\nsome calls stall: all of them together take %.2f times the baseline's time",
            row->decision.total_ratio);
    if (row->growth)
        message_append(text, "%s", row->growth);
    if (row->allowance)
        message_append(text, "\n%s", row->allowance);
    if (row->doubts)
        message_append(text, "\n%s", describe_doubts(row->doubts).text);
}

void gate_write_json(FILE *stream, const void *content) {
    const gate_results *results = content;
    cJSON *root = must(cJSON_CreateObject());
    json_add_context(root, "gate", results->context);
    json_add_text(root, "verdict", gate_verdict_name(gate_results_verdict(results)));
    json_add_text(root, "baseline", results->baseline->name);
    json_add_text(root, "candidate", results->candidate->name);
    json_add_number(root, "margin", results->margin);
    json_add_number(root, "confidence", results->confidence);
    cJSON *compared = must(cJSON_AddArrayToObject(root, "results"));
    cJSON *skipped = must(cJSON_AddArrayToObject(root, "skipped"));
    for (const gate_row *row = results->rows; row < results->rows + results->count; row++) {
        const bool is_skipped = row->decision.verdict == GATE_SKIPPED;
        cJSON *object = json_append_object(is_skipped ? skipped : compared);
        json_add_workload(object, &row->workload, results->candidate);
        json_add_text(object, "message", row->message);
        if (is_skipped)
            continue;
        json_add_text(object, "verdict", gate_verdict_name(row->decision.verdict));
        const bool is_error = row->decision.verdict == GATE_ERROR;
        add_number_or_null(object, "ratio", is_error ? NAN : row->decision.ratio);
        add_number_or_null(object, "low", is_error ? NAN : row->decision.low);
        add_number_or_null(object, "high", is_error ? NAN : row->decision.high);
        if (is_error)
            continue;
        json_add_number(object, "pairs", (double)row->pair_count);
        json_add_number(object, "baseline_seconds", row->baseline_seconds);
        json_add_number(object, "candidate_seconds", row->candidate_seconds);
        add_details(object, row);
    }
    json_write_and_delete(stream, root);
}

static char *describe_row(const gate_results *results, const gate_row *row) {
    const gate_decision *found = &row->decision;
    char remarks[MESSAGE_SIZE] = "";
    describe_remarks(row, remarks);
    if (row->message)
        return must(strdup(remarks + 1));
    if (row->pair_count == 0)
        return format_text("inconclusive: no pair was timed%s", remarks);
    if (!isfinite(found->high))
        return format_text("%s: %.3f times the baseline's %s time, in %zu pairs, which are too few "
                           "for an interval%s",
                           gate_verdict_name(found->verdict), found->ratio,
                           results->candidate->clock, row->pair_count, remarks);
    return format_text(
        "%s: %.3f times the baseline's %s time (%.3f to %.3f), with a margin of %g%%%s",
        gate_verdict_name(found->verdict), found->ratio, results->candidate->clock, found->low,
        found->high, row->margin, remarks);
}

void gate_announce(FILE *stream, const gate_results *results, const gate_row *row) {
    char *text = describe_row(results, row);
    print_workload_briefly(stream, &row->workload);
    fputs(row->message ? ": regression: " : ": ", stream);
    write_indented(stream, text, 6);
    fputc('\n', stream);
    free(text);
}

void gate_add_tests(const gate_results *results, verdict inconclusive, check_results *tests) {
    static const implementation_record suite = {.name = "gate"};
    const verdict statuses[] = {VERDICT_SKIP, VERDICT_PASS, inconclusive, VERDICT_FAIL,
                                VERDICT_FAIL};
    for (const gate_row *row = results->rows; row < results->rows + results->count; row++) {
        const check_row test = {
            .impl = &suite,
            .case_name = must(strdup(row->workload.name)),
            .dtype = row->workload.dtype,
            .size = row->workload.size,
            .is_sized = row->workload.tags != NULL,
            .has_remarks = row->allowance || row->doubts || is_improved(row),
            .status = has_lost_baseline(row) ? VERDICT_FAIL : statuses[row->decision.verdict],
            .message = describe_row(results, row),
        };
        check_results_add(tests, test);
    }
}

static void print_row(FILE *stream, const gate_row *row) {
    static const colour colours[] = {COLOUR_YELLOW, COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED,
                                     COLOUR_RED};
    const gate_decision *found = &row->decision;
    print_workload(stream, &row->workload);
    set_colour(stream, colours[found->verdict]);
    fprintf(stream, "%-*s", row->message ? 0 : 12,
            is_improved(row) ? "pass, faster" : gate_verdict_name(found->verdict));
    set_colour(stream, COLOUR_OFF);
    if (!row->message && row->pair_count == 0)
        fputs(" no pair was timed", stream);
    else if (!row->message && isfinite(found->high))
        fprintf(stream, " %6.3f %6.3f to %5.3f %5zu %9s", found->ratio, found->low, found->high,
                row->pair_count, format_seconds(row->baseline_seconds).text);
    else if (!row->message)
        fprintf(stream, " %6.3f %15s %5zu %9s", found->ratio, "too few pairs", row->pair_count,
                format_seconds(row->baseline_seconds).text);
    char remarks[MESSAGE_SIZE] = "";
    describe_remarks(row, remarks);
    write_indented(stream, remarks, 6);
    fputc('\n', stream);
}

void gate_print_table(FILE *stream, const gate_results *results) {
    print_workload_headings(stream);
    fprintf(stream, "%-12s %6s %15s %5s %9s\n", "verdict", "ratio", "interval", "pairs",
            "baseline");
    folded_skips skips = {0};
    size_t improved_count = 0;
    for (const gate_row *row = results->rows; row < results->rows + results->count; row++) {
        if (row->decision.verdict != GATE_SKIPPED)
            print_row(stream, row);
        else
            skips_add(&skips, &row->workload,
                      row->is_new_claim ? "only the candidate claims it" : row->message);
        improved_count += is_improved(row);
    }
    fputc('\n', stream);
    skips_print_and_free(stream, &skips, results->count, "workloads");
    fprintf(stream, "%s: ratios of %s time, candidate over baseline, against a margin of %g%%\n",
            results->context->incomplete ? "INCOMPLETE"
                                         : gate_verdict_name(gate_results_verdict(results)),
            results->candidate->clock, results->margin);
    if (results->is_idle_shard)
        fputs("this shard has nothing to time; other shards do\n", stream);
    if (improved_count > 0)
        fprintf(stream, "%zu of %zu workloads are faster\n", improved_count, results->count);
}
