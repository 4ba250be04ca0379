/* A table for each candidate and baseline, with their shards joined and the worst rows first. */
#include "reports/summary/sections.h"

#include "reports/summary/figures.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A comment on a pull request shows this many rows that did not pass, and folds the rest away. */
enum { BRIEF_ROWS = 10 };

static tone tone_of(outcome status) {
    return is_failure(status) ? TONE_BAD : status == OUTCOME_PASS ? TONE_GOOD : TONE_DOUBTFUL;
}

static const char *show_ratio(document *page, double ratio, const char *unknown) {
    return isfinite(ratio) ? SAY(page, "%.3f", ratio) : unknown;
}

static const char *remark_on(document *page, const result_row *row) {
    const char *text = row->is_improved ? "faster" : "";
    if (row->stalls)
        text = SAY(page, "stalls: %.2f× in total", row->total_ratio);
    if (row->slow_pairs > 0)
        text = SAY(page, "slow in %g pairs: %.2f× in total", row->slow_pairs, row->total_ratio);
    if (islessgreater(row->margin, row->file->margin))
        text = pool_join(page->memory, text, ", ", SAY(page, "margin %.3g%%", row->margin));
    return text;
}

static void add_gate_row(document *page, table *grid, const result_row *row, ratio_scale scale) {
    const bool is_timed = isfinite(row->ratio);
    scale.margin = 1 + row->margin / 100;
    const char *bounds = SAY(page, "%s–%s", show_ratio(page, row->ratio_low, "0"),
                             show_ratio(page, row->ratio_high, "∞"));
    table_add(grid, workload_cell(page, row, is_timed || row->size > 0 ? row->size : NAN));
    ADD_CELL(grid, outcome_names[row->status], remark_on(page, row), .mood = tone_of(row->status));
    ADD_CELL(grid, show_ratio(page, row->ratio, "–"), is_timed ? bounds : NULL);
    ADD_CELL(grid, NULL, .mood = tone_of(row->status),
             .figure = draw_interval(page->memory, row, scale));
    ADD_CELL(grid, show_seconds(page->memory, row->baseline_seconds));
    ADD_CELL(grid, show_seconds(page->memory, row->seconds));
    ADD_CELL(grid, row->pairs > 0 ? SAY(page, "%g", row->pairs) : NULL);
}

/* The total counts what a median passes over. Rows that passed keep the order of their names. */
static double slowdown_of(const result_row *row) {
    const double slowdown = fmax(row->ratio, row->total_ratio);
    return row->status == OUTCOME_PASS ? 0 : isnan(slowdown) ? INFINITY : slowdown;
}

static int compare_worst_first(const void *first, const void *second) {
    const entry *a = *(const entry *const *)first, *b = *(const entry *const *)second;
    const double slowdown_a = slowdown_of(a->row), slowdown_b = slowdown_of(b->row);
    if (a->row->status != b->row->status)
        return a->row->status > b->row->status ? -1 : 1;
    if (islessgreater(slowdown_a, slowdown_b))
        return slowdown_a > slowdown_b ? -1 : 1;
    return (a > b) - (a < b);
}

static const entry **sort_worst_first(document *page, const subject *by) {
    const entry **sorted = pool_array(page->memory, by->entry_count, sizeof(entry *));
    for (size_t i = 0; i < by->entry_count; i++)
        sorted[i] = &by->entries[i];
    qsort(sorted, by->entry_count, sizeof(entry *), compare_worst_first);
    return sorted;
}

static void add_gate_table(document *page, const subject *by, const entry **rows, size_t count) {
    const ratio_scale scale = fit_ratios(by);
    table *grid = document_add_table(page, "gate", 7, 2);
    table_add_distinct(grid, (const char *[]){"Workload", "Verdict", "Ratio", "", "Baseline",
                                              "Candidate", "Pairs"});
    grid->cells[3].figure = draw_ratio_axis(page->memory, scale);
    for (size_t i = 0; i < count; i++)
        add_gate_row(page, grid, rows[i]->row, scale);
}

static void add_folded_table(document *page, const subject *by, const entry **rows, size_t count,
                             const char *what) {
    if (count == 0)
        return;
    ADD_BLOCK(page, BLOCK_FOLD, SAY(page, "%zu %s", count, what));
    add_gate_table(page, by, rows, count);
    ADD_BLOCK(page, BLOCK_FOLD_END);
}

