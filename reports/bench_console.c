#include "reports/bench_results.h"

#include "base/text.h"
#include "reports/disturbance.h"
#include "reports/folded_skips.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { IMPL_WIDTH = 13, DETAIL_INDENT = 6 };

static void print_detail(FILE *stream, const char *text) {
    fprintf(stream, "\n%*s", DETAIL_INDENT, "");
    write_indented(stream, text, DETAIL_INDENT);
}

static void print_ratio(FILE *stream, const bench_row *row, const bench_row *baseline) {
    static const char *const words[RANK_COUNT] = {"slower", "tie", "faster", ""};
    if (row == baseline) {
        fputs("  baseline", stream);
        return;
    }
    const estimate ratio = bench_ratio(row, baseline);
    fprintf(stream, "  %#.3g", ratio.middle);
    if (rank_of(ratio) != NO_VERDICT)
        fprintf(stream, " (%#.3g to %#.3g) %s", ratio.low, ratio.high, words[rank_of(ratio)]);
}

/* NaN unless it has a measured time with an interval. */
static double measured_spread(const bench_row *row) {
    return row->status == VERDICT_PASS && strcmp(row->impl->clock, "measured") == 0
               ? spread_of(bench_seconds(row))
               : NAN;
}

static void print_disturbance(FILE *stream, const bench_results *results) {
    disturbance seen = {0};
    for (size_t i = 0; i < results->count; i++)
        disturbance_add(&seen, measured_spread(&results->rows[i]));
    if (!is_disturbed(seen))
        return;
    set_colour(stream, COLOUR_YELLOW);
    fputs("DISTURBED", stream);
    set_colour(stream, COLOUR_OFF);
    fprintf(stream,
            ": this run is too disturbed to compare; repeat it on an idle machine\n%*s%s\n\n",
            DETAIL_INDENT, "", describe_disturbance(seen).text);
}

static void print_counters(FILE *stream, const bench_row *row) {
    char resources[MESSAGE_SIZE] = "";
    describe_resources(row->counters, row->counter_count, resources);
    write_indented(stream, resources, DETAIL_INDENT);
    for (size_t i = 0, shown = 0; i < row->counter_count; i++) {
        if (*resources && !is_plain_counter(&row->counters[i]))
            continue;
        fprintf(stream, shown++ ? ", " : "\n%*s", DETAIL_INDENT, "");
        write_padded(stream, row->counters[i].name, 0);
        fprintf(stream, " %.4g", row->counters[i].value);
    }
}

static void print_figures(FILE *stream, const bench_row *row, const bench_row *baseline) {
    const double seconds = bench_seconds(row).middle, width = measured_spread(row);
    const bool is_modelled = strcmp(row->impl->clock, "modelled") == 0;
    char spread[16] = "-", fraction[16] = "-";
    if (!isnan(width))
        snprintf(spread, sizeof spread, "%.0f%%%s", 100 * width, is_too_wide(width) ? "?" : "");
    if (!isnan(row->fraction_of_limit))
        snprintf(fraction, sizeof fraction, "%.2f", row->fraction_of_limit);
    fprintf(stream, " %9s %6s %8.2f %8.2f %8s", format_seconds(seconds).text, spread,
            (double)row->bytes / seconds * 1e-9, (double)row->workload.size / seconds * 1e-9,
            fraction);
    if (baseline)
        print_ratio(stream, row, baseline);
    if (!isnan(row->fraction_of_scatter_limit))
        fprintf(stream, "  %.2f of the scatter limit", row->fraction_of_scatter_limit);
    const double error = stated_error(row->impl->configuration, "median");
    if (is_modelled && !isnan(error))
        fprintf(stream, "  modelled, median error %g%%", error);
    else if (is_modelled)
        fputs("  modelled", stream);
    else if (!isnan(row->upload_seconds))
        fprintf(stream, "  + %s of transfers",
                format_seconds(row->upload_seconds + row->download_seconds).text);
    print_counters(stream, row);
    if (row->costs)
        print_detail(stream, row->costs);
    if (row->doubts)
        print_detail(stream, describe_doubts(row->doubts).text);
}

static void print_row(FILE *stream, const bench_row *row, const bench_row *baseline) {
    print_workload(stream, &row->workload);
    write_padded(stream, row->impl->name, IMPL_WIDTH);
    if (row->status == VERDICT_PASS) {
        print_figures(stream, row, baseline);
    } else {
        set_colour(stream, COLOUR_RED);
        fprintf(stream, " %9s", verdict_label(row->status));
        set_colour(stream, COLOUR_OFF);
        print_detail(stream, row->message);
    }
    fputc('\n', stream);
}

static void print_skips(FILE *stream, const bench_results *results) {
    folded_skips skips = {0};
    size_t whole_count = 0;
    for (const bench_row *row = results->rows; row < results->rows + results->count; row++) {
        whole_count += !row->is_left_out;
        if (row->is_left_out || row->status != VERDICT_SKIP)
            continue;
        char *reason = format_text("%s: %s", row->impl->name, row->message);
        skips_add(&skips, &row->workload, reason);
        free(reason);
    }
    skips_print_and_free(stream, &skips, whole_count, "results");
}

void bench_print_table(FILE *stream, const bench_results *results) {
    const bench_row *first = results->rows, *end = first + results->count;
    bool compares = false;
    for (const bench_row *row = first; row < end; row++)
        compares |= bench_baseline(results, row) && bench_baseline(results, row) != row;
    print_disturbance(stream, results);
    print_workload_headings(stream);
    fprintf(stream, "%-*s %9s %6s %8s %8s %8s%s\n", IMPL_WIDTH, "impl", "time", "spread", "GB/s",
            "Gelem/s", "of limit", compares ? "  time over the baseline's" : "");
    for (const bench_row *row = first; row < end; row++)
        if (row->status != VERDICT_SKIP)
            print_row(stream, row, compares ? bench_baseline(results, row) : NULL);
    print_skips(stream, results);
    if (results->context->incomplete)
        fputs("INCOMPLETE: these times come from the rounds that were finished\n", stream);
}
