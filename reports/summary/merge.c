#include "reports/summary/merge.h"

#include "base/list.h"

#include <math.h>

/* Rows of one implementation and machine are one subject only if all of these agree. */
enum { DEVICE, THREADS, CONFIGURATION, OPTIONS, CLOCK, REVISION, MARGIN, SETTING_COUNT };
enum { SETTING_SIZE = MESSAGE_SIZE };

static const char *describe_setting(const result_row *row, int which, char text[SETTING_SIZE]) {
    const impl_facts *impl = &row->impl;
    *text = '\0';
    switch (which) {
    case DEVICE: /* --label decides whether two CPUs are one machine */
        return same_text(impl->device, row->file->cpu) ? "" : impl->device;
    case CONFIGURATION:
        return impl->configuration;
    case OPTIONS:
        return impl->options;
    case REVISION:
        return impl->revision;
    case CLOCK:
        return impl->clock;
    case THREADS:
        if (impl->threads > 0)
            snprintf(text, SETTING_SIZE, "%g thread%s", impl->threads,
                     impl->threads == 1 ? "" : "s");
        return text;
    default:
        if (row->file->margin >= 0)
            snprintf(text, SETTING_SIZE, "margin %g%%", row->file->margin);
        return text;
    }
}

static bool same_setting(const result_row *first, const result_row *second, int which) {
    char a[SETTING_SIZE], b[SETTING_SIZE];
    return same_text(describe_setting(first, which, a), describe_setting(second, which, b));
}

static bool are_namesakes(const result_row *first, const result_row *second) {
    return same_text(first->impl.name, second->impl.name) &&
           same_text(first->file->machine, second->file->machine) &&
           same_text(first->file->baseline, second->file->baseline) &&
           first->file->cold == second->file->cold;
}

static bool same_subject(const result_row *first, const result_row *second) {
    bool same = are_namesakes(first, second);
    for (int which = 0; same && which < SETTING_COUNT; which++)
        same = same_setting(first, second, which);
    return same;
}

typedef struct {
    subject **items;
    size_t count;
} subject_list;

/* A new one goes after the others of its machine. */
static const subject *find_or_add_subject(subject_list *known, const result_row *row,
                                          pool *memory) {
    size_t place = known->count;
    for (size_t i = 0; i < known->count; i++) {
        if (same_subject(known->items[i]->sample, row))
            return known->items[i];
        if (same_text(known->items[i]->sample->file->machine, row->file->machine))
            place = i + 1;
    }
    subject *added = pool_array(memory, 1, sizeof *added);
    added->sample = row;
    LIST_APPEND(known->items, known->count) = added;
    for (size_t i = known->count - 1; i > place; i--)
        known->items[i] = known->items[i - 1];
    return known->items[place] = added;
}

