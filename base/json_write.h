/* Additions to cJSON, whose own numbers lose digits and whose strings may be any bytes. */
#ifndef BASE_JSON_WRITE_H
#define BASE_JSON_WRITE_H

#include "base/message.h"

#include <cjson/cJSON.h>

/* Each leaves the key out if there is nothing to say: NULL, or a number that is not finite. */
void json_add_text(cJSON *object, const char *key, const char *text);
void json_add_number(cJSON *object, const char *key, double number);
void json_add_numbers(cJSON *object, const char *key, const double *numbers, size_t count);
void json_add_texts(cJSON *object, const char *key, const char *const *texts, size_t count);

/* Appends an empty object, and returns it. */
cJSON *json_append_object(cJSON *array);

/* Writes the tree, then frees it. */
void json_write_and_delete(FILE *stream, cJSON *root);

/* Objects that are made one at a time, since a tree of them all might not fit in memory. */
typedef struct {
    const char *key;
    const void *items;
    size_t count;
    void (*fill)(cJSON *object, const void *items, size_t position);
} json_list;

/* The same for an object that is not empty, with the list as its last member: an item a line. */
void json_write_with_list(FILE *stream, cJSON *root, const json_list *list);

#endif
