/* Measured times of every machine and implementation, against one baseline. */
#include "reports/summary/sections.h"

#include "reports/summary/figures.h"

#include <math.h>

enum { MOST_NAMED_LEADERS = 5 };

static const tone rank_tones[RANK_COUNT] = {TONE_DOUBTFUL, TONE_QUIET, TONE_GOOD, TONE_PLAIN};

static cell speed_up_cell(document *page, estimate time) {
    if (!isfinite(1 / time.middle))
        return (cell){"–", .mood = TONE_QUIET};
    const char *factor = SAY(page, "%s×", show_figure(page->memory, 1 / time.middle));
    const rank result = rank_of(time);
    if (result == NO_VERDICT)
        return (cell){factor, "no verdict"};
    const char *bounds = SAY(page, "%s–%s", show_figure(page->memory, 1 / time.high),
                             show_figure(page->memory, 1 / time.low));
    return result == TIE ? (cell){"tie", SAY(page, "%s (%s)", factor, bounds)}
                         : (cell){factor, bounds, .mood = rank_tones[result]};
}

static const char *count_ranks(document *page, const standing *own) {
    const size_t *ranks = own->ranks;
    if (ranks[NO_VERDICT] == own->shared)
        return NULL;
    const char *text =
        SAY(page, "%zu faster, %zu tied, %zu slower", ranks[FASTER], ranks[TIE], ranks[SLOWER]);
    return ranks[NO_VERDICT] ? SAY(page, "%s, %zu with no verdict", text, ranks[NO_VERDICT]) : text;
}

static void add_standing(document *page, table *grid, const summary *all, const standing *own,
                         double top_rate) {
    const bool is_baseline = own->by == all->compared.baseline;
    cell name = timed_subject_cell(page, own->by);
    const result_row *row = own->by->sample;
    if (!same_text(row->impl.device, row->file->machine))
        name.detail = pool_join(page->memory, name.detail, ": ", row->impl.device);
    table_add(grid, name);
    ADD_CELL(grid, own->shared ? show_rate(page->memory, own->own.rate) : "–",
             own->shared && own->shared < all->compared.workload_count
                 ? SAY(page, "baseline %s", show_rate(page->memory, own->baseline.rate))
                 : NULL);
    ADD_CELL(grid, NULL, .figure = draw_bar(page->memory, own->by, own->own, top_rate));
    if (is_baseline) {
        ADD_CELL(grid, "baseline", .mood = TONE_QUIET);
        ADD_CELL(grid, "baseline", .mood = TONE_QUIET);
    } else {
        table_add(grid, speed_up_cell(page, own->time));
        table_add(grid, speed_up_cell(page, own->time_with_transfers));
    }
    ADD_CELL(grid, SAY(page, "%zu", own->shared), is_baseline ? NULL : count_ranks(page, own));
}

static void add_standings(document *page, const summary *all) {
    const size_t count = all->merged.measured.subject_count;
    double top_rate = 0;
    for (size_t i = 0; i < count; i++)
        top_rate = fmax(top_rate, all->compared.standings[i].own.high);
    table *grid = document_add_table(page, "standings", 6, 1);
    table_add_distinct(grid, (const char *[]){"Implementation", "GB/s", "", "Speed-up",
                                              "With transfers", "Shared workloads"});
    grid->cells[2].figure = ""; /* so that it is hidden with the bars, on a phone */
    for (size_t i = 0; i < count; i++)
        add_standing(page, grid, all, &all->compared.standings[i], top_rate);
}

static cell rate_cell(document *page, const entry *own, const entry *baseline) {
    cell result = {show_rate(page->memory, own->row->rate),
                   .tooltip = describe_timing(page->memory, own)};
    if (baseline && own != baseline) {
        const cell speed_up = speed_up_cell(page, time_against(own, baseline));
        result.detail =
            pool_join(page->memory, speed_up.text, ", ", speed_up.detail ? speed_up.detail : "");
        result.mood = speed_up.mood;
    }
    return result;
}