static void name_subject(subject *named, const subject_list *all, bool has_peers, pool *memory) {
    const result_row *own = named->sample;
    const char *settings = own->file->cold ? "cold" : "";
    for (int which = 0; which < SETTING_COUNT; which++) {
        bool differs = false;
        for (size_t i = 0; i < all->count; i++)
            differs |= are_namesakes(own, all->items[i]->sample) &&
                       !same_setting(own, all->items[i]->sample, which);
        char text[SETTING_SIZE];
        if (differs)
            settings = pool_join(memory, settings, ", ",
                                 pool_text(memory, "%s", describe_setting(own, which, text)));
    }
    const char *name = pool_join(memory, own->impl.name, " against ", own->file->baseline);
    named->name = *settings ? pool_text(memory, "%s (%s)", name, settings) : name;
    named->machine = has_peers ? own->file->machine : "";
    named->title = pool_join(memory, named->name, " on ", named->machine);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_workloads(const entry *first, const entry *second) {
    const int order = strverscmp(first->row->case_name, second->row->case_name);
    return order ? order : strcmp(first->row->dtype, second->row->dtype);
}

static int compare_keys(const entry *first, const entry *second) {
    int order = compare_workloads(first, second);
    order = order ? order : COMPARE(first->by->index, second->by->index);
    return order ? order : COMPARE(fmax(first->row->size, -1), fmax(second->row->size, -1));
}

/* Among rows with one key, the one that counts comes first. */
static int compare_entries(const void *first, const void *second) {
    const result_row *a = ((const entry *)first)->row, *b = ((const entry *)second)->row;
    int order = compare_keys(first, second);
    order = order ? order : COMPARE(b->status, a->status);
    order = order ? order : compare_file_dates(b->file, a->file);
    return order ? order : COMPARE(b, a);
}

static int compare_rates(const void *first, const void *second) {
    return COMPARE(fmax(((const entry *)first)->row->rate, 0),
                   fmax(((const entry *)second)->row->rate, 0));
}

/* Repetitions come last first, so one of a run has a lower index than the row before it. */
static bool is_repetition(const result_row *before, const result_row *row) {
    return row->file == before->file && row->repetition < before->repetition;
}

/* Makes one entry of the `count` that share a key. */
static entry choose_entry(entry *same, size_t count) {
    size_t repetitions = 1;
    while (repetitions < count && is_repetition(same[repetitions - 1].row, same[repetitions].row))
        repetitions++;
    qsort(same, repetitions, sizeof *same, compare_rates);

    entry chosen = same[(repetitions - 1) / 2];
    chosen.repeated = repetitions < count ? same[repetitions].row : NULL;
    chosen.rate_low = chosen.rate_high = chosen.row->rate;
    for (size_t i = 0; i < repetitions; i++) {
        const result_row *row = same[i].row;
        const double bytes = row->rate * row->seconds;
        const double slow = row->seconds_high > 0 ? bytes / row->seconds_high : NAN,
                     fast = row->seconds_low > 0 ? bytes / row->seconds_low : NAN;
        chosen.rate_low = fmin(chosen.rate_low, fmin(row->rate, slow));
        chosen.rate_high = fmax(chosen.rate_high, fmax(row->rate, fast));
    }
    return chosen;
}

static result_group merge_kind(const result_set *results, result_kind kind, pool *memory) {
    subject_list subjects = {0};
    entry *entries = pool_array(memory, results->row_count, sizeof *entries);
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < results->row_count; i++) {
        const result_row *row = &results->rows[i];
        if (row->file->kind == kind)
            entries[count++] = (entry){find_or_add_subject(&subjects, row, memory), row};
    }
    bool has_peers = false; /* other machines */
    for (size_t i = 1; i < results->file_count; i++)
        has_peers |= !same_text(results->files[i]->machine, results->files[0]->machine);
    for (size_t i = 0; i < subjects.count; i++) {
        subjects.items[i]->index = i;
        name_subject(subjects.items[i], &subjects, has_peers, memory);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_keys(&entries[start], &entries[end]) == 0)
            end++;
        entries[distinct++] = choose_entry(entries + start, end - start);
    }
    return (result_group){pool_keep(memory, subjects.items), entries, subjects.count, distinct};
}

bool has_rate(const result_row *row) {
    return row->status == OUTCOME_PASS && row->rate >= 1 &&
           (same_text(row->impl.clock, "measured") || same_text(row->impl.clock, "modelled"));
}

static timings gather_timings(const result_group *bench, const char *clock, pool *memory) {
    timings found = {.subjects = pool_array(memory, bench->subject_count, sizeof(subject *)),
                     .workloads = pool_array(memory, bench->count, sizeof(workload))};
    entry *timed = pool_array(memory, bench->count, sizeof *timed);
    bool *is_timed = pool_array(memory, bench->subject_count, sizeof *is_timed);
    for (size_t i = 0; i < bench->count; i++) {
        const entry *next = &bench->entries[i];
        if (!has_rate(next->row) || !same_text(next->row->impl.clock, clock))
            continue;
        if (found.workload_count == 0 || compare_workloads(timed - 1, next) != 0)
            found.workloads[found.workload_count++].entries = timed;
        found.workloads[found.workload_count - 1].count++;
        is_timed[next->by->index] = true;
        *timed++ = *next;
    }
    for (size_t i = 0; i < bench->subject_count; i++)
        if (is_timed[i]) {
            bench->subjects[i]->colour = found.subject_count;
            found.subjects[found.subject_count++] = bench->subjects[i];
        }
    return found;
}

merged_results merge_results(const result_set *results, pool *memory) {
    merged_results merged = {results};
    for (result_kind kind = 0; kind < KIND_COUNT; kind++)
        merged.of[kind] = merge_kind(results, kind, memory);
    merged.measured = gather_timings(&merged.of[KIND_BENCH], "measured", memory);
    merged.modelled = gather_timings(&merged.of[KIND_BENCH], "modelled", memory);
    return merged;
}

const entry *workload_find(const workload *load, const subject *by, double size) {
    for (size_t i = 0; i < load->count; i++)
        if (load->entries[i].by == by && load->entries[i].row->size == size)
            return &load->entries[i];
    return NULL;
}

const entry *workload_largest(const workload *load, const subject *by) {
    for (size_t i = load->count; i-- > 0;)
        if (load->entries[i].by == by)
            return &load->entries[i];
    return NULL;
}
