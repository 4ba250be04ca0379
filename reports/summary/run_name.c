#include "reports/summary/run_name.h"

#include "base/list.h"

#include <string.h>

enum { MOST_DIGITS = 18 };

static bool is_count(const char *text) {
    const size_t length = strspn(text, "0123456789");
    return length > 0 && length <= MOST_DIGITS && !text[length];
}

/* By its form, so that a file with a dtype of a later release still opens. */
static bool is_dtype(const char *text) {
    static const char *const families[] = {"int", "uint", "float", "bfloat"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strstr(text, families[i]) == text &&
            strspn(text + strlen(families[i]), "0123456789") > 0)
            return true;
    return false;
}

/* From its end, since a workload's name may hold anything, slashes too. */
bool run_name_split(char *text, run_name *parts) {
    char *size;
    while ((size = strrchr(text, '/'))) {
        *size++ = '\0';
        if (is_count(size))
            break;
    }
    char *workload = strchr(text, '/'), *dtype = strrchr(text, '/');
    if (!size || workload == dtype || !is_dtype(dtype + 1))
        return false;
    *workload++ = *dtype++ = '\0';
    *parts = (run_name){text, workload, dtype, strtod(size, NULL)};
    return true;
}
