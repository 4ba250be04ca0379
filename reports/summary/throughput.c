/* The heat map and the charts: of measured times, and apart from them, of modelled ones. */
#include "reports/summary/sections.h"

#include "reports/summary/figures.h"

#include <math.h>

static cell heat_cell(document *page, const entry *timed) {
    const result_row *row = timed->row;
    cell result = {SAY(page, "%s GB/s", show_rate(page->memory, row->rate)),
                   .tooltip = describe_timing(page->memory, timed)};
    if (!isfinite(row->fraction_of_limit))
        return result;
    const char *scatter = show_percent(page->memory, row->fraction_of_scatter_limit);
    result.detail = *scatter ? SAY(page, "%s, %s of scatter", result.text, scatter) : result.text;
    result.text = show_percent(page->memory, row->fraction_of_limit);
    if (is_suspect(row)) {
        result.text = SAY(page, "%s?", result.text);
        result.mood = TONE_DOUBTFUL;
    } else {
        result.heat = heat_of(row->fraction_of_limit);
    }
    return result;
}

static void add_heat_row(document *page, table *grid, const timings *times, const workload *load,
                         double size) {
    table_add(grid, workload_cell(page, load->entries->row, size));
    for (size_t i = 0; i < times->subject_count; i++) {
        const subject *by = times->subjects[i];
        const entry *timed = workload_find(load, by, size);
        table_add(grid, timed ? heat_cell(page, timed) : untimed_cell(load, by, size));
    }
}

static void add_heat_map(document *page, const comparison *compared) {
    const timings *times = compared->times;
    ADD_BLOCK(page, BLOCK_FIGURE, draw_heat_key(page->memory));
    table *grid = add_workload_table(page, "matrix heat", times);
    bool has_more = false;
    for (size_t i = 0; i < times->workload_count; i++) {
        const workload *load = &times->workloads[i];
        add_heat_row(page, grid, times, load, compared_size(load, compared->baseline));
        has_more |= load->size_count > 1;
    }
    if (page->is_brief || !has_more)
        return;
    ADD_BLOCK(page, BLOCK_FOLD, "At every size");
    grid = add_workload_table(page, "matrix heat", times);
    for (size_t i = 0; i < times->workload_count; i++)
        for (size_t at = 0; at < times->workloads[i].size_count; at++)
            add_heat_row(page, grid, times, &times->workloads[i],
                         times->workloads[i].sizes[at].size);
    ADD_BLOCK(page, BLOCK_FOLD_END);
}

static void add_measured(document *page, const summary *all) {
    const timings *times = &all->merged.measured;
    ADD_BLOCK(page, BLOCK_SECTION, "Fraction of the limit", .id = "limit");
    ADD_BLOCK(
        page, BLOCK_PARAGRAPH,
        "Throughput over the limit: that of a probe which only moves the same data, on as "
        "many threads. For a bag it reads the gathered rows. “Of scatter” is against a probe that "
        "also stores each row where its id says. A device with no probe shows GB/s alone.");
    add_heat_map(page, &all->measured);
    if (page->is_brief)
        return;
    ADD_BLOCK(page, BLOCK_SECTION, "Throughput by size", .id = "throughput");
    ADD_BLOCK(page, BLOCK_PARAGRAPH,
              "GB/s against elements, on the same logarithmic scales in every chart. Untick an "
              "implementation to hide it.");
    ADD_BLOCK(page, BLOCK_FIGURE, draw_charts(page->memory, times));
}

static void add_modelled(document *page, const summary *all) {
    add_side_by_side(page, &all->modelled);
    ADD_BLOCK(page, BLOCK_SECTION, "Modelled times", .id = "modelled");
    ADD_BLOCK(page, BLOCK_PARAGRAPH,
              "These come from a simulator’s cost model, not from hardware, and are never ranked "
              "with measured times. Percentages are of the model’s own limit.");
    add_heat_map(page, &all->modelled);
    if (page->is_brief)
        return;
    ADD_BLOCK(page, BLOCK_FOLD, "Modelled throughput by size");
    ADD_BLOCK(page, BLOCK_FIGURE, draw_charts(page->memory, &all->merged.modelled));
    ADD_BLOCK(page, BLOCK_FOLD_END);
}

static void add_untimed(document *page, const result_group *bench) {
    ADD_BLOCK(page, BLOCK_SECTION, "Not timed", .id = "untimed");
    for (size_t i = 0; i < bench->subject_count; i++) {
        const entry_filter filter = {bench->subjects[i]};
        const size_t failed = count_outcomes(bench, filter).failed;
        if (failed)
            add_failure_panel(page, bench, filter, failed);
    }
    add_skips(page, bench);
}

static void conclude(document *page, const summary *all, size_t timed) {
    const size_t failed = count_outcomes(&all->merged.of[KIND_BENCH], (entry_filter){0}).failed;
    const char *gap = why_incomplete(all, KIND_BENCH);
    const char *detail = pool_join(page->memory, gap, "; ", SAY(page, "%zu timed", timed));
    if (failed)
        document_add_headline(
            page, "Bench",
            (cell){SAY(page, "%zu failed", failed), detail, .link = "untimed", .mood = TONE_BAD});
    else if (*gap)
        document_add_headline(page, "Bench", (cell){"incomplete", detail, .mood = TONE_DOUBTFUL});
    else if (timed == 0)
        document_add_headline(page, "Bench", (cell){"nothing was timed", .mood = TONE_DOUBTFUL});
}

void add_throughput(document *page, const summary *all) {
    const result_group *bench = &all->merged.of[KIND_BENCH];
    if (!has_kind(all, KIND_BENCH))
        return;
    size_t timed = 0;
    for (size_t i = 0; i < bench->count; i++)
        timed += has_rate(bench->entries[i].row);
    conclude(page, all, timed);
    if (all->merged.measured.subject_count)
        add_measured(page, all);
    if (all->merged.modelled.subject_count)
        add_modelled(page, all);
    if (timed < bench->count)
        add_untimed(page, bench);
}
