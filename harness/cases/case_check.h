/* Between the reader of a case's outline (case_set.c) and that of its contents (case_build.c). */
#ifndef HARNESS_CASES_CASE_CHECK_H
#define HARNESS_CASES_CASE_CHECK_H

#include "harness/cases/case_file.h"

/* Finds the faults in `inputs`, `attrs` and `expect` without building a tensor. An entry without a
 * dtype takes that of its values. The message names neither the file nor the case. */
bool case_check(case_entry *entry, char *message);

#endif
