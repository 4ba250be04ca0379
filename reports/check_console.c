#include "reports/check_results.h"

#include "base/judged.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

enum { DETAIL_INDENT = 6, NAME_WIDTH = 15, CELL_WIDTH = 9, MAX_TAGS = 60 };

/* For skips, and again for what is left out. So a pass has a dozen lines at most. */
enum { MOST_REASON_LINES = 3 };

static colour colour_of(tally counts) {
    return counts.failed ? COLOUR_RED : counts.of[VERDICT_SKIP] ? COLOUR_YELLOW : COLOUR_GREEN;
}

static void print_coloured(FILE *stream, colour shade, const char *text, int width) {
    set_colour(stream, shade);
    fprintf(stream, "%*s", width, text);
    set_colour(stream, COLOUR_OFF);
}

void check_print_detail(FILE *stream, const char *text) {
    fprintf(stream, "%*s", DETAIL_INDENT, "");
    write_indented(stream, text, DETAIL_INDENT);
    fputc('\n', stream);
}

void check_print_failure(FILE *stream, const check_row *row) {
    print_coloured(stream, COLOUR_RED, verdict_label(row->status), 0);
    const char *const fields[] = {row->impl->name, row->case_name, row->dtype};
    for (size_t i = 0; i < 3 && *fields[i]; i++) {
        fputs("  ", stream);
        write_padded(stream, fields[i], 0);
    }
    fputc('\n', stream);
    check_print_detail(stream, row->message);
    if (row->rerun) {
        fprintf(stream, "%*srerun: ", DETAIL_INDENT, "");
        write_indented(stream, row->rerun, 0);
        fputc('\n', stream);
    }
}

void check_print_other_failures(FILE *stream, const check_results *results) {
    for (const check_row *row = results->rows; row < results->rows + results->count; row++)
        if (verdict_is_failure(row->status) && !row->is_shown)
            check_print_failure(stream, row);
}

typedef struct {
    const check_row *first;
    size_t count;
} skip_reason;

/* What follows a colon is detail, which may differ from case to case. */
static bool has_same_reason(const check_row *first, const check_row *second) {
    const size_t length = strcspn(first->message, ":");
    return strcspn(second->message, ":") == length &&
           strncmp(first->message, second->message, length) == 0;
}

static int compare_reasons(const void *first, const void *second) {
    const skip_reason *a = first, *b = second;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->first > b->first) - (a->first < b->first);
}

static void print_reasons(FILE *stream, const check_results *results,
                          const implementation_record *impl, const char *outcome, bool in_full) {
    skip_reason *reasons = NULL;
    size_t count = 0;
    for (const check_row *row = results->rows; row < results->rows + results->count; row++) {
        if (row->impl != impl || row->status != VERDICT_SKIP || row->known_reason)
            continue;
        size_t at = 0;
        while (at < count && !has_same_reason(reasons[at].first, row))
            at++;
        if (at == count)
            LIST_APPEND(reasons, count) = (skip_reason){row};
        reasons[at].count++;
    }
    if (reasons)
        qsort(reasons, count, sizeof *reasons, compare_reasons);
    const size_t shown = in_full || count <= MOST_REASON_LINES ? count : MOST_REASON_LINES - 1;
    for (size_t at = 0; at < shown; at++) {
        fprintf(stream, "%*s%zu %s: ", DETAIL_INDENT, "", reasons[at].count, outcome);
        write_indented(stream, reasons[at].first->message, DETAIL_INDENT);
        fputc('\n', stream);
    }
    size_t rest = 0;
    for (size_t at = shown; at < count; at++)
        rest += reasons[at].count;
    if (rest > 0)
        fprintf(stream, "%*s%zu %s for %zu other reasons, which --coverage lists\n", DETAIL_INDENT,
                "", rest, outcome, count - shown);
    free(reasons);
}

static void print_judged(FILE *stream, const check_results *results,
                         const implementation_record *impl) {
    size_t counts[JUDGED_PART_COUNT] = {0}, total = 0;
    for (const check_row *row = results->rows; row < results->rows + results->count; row++)
        for (int part = 0; part < JUDGED_PART_COUNT && row->impl == impl; part++) {
            counts[part] += row->judged >> part & 1;
            total += row->judged >> part & 1;
        }
    if (total == 0)
        return;
    fprintf(stream, "%*sjudged:", DETAIL_INDENT, "");
    for (int part = 0, shown = 0; part < JUDGED_PART_COUNT; part++)
        if (counts[part] > 0)
            fprintf(stream, "%s the %s in %zu case%s", shown++ ? "," : "", judged_part_name(part),
                    counts[part], counts[part] == 1 ? "" : "s");
    for (int part = 0, shown = 0; part < JUDGED_PART_COUNT; part++)
        if (counts[part] == 0)
            fprintf(stream, "%s the %s", shown++ ? "," : "; not judged:", judged_part_name(part));
    fputc('\n', stream);
}

