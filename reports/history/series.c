#include "reports/history/series.h"

#include "base/list.h"

#include <math.h>

/* Wider than any change of interest, yet finite, so that sums of it can be taken apart again. */
static const double unbounded_reach = 100;

typedef struct {
    const result_row *row;
    const revision *at;
    const char *subject;
} reading;

static bool is_of_gate(const result_row *row) {
    return row->file->kind == KIND_GATE;
}

static double log_time(const result_row *row) {
    return log(is_of_gate(row) ? row->ratio : row->seconds);
}

static double reach_of(const result_row *row) {
    if (same_text(row->impl.clock, "modelled"))
        return 0;
    const double width =
        is_of_gate(row) ? row->ratio_high / row->ratio_low : row->seconds_high / row->seconds_low;
    return width >= 1 && isfinite(width) ? log(width) / 2 : unbounded_reach;
}

bool point_is_unbounded(const history_point *point) {
    return point->row && reach_of(point->row) == unbounded_reach;
}

/* A gate's ratio holds across machines, and a time does not. The configuration is left out, since
 * changing it is what a commit may do. */
static const char *name_subject(const result_row *row, pool *memory) {
    const impl_facts *impl = &row->impl;
    const char *name = impl->name, *settings = impl->options;
    if (same_text(impl->clock, "modelled"))
        settings = pool_join(memory, settings, ", ", "modelled");
    if (is_of_gate(row)) {
        const char *mark = strrchr(name, '#'); /* of a candidate that has its baseline's name */
        name = mark && same_text(mark, "#2") ? pool_text(memory, "%.*s", (int)(mark - name), name)
                                             : name;
        settings = pool_join(memory, "gated", ", ", settings);
    } else {
        name = pool_join(memory, name, " on ", row->file->machine);
        if (!same_text(impl->device, row->file->cpu))
            settings = pool_join(memory, settings, ", ", impl->device);
        if (impl->threads > 0)
            settings = pool_join(
                memory, settings, ", ",
                pool_text(memory, "%g thread%s", impl->threads, impl->threads == 1 ? "" : "s"));
        settings = pool_join(memory, settings, ", ", row->file->cold ? "cold" : "");
    }
    return *settings ? pool_text(memory, "%s (%s)", name, settings) : name;
}

static int compare_series(const reading *a, const reading *b) {
    int order = strcmp(a->subject, b->subject);
    order = order ? order : COMPARE(a->row->file->kind, b->row->file->kind);
    order = order ? order : strverscmp(a->row->case_name, b->row->case_name);
    order = order ? order : strcmp(a->row->dtype, b->row->dtype);
    return order ? order : COMPARE(fmax(a->row->size, -1), fmax(b->row->size, -1));
}

/* Of one revision's readings, those of the newest run come first, the fastest of them leading. A
 * run that ended early comes after any that did not. */
static int compare_readings(const void *left, const void *right) {
    const reading *a = left, *b = right;
    int order = compare_series(a, b);
    order = order ? order : COMPARE(a->at->place, b->at->place);
    order = order ? order : COMPARE(*a->row->file->incomplete != 0, *b->row->file->incomplete != 0);
    order = order ? order : compare_file_dates(b->row->file, a->row->file);
    order = order ? order : strcmp(b->row->file->path, a->row->file->path);
    return order ? order : COMPARE(log_time(a->row), log_time(b->row));
}

static bool has_time(const revision_list *revisions, const result_row *row) {
    if (is_of_gate(row))
        return isfinite(log_time(row)) && gate_is_link(revisions, row->file);
    return row->file->kind == KIND_BENCH && row->status == OUTCOME_PASS && isfinite(log_time(row));
}

static ptrdiff_t find_point(const series *made, const revision *at) {
    ptrdiff_t i = (ptrdiff_t)made->count - 1;
    while (i >= 0 && made->points[i].at->place > at->place)
        i--;
    return i >= 0 && made->points[i].at == at ? i : NO_POINT;
}

/* What happened in the gap is not known. The new piece is drawn from where the last one ended. */
static ptrdiff_t start_piece(series *made, const revision *at) {
    history_point *start = &made->points[made->count];
    *start = (history_point){.at = at, .parent = NO_POINT, .piece = made->count};
    start->level = made->count > 0 ? start[-1].level : 0;
    return (ptrdiff_t)made->count++;
}

static void add_point(series *made, const reading *next) {
    const double reach = reach_of(next->row);
    history_point point = {next->at, next->row, log_time(next->row), reach * reach, NO_POINT};
    if (is_of_gate(next->row)) {
        point.parent = find_point(made, next->at->parent);
        if (point.parent == NO_POINT)
            point.parent = start_piece(made, next->at->parent);
        const history_point *parent = &made->points[point.parent];
        point.level += parent->level;
        point.reach_squared += parent->reach_squared;
        point.piece = parent->piece;
    }
    made->points[made->count++] = point;
}

static series make_series(const reading *readings, size_t count, pool *memory) {
    series made = {readings->row, readings->subject,
                   pool_array(memory, 2 * count, sizeof(history_point))};
    for (size_t start = 0, end = 0; start < count; start = end) {
        size_t repetitions = 0;
        for (; end < count && readings[end].at == readings[start].at; end++)
            repetitions += readings[end].row->file == readings[start].row->file;
        add_point(&made, &readings[start + (repetitions - 1) / 2]);
    }
    for (size_t i = made.count; i-- > 0;)
        made.points[i].level -= made.points[0].level;
    return made;
}

series_list series_gather(const result_set *results, const revision_list *revisions, pool *memory) {
    reading *readings = pool_array(memory, results->row_count, sizeof *readings);
    size_t count = 0;
    for (size_t i = 0; i < results->row_count; i++) {
        const result_row *row = &results->rows[i];
        const revision *at = has_time(revisions, row) ? revision_of_row(revisions, row) : NULL;
        if (at)
            readings[count++] = (reading){row, at, name_subject(row, memory)};
    }
    qsort(readings, count, sizeof *readings, compare_readings);

    series_list list = {0};
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_series(&readings[start], &readings[end]) == 0)
            end++;
        LIST_APPEND(list.items, list.count) = make_series(readings + start, end - start, memory);
    }
    pool_keep(memory, list.items);
    return list;
}
