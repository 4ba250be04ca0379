/* Typed values out of a json_read.h tree. `item` may be NULL, for a missing key. A message about a
 * member of an object starts with its key. */
#ifndef BASE_JSON_FIELDS_H
#define BASE_JSON_FIELDS_H

#include "base/json_read.h"

/* From here up, tools that read JSON numbers as doubles change integers. */
#define BARE_INTEGER_LIMIT (INT64_C(1) << 53)

static inline bool fits_bare(int64_t value) {
    return value > -BARE_INTEGER_LIMIT && value < BARE_INTEGER_LIMIT;
}

/* NULL if there is none, or no object. */
static inline const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static inline bool is_control(char c) {
    return (unsigned char)c < ' ' || c == '\x7F';
}

/* Puts the item's key, if it has one, before the message. Returns false. */
bool fail_in_item(const cJSON *item, char *message);
/* "expected WANTED, found ...". Returns false. */
bool refuse_item(const cJSON *item, const char *wanted, char *message);

typedef enum { JSON_OBJECT, JSON_ARRAY, JSON_TEXT, JSON_NUMBER, JSON_FLAG } json_kind;

/* Passes a missing item. */
bool check_kind(const cJSON *item, json_kind kind, char *message);
/* Refuses a file whose "format" is above `newest`. Ask this first: it may have other keys. */
bool check_format(const cJSON *root, int newest, char *message);

/* Keys are listed as "a, b, c". `required` are among `known`. */
bool check_object(const cJSON *item, const char *known, const char *required, char *message);

/* A number's text, bare or in a string; NULL for anything else. */
const char *number_text(const cJSON *item);

bool read_integer(const cJSON *item, int64_t least, int64_t most, int64_t *value, char *message);
bool read_real(const cJSON *item, double least, double most, double *value, char *message);
/* [low, high], in that order. */
bool read_integer_bounds(const cJSON *item, int64_t least, int64_t most, int64_t bounds[2],
                         char *message);

#endif