static const char *describe_sides(document *page, const result_file *file) {
    if (file->impl_count != 2)
        return "";
    const impl_facts *baseline = &file->impls[0], *candidate = &file->impls[1];
    const char *old = describe_code(page, baseline), *new = describe_code(page, candidate);
    const char *text =
        *old && *new ? SAY(page, "The candidate is %s, and the baseline %s.", new, old) : "";
    const bool is_same =
        *baseline->code_hash && same_text(baseline->code_hash, candidate->code_hash);
    return is_same ? SAY(page, "%s Both sides loaded the same code.", text) : text;
}

static const char *explain_gate(document *page, const result_row *row) {
    const result_file *file = row->file;
    const char *text =
        pool_join(page->memory, describe_sides(page, file), " ",
                  "The candidate’s time over the baseline’s, with its interval: above 1 is "
                  "slower.");
    if (file->margin >= 0)
        text = SAY(page, "%s The margin is %g%%.", text, file->margin);
    if (same_text(row->impl.clock, "modelled"))
        return SAY(page, "%s These times are modelled, not measured.", text);
    if (file->confidence > 0)
        text = SAY(page, "%s The verdict of a run holds with %g%% confidence.", text,
                   100 * file->confidence);
    return text;
}

static void add_gate(document *page, const result_group *gates, const subject *by) {
    const outcome_counts counts = count_outcomes(gates, (entry_filter){by});
    const size_t not_passed = counts.failed + counts.inconclusive;
    if (not_passed + counts.passed == 0)
        return;
    const entry **rows = sort_worst_first(page, by);
    const size_t shown = page->is_brief ? MIN(not_passed, BRIEF_ROWS) : not_passed + counts.passed;
    ADD_BLOCK(page, BLOCK_HEADING, by->title);
    ADD_BLOCK(page, BLOCK_PARAGRAPH, explain_gate(page, by->sample));
    add_gate_table(page, by, rows, shown);
    add_failures(page, gates, (entry_filter){by});
    if (page->is_brief) {
        add_folded_table(page, by, rows + shown, not_passed - shown, "more did not pass");
        add_folded_table(page, by, rows + not_passed, counts.passed, "passed");
    }
}

static cell conclude(document *page, const summary *all) {
    const result_set *results = all->merged.results;
    const result_group *gates = &all->merged.of[KIND_GATE];
    size_t counts[OUTCOME_COUNT] = {0}, improved_count = 0;
    outcome worst = OUTCOME_PASS;
    for (size_t i = 0; i < results->file_count; i++)
        worst = MAX(worst, results->files[i]->verdict);
    for (size_t i = 0; i < gates->count; i++) {
        counts[gates->entries[i].row->status]++;
        improved_count += gates->entries[i].row->is_improved;
        worst = MAX(worst, gates->entries[i].row->status);
    }
    const char *detail = "";
    for (int status = OUTCOME_ERROR; status >= OUTCOME_SKIP; status--)
        if (counts[status])
            detail = pool_join(page->memory, detail, ", ",
                               SAY(page, "%zu %s", counts[status], outcome_names[status]));
    if (improved_count > 0)
        detail = SAY(page, "%s; %zu faster", detail, improved_count);
    const char *gap = why_incomplete(all, KIND_GATE);
    detail = pool_join(page->memory, gap, "; ", detail);
    if (*gap && !is_failure(worst))
        return (cell){"incomplete", detail, .mood = TONE_DOUBTFUL};
    if (worst == OUTCOME_PASS && counts[OUTCOME_PASS] == 0)
        return (cell){"nothing ran", detail, .mood = TONE_DOUBTFUL};
    return (cell){outcome_names[worst], detail, .mood = tone_of(worst)};
}

void add_gates(document *page, const summary *all) {
    const result_group *gates = &all->merged.of[KIND_GATE];
    if (!has_kind(all, KIND_GATE))
        return;
    cell answer = conclude(page, all);
    answer.link = gates->count ? "gate" : NULL;
    document_add_headline(page, "Gate", answer);
    if (gates->count)
        ADD_BLOCK(page, BLOCK_SECTION, "Gate", .id = "gate");
    for (size_t i = 0; i < gates->subject_count; i++)
        add_gate(page, gates, gates->subjects[i]);
    add_skips(page, gates);
}
