/* The name of a time in a bench file: IMPL/WORKLOAD/DTYPE/ELEMENTS, and Google Benchmark's
 * suffixes.
 */
#ifndef REPORTS_SUMMARY_RUN_NAME_H
#define REPORTS_SUMMARY_RUN_NAME_H

#include <stdbool.h>

typedef struct {
    const char *impl, *workload, *dtype;
    double size;
} run_name;

/* Cuts `text` into the parts. Fails on another program's name, such as BM_Sum/1024/16/4. */
bool run_name_split(char *text, run_name *parts);

#endif
