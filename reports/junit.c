/* JUnit XML: a suite for each implementation. Crashes and timeouts are its "errors". */
#include "reports/check_results.h"

#include "base/text.h"
#include "reports/workload_record.h"

static void write_counts(FILE *stream, tally counts) {
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            counts.total, counts.of[VERDICT_FAIL], counts.failed - counts.of[VERDICT_FAIL],
            counts.of[VERDICT_SKIP]);
}

static void write_case(FILE *stream, const check_row *row) {
    fputs("    <testcase classname=\"", stream);
    write_xml(stream, row->impl->name);
    fputs("\" name=\"", stream);
    write_xml(stream, row->case_name);
    if (*row->dtype)
        fprintf(stream, " [%s%s%s]", row->dtype, row->is_sized ? ", " : "",
                row->is_sized ? format_size(row->size).text : "");
    fprintf(stream, "\" time=\"%.6f\"", row->seconds);
    if (row->status == VERDICT_PASS && !row->has_remarks) {
        fputs("/>\n", stream);
        return;
    }
    if (row->status == VERDICT_PASS) {
        fputs(">\n      <system-out>", stream);
        write_xml(stream, row->message);
        fputs("</system-out>\n    </testcase>\n", stream);
        return;
    }
    const char *element = row->status == VERDICT_SKIP   ? "skipped"
                          : row->status == VERDICT_FAIL ? "failure"
                                                        : "error";
    fprintf(stream, ">\n      <%s", element);
    if (row->status != VERDICT_SKIP)
        fprintf(stream, " type=\"%s\"", verdict_name(row->status));
    fputs(" message=\"", stream);
    write_xml(stream, row->message);
    fputs("\">", stream);
    write_xml(stream, row->message);
    if (row->rerun) {
        fputs("\nrerun: ", stream);
        write_xml(stream, row->rerun);
    }
    fprintf(stream, "</%s>\n    </testcase>\n", element);
}

void check_write_junit(FILE *stream, const void *content) {
    const check_results *results = content;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"segsum\"", stream);
    write_counts(stream, check_results_tally(results, NULL, NULL));
    for (size_t i = 0; i < results->count;) {
        fputs("  <testsuite name=\"", stream);
        write_xml(stream, results->rows[i].impl->name);
        fputc('"', stream);
        write_counts(stream, check_results_tally(results, results->rows[i].impl, NULL));
        for (const size_t end = check_results_next(results, i); i < end; i++)
            write_case(stream, &results->rows[i]);
        fputs("  </testsuite>\n", stream);
    }
    fputs("</testsuites>\n", stream);
}
