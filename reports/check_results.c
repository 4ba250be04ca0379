#include "reports/check_results.h"

#include "base/judged.h"
#include "base/list.h"

#include <math.h>
#include <string.h>

static bool has_tag(const check_row *row, const char *tag) {
    /* The host widens such indices for a plugin that does not take them. */
    if (strcmp(tag, "int32-indices") == 0 && !row->was_sent_int32_indices)
        return false;
    for (const char *const *own = row->tags; own && *own; own++)
        if (strcmp(*own, tag) == 0)
            return true;
    return false;
}

tally check_results_tally(const check_results *results, const implementation_record *impl,
                          const char *tag) {
    tally counts = {0};
    for (size_t i = 0; i < results->count; i++) {
        const check_row *row = &results->rows[i];
        if ((impl && row->impl != impl) || (tag && !has_tag(row, tag)))
            continue;
        counts.of[row->status]++;
        counts.failed += verdict_is_failure(row->status);
        counts.known += row->known_reason != NULL;
        counts.shown += row->is_shown;
        counts.total++;
    }
    return counts;
}

size_t check_results_next(const check_results *results, size_t first) {
    size_t end = first;
    while (end < results->count && results->rows[end].impl == results->rows[first].impl)
        end++;
    return end;
}

check_row *check_results_add(check_results *results, check_row row) {
    LIST_APPEND(results->rows, results->count) = row;
    return &results->rows[results->count - 1];
}

void check_results_free(check_results *results) {
    for (size_t i = 0; i < results->count; i++) {
        free(results->rows[i].case_name);
        free(results->rows[i].message);
        free(results->rows[i].rerun);
    }
    free(results->rows);
}

static void fill_result(cJSON *object, const void *rows, size_t position) {
    const check_row *row = (const check_row *)rows + position;
    json_add_text(object, "impl", row->impl->name);
    json_add_text(object, "case", row->case_name);
    json_add_text(object, "dtype", row->dtype);
    json_add_text(object, "status", verdict_name(row->status));
    json_add_text(object, "message", row->message);
    json_add_text(object, "known_failure", row->known_reason);
    json_add_text(object, "rerun", row->rerun);
    json_add_text(object, "device", row->impl->device);
    json_add_text(object, "clock", row->impl->clock);
    json_add_number(object, "size", (double)row->size);
    json_add_texts(object, "tags", row->tags, count_texts(row->tags));
    const char *judged[JUDGED_PART_COUNT];
    size_t judged_count = 0;
    for (int part = 0; part < JUDGED_PART_COUNT; part++)
        if (row->judged >> part & 1)
            judged[judged_count++] = judged_part_name(part);
    if (judged_count > 0)
        json_add_texts(object, "judged", judged, judged_count);
    json_add_number(object, "seconds", round(row->seconds * 1e6) / 1e6);
}

void check_write_json(FILE *stream, const void *content) {
    const check_results *results = content;
    cJSON *root = must(cJSON_CreateObject());
    json_add_context(root, "check", results->context);
    json_write_with_list(stream, root,
                         &(json_list){"results", results->rows, results->count, fill_result});
}