void check_print_summary(FILE *stream, const check_results *results,
                         const implementation_record *impl, bool in_full) {
    static const char *const outcomes[] = {"passed", "failed", "crashed", "timed out"};
    const tally counts = check_results_tally(results, impl, NULL);
    const char *label = counts.failed ? "FAIL" : counts.of[VERDICT_PASS] ? "ok" : "skip";
    print_coloured(stream, colour_of(counts), label, -DETAIL_INDENT);
    write_padded(stream, impl->name, NAME_WIDTH);
    if (counts.of[VERDICT_SKIP] > counts.known)
        fprintf(stream, " %zu skipped,", counts.of[VERDICT_SKIP] - counts.known);
    fprintf(stream, " %zu passed", counts.of[VERDICT_PASS]);
    if (counts.known)
        fprintf(stream, ", %zu known to fail", counts.known);
    for (int status = VERDICT_FAIL; status <= VERDICT_TIMEOUT; status++)
        if (counts.of[status])
            fprintf(stream, ", %zu %s", counts.of[status], outcomes[status]);
    if (*impl->device) {
        fputs("  (", stream);
        write_padded(stream, impl->device, 0);
        fputc(')', stream);
    }
    fputc('\n', stream);
    print_reasons(stream, results, impl, "skipped", in_full);
    print_judged(stream, results, impl);
}

void check_print_left_out(FILE *stream, const check_results *left_out,
                          const implementation_record *impl, size_t unnamed_count, bool in_full) {
    print_reasons(stream, left_out, impl, "left out", in_full);
    if (unnamed_count > 0)
        fprintf(stream, "%*s%zu left out: kernels, reductions and dtypes that it does not claim\n",
                DETAIL_INDENT, "", unnamed_count);
}

void check_print_incomplete(FILE *stream, const check_results *results) {
    const tally counts = check_results_tally(results, NULL, NULL);
    print_coloured(stream, COLOUR_RED, "INCOMPLETE", 0);
    fprintf(stream, "  the check ended early: %zu passed, %zu failed, %zu skipped until then\n",
            counts.of[VERDICT_PASS], counts.failed, counts.of[VERDICT_SKIP]);
}

static int compare_texts(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static size_t collect_tags(const check_results *results, const char *tags[MAX_TAGS]) {
    size_t count = 0;
    for (size_t i = 0; i < results->count; i++)
        for (const char *const *tag = results->rows[i].tags; tag && *tag; tag++)
            if (count < MAX_TAGS && !bsearch(tag, tags, count, sizeof *tags, compare_texts)) {
                tags[count++] = *tag;
                qsort(tags, count, sizeof *tags, compare_texts);
            }
    return count;
}

static int column_width(const implementation_record *impl) {
    return MAX(CELL_WIDTH, (int)strlen(impl->name)) + 2;
}

static void print_matrix_row(FILE *stream, const check_results *results, const char *tag,
                             int tag_width) {
    write_padded(stream, tag ? tag : "all", tag_width);
    for (size_t i = 0; i < results->count; i = check_results_next(results, i)) {
        const implementation_record *impl = results->rows[i].impl;
        const tally counts = check_results_tally(results, impl, tag);
        char cell[48] = "-";
        if (counts.failed)
            snprintf(cell, sizeof cell, "%zu FAIL", counts.failed);
        else if (counts.total)
            snprintf(cell, sizeof cell, "%zu/%zu", counts.of[VERDICT_PASS], counts.total);
        print_coloured(stream, counts.total ? colour_of(counts) : COLOUR_OFF, cell,
                       column_width(impl));
    }
    fputc('\n', stream);
}

void check_print_matrix(FILE *stream, const check_results *results) {
    const char *tags[MAX_TAGS];
    const size_t tag_count = collect_tags(results, tags);
    if (tag_count == 0)
        return;
    int tag_width = NAME_WIDTH;
    for (size_t i = 0; i < tag_count; i++)
        tag_width = MAX(tag_width, (int)strlen(tags[i]));

    fprintf(stream, "\n%-*s", tag_width, "tag, passed/all");
    for (size_t i = 0; i < results->count; i = check_results_next(results, i)) {
        const implementation_record *impl = results->rows[i].impl;
        fprintf(stream, "%*s", column_width(impl) - (int)strlen(impl->name), "");
        write_padded(stream, impl->name, 0);
    }
    fputc('\n', stream);
    for (size_t i = 0; i < tag_count; i++)
        print_matrix_row(stream, results, tags[i], tag_width);
    print_matrix_row(stream, results, NULL, tag_width);
}