static void add_each_workload(document *page, const summary *all) {
    const timings *times = &all->merged.measured;
    ADD_BLOCK(page, BLOCK_FOLD, "GB/s and speed-up on each workload");
    table *grid = add_workload_table(page, "rates", times);
    for (size_t w = 0; w < times->workload_count; w++) {
        const workload *load = &times->workloads[w];
        const double size = compared_size(load, all->compared.baseline);
        const entry *baseline = workload_find(load, all->compared.baseline, size);
        table_add(grid, workload_cell(page, load->entries->row, size));
        for (size_t i = 0; i < times->subject_count; i++) {
            const subject *by = times->subjects[i];
            const entry *own = workload_find(load, by, size);
            table_add(grid, own ? rate_cell(page, own, baseline) : untimed_cell(load, by, size));
        }
    }
    ADD_BLOCK(page, BLOCK_FOLD_END);
}

/* Such as "64M" or "1M to 64M". */
static const char *describe_sizes(document *page, const summary *all) {
    const timings *times = &all->merged.measured;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < times->workload_count; i++) {
        if (!workload_largest(&times->workloads[i], all->compared.baseline))
            continue;
        const double size = compared_size(&times->workloads[i], all->compared.baseline);
        least = fmin(least, size), most = fmax(most, size);
    }
    const char *from = show_size(page->memory, least), *to = show_size(page->memory, most);
    return same_text(from, to) ? to : SAY(page, "%s to %s", from, to);
}

/* A lead on a few workloads is no lead: it is among those that ran all of the baseline's. */
static void add_leader(document *page, const summary *all) {
    const standing *standings = all->compared.standings, *leader = NULL;
    const size_t count = all->merged.measured.subject_count, most = all->compared.workload_count;
    const char *names = "";
    size_t tied_count = 0;
    bool is_proved = count > 1;
    for (const standing *own = standings; own < standings + count; own++) {
        if (own->shared < most)
            continue;
        const rank result = leader ? rank_of(stand_against(&all->merged.measured, own->by,
                                                           leader->by, all->compared.baseline)
                                                 .time)
                                   : TIE;
        is_proved &= result != NO_VERDICT;
        if (result == TIE && tied_count++ < MOST_NAMED_LEADERS)
            names = pool_join(page->memory, names, ", tied with ", own->by->title);
        leader = leader ? leader : own;
    }
    if (tied_count > MOST_NAMED_LEADERS)
        names = SAY(page, "%s and %zu more", names, tied_count - MOST_NAMED_LEADERS);
    if (leader)
        document_add_headline(
            page,
            is_proved   ? "Fastest"
            : count > 1 ? "Highest figure"
                        : "Throughput",
            (cell){SAY(page, "%s GB/s", show_rate(page->memory, leader->own.rate)),
                   SAY(page, "%s, over %s at %s", names, show_count(page->memory, most, "workload"),
                       describe_sizes(page, all)),
                   .link = count > 1 ? "side-by-side" : "limit"});
}

void add_side_by_side(document *page, const summary *all) {
    add_leader(page, all);
    if (all->merged.measured.subject_count < 2)
        return;
    ADD_BLOCK(page, BLOCK_SECTION, "Side by side", .id = "side-by-side");
    ADD_BLOCK(page, BLOCK_PARAGRAPH,
              SAY(page,
                  "Geometric means over the workloads that each shares with the baseline, %s, at "
                  "%s elements. It is a tie unless the interval is clear of 1: within a run that "
                  "comes from "
                  "the rounds that both took, and across runs from the spread of their rounds and "
                  "the drift of their limits. Results with no rounds get no verdict. Transfers add "
                  "one upload and "
                  "one download to each call on a device with memory of its own.",
                  all->compared.baseline->title, describe_sizes(page, all)));
    add_standings(page, all);
    add_each_workload(page, all);
}
