#include "reports/workload_record.h"

#include "base/list.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 30 };

void json_add_workload(cJSON *row, const workload_record *workload,
                       const implementation_record *impl) {
    json_add_text(row, "case", workload->name);
    json_add_text(row, "dtype", workload->dtype);
    json_add_number(row, "size", (double)workload->size);
    json_add_texts(row, "tags", workload->tags, count_texts(workload->tags));
    json_add_text(row, "device", impl->device);
    json_add_text(row, "clock", impl->clock);
}

doubt_text describe_doubts(timing_doubts doubts) {
    static const char *const warnings[DOUBT_COUNT] = {
        "above the limit: the probe is weak, or work was skipped",
        "launch-bound: this is how fast the host starts calls, not how fast the device is",
        "low timer: the plugin's timer reads less than 0.6 of the host's clock",
    };
    doubt_text result = {""};
    char *end = result.text;
    for (int i = 0; i < DOUBT_COUNT; i++)
        if (doubts >> i & 1)
            end = stpcpy(stpcpy(end, end > result.text ? "\n" : ""), warnings[i]);
    return result;
}

quantity_text format_size(int64_t size) {
    static const char *const suffixes[] = {"", "K", "M", "G", "T"};
    int scale = 0;
    for (; scale < 4 && size > 0 && size % 1024 == 0; scale++)
        size /= 1024;
    quantity_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64 "%s", size, suffixes[scale]);
    return result;
}

quantity_text format_seconds(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int scale = 0;
    for (; scale < 3 && seconds < 1; scale++)
        seconds *= 1000;
    quantity_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", (seconds < 100) + (seconds < 10), seconds,
             units[scale]);
    return result;
}

void print_workload_briefly(FILE *stream, const workload_record *workload) {
    write_padded(stream, workload->name, 0);
    if (*workload->dtype)
        fprintf(stream, " %s", workload->dtype);
    if (workload->tags)
        fprintf(stream, " %s", format_size(workload->size).text);
}

void print_workload(FILE *stream, const workload_record *workload) {
    write_padded(stream, workload->name, NAME_WIDTH);
    fprintf(stream, " %-8s %6s  ", workload->dtype, format_size(workload->size).text);
}

void print_workload_headings(FILE *stream) {
    fprintf(stream, "%-*s %-8s %6s  ", NAME_WIDTH, "workload", "dtype", "size");
}
