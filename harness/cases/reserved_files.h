/* The files that this run will replace. The command line does not show which .npy files a JSON file
 * refers to, so each is held against these as it is opened. */
#ifndef HARNESS_CASES_RESERVED_FILES_H
#define HARNESS_CASES_RESERVED_FILES_H

#include <stdbool.h>

/* `option` names the output in messages, and is kept. A path that does not exist is ignored. */
void reserve_for_output(const char *option, const char *path);

bool check_not_reserved(const char *path, char *message);

#endif
