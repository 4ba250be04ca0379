#include "reports/summary/numbering.h"

#include <search.h>
#include <string.h>

typedef struct {
    size_t number, length;
    char texts[]; /* each with its NUL */
} numbered_key;

static int compare_keys(const void *left, const void *right) {
    const numbered_key *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->texts, b->texts, a->length);
}

size_t number_of(numbering *known, text_key key) {
    size_t length = 0;
    for (size_t i = 0; i < key.count; i++)
        length += strlen(key.texts[i]) + 1;
    numbered_key *wanted = must(malloc(sizeof *wanted + length));
    wanted->number = known->count;
    wanted->length = length;
    char *end = wanted->texts;
    for (size_t i = 0; i < key.count; i++)
        end = stpcpy(end, key.texts[i]) + 1;

    const numbered_key *found = *(numbered_key **)must(tsearch(wanted, &known->tree, compare_keys));
    const size_t number = found->number;
    if (found == wanted)
        known->count++;
    else
        free(wanted);
    return number;
}

bool is_new_key(numbering *known, text_key key) {
    const size_t count_before = known->count;
    return number_of(known, key) == count_before;
}

void numbering_free(numbering *known) {
    tdestroy(known->tree, free);
    *known = (numbering){0};
}
