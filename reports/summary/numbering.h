/* Numbers distinct keys from 0, in the order in which they are first seen. It is how a report
 * groups thousands of files without comparing each with all the others. */
#ifndef REPORTS_SUMMARY_NUMBERING_H
#define REPORTS_SUMMARY_NUMBERING_H

#include "base/list.h"

typedef struct {
    const char *const *texts;
    size_t count;
} text_key;

#define KEY(...)                                                                                   \
    ((text_key){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})

/* Starts all zero. */
typedef struct {
    void *tree; /* of tsearch() */
    size_t count;
} numbering;

/* Copies a key that is new. */
size_t number_of(numbering *known, text_key key);
/* The same, for when it matters only whether it was new. */
bool is_new_key(numbering *known, text_key key);
void numbering_free(numbering *known);

#endif
