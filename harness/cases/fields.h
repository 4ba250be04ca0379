/* Typed values out of a json_read.h tree. `item` may be NULL, for a missing key. A message about a
 * member of an object starts with its key. */
#ifndef HARNESS_CASES_FIELDS_H
#define HARNESS_CASES_FIELDS_H

#include "harness/shared_tensor.h"
#include "reports/json_read.h"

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

/* Keys are listed as "a, b, c". `required` are among `known`. */
bool check_object(const cJSON *item, const char *known, const char *required, char *message);

bool read_integer(const cJSON *item, int64_t least, int64_t most, int64_t *value, char *message);
bool read_real(const cJSON *item, double least, double most, double *value, char *message);
bool read_dtype(const cJSON *item, segsum_dtype *dtype, char *message);
/* [low, high], in that order. */
bool read_integer_bounds(const cJSON *item, int64_t least, int64_t most, int64_t bounds[2],
                         char *message);

/* The whole numbers that a tensor takes are -largest_integer() - 1 to largest_integer(). */
static inline int64_t largest_integer(segsum_dtype dtype) {
    return dtype == SEGSUM_INT32 ? INT32_MAX : INT64_MAX;
}

/* Stores a number at a flat position; only checks it, if the tensor has no data. */
bool read_element(const cJSON *item, const segsum_tensor *tensor, int64_t position, char *message);

/* Whether any number in the tree can only be meant as a float. */
bool holds_reals(const cJSON *item);

#endif
