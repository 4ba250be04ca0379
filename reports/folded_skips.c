#include "reports/folded_skips.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

enum { REASON_INDENT = 6 };

void skips_add(folded_skips *skips, const workload_record *workload, const char *reason) {
    size_t i = 0;
    while (i < skips->reason_count && strcmp(skips->reasons[i].text, reason) != 0)
        i++;
    if (i == skips->reason_count) {
        const skip_reason added = {must(strdup(reason)), workload};
        LIST_APPEND(skips->reasons, skips->reason_count) = added;
    }
    skips->reasons[i].count++;
    skips->skip_count++;
}

void skips_print_and_free(FILE *stream, folded_skips *skips, size_t whole_count,
                          const char *plural) {
    if (skips->skip_count > 0)
        fprintf(stream, "%zu of %zu %s were skipped\n", skips->skip_count, whole_count, plural);
    for (size_t i = 0; i < skips->reason_count; i++) {
        const skip_reason *reason = &skips->reasons[i];
        fputs("  ", stream);
        print_workload_briefly(stream, reason->first);
        if (reason->count > 1)
            fprintf(stream, " and %zu more", reason->count - 1);
        fputs(": ", stream);
        write_indented(stream, reason->text, REASON_INDENT);
        fputc('\n', stream);
        free(reason->text);
    }
    free(skips->reasons);
    *skips = (folded_skips){0};
}
