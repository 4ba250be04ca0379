#include "base/json_fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool fail_in_item(const cJSON *item, char *message) {
    if (item && item->string)
        fail_in(message, "%s", item->string);
    return false;
}

static const char *kind_of(const cJSON *item) {
    if (cJSON_IsArray(item))
        return item->child ? "an array" : "an empty array";
    if (cJSON_IsBool(item))
        return cJSON_IsTrue(item) ? "true" : "false";
    if (cJSON_IsObject(item))
        return "an object";
    return item ? "null" : "nothing";
}

bool refuse_item(const cJSON *item, const char *wanted, char *message) {
    const char *quote = cJSON_IsString(item) ? "\"" : "";
    (void)FAIL(message, "expected %s, found %s%.200s%s", wanted, quote,
               item && item->valuestring ? item->valuestring : kind_of(item), quote);
    return fail_in_item(item, message);
}

bool check_kind(const cJSON *item, json_kind kind, char *message) {
    static const struct {
        cJSON_bool (*test)(const cJSON *item);
        const char *name;
    } kinds[] = {
        [JSON_OBJECT] = {cJSON_IsObject, "an object"}, [JSON_ARRAY] = {cJSON_IsArray, "an array"},
        [JSON_TEXT] = {cJSON_IsString, "a string"},    [JSON_NUMBER] = {cJSON_IsNumber, "a number"},
        [JSON_FLAG] = {cJSON_IsBool, "true or false"},
    };
    return !item || kinds[kind].test(item) || refuse_item(item, kinds[kind].name, message);
}

bool check_format(const cJSON *root, int newest, char *message) {
    int64_t format = newest;
    if (member(root, "format") &&
        !read_integer(member(root, "format"), 1, INT64_MAX, &format, message))
        return false;
    return format <= newest ||
           FAIL(message, "format: %" PRId64 " needs a newer segsum; this one reads format %d",
                format, newest);
}

/* Moves the next of a list's keys into `key`. */
static bool next_key(const char **list, char key[32]) {
    *list += strspn(*list, ", ");
    const size_t length = strcspn(*list, ",");
    snprintf(key, 32, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

static bool is_listed(const char *list, const char *name) {
    for (char key[32]; next_key(&list, key);)
        if (strcmp(key, name) == 0)
            return true;
    return false;
}

bool check_object(const cJSON *item, const char *known, const char *required, char *message) {
    if (!cJSON_IsObject(item))
        return refuse_item(item, "an object", message);
    for (const cJSON *child = item->child; child; child = child->next)
        if (!is_listed(known, child->string))
            return FAIL(message, "unknown key \"%.200s\" (known here: %s)", child->string, known) ||
                   fail_in_item(item, message);
    for (char key[32]; next_key(&required, key);)
        if (!member(item, key))
            return FAIL(message, "missing key \"%s\"", key) || fail_in_item(item, message);
    return true;
}

const char *number_text(const cJSON *item) {
    const bool is_number =
        cJSON_IsNumber(item) ||
        (cJSON_IsString(item) && is_number_text(item->valuestring, strlen(item->valuestring)));
    return is_number ? item->valuestring : NULL;
}

typedef enum { WHOLE, NOT_WHOLE, PAST_INT64 } wholeness;

/* Works on the digits, since a double would take 1.00000000000000001 for 1. */
static wholeness parse_whole(const char *text, int64_t *value) {
    const bool negative = *text == '-';
    text += negative || *text == '+';
    const size_t length = strspn(text, "0123456789.");
    if (length == 0)
        return NOT_WHOLE;
    const long exponent = text[length] ? strtol(text + length + 1, NULL, 10) : 0;
    long places = (long)strspn(text, "0123456789") + MAX(MIN(exponent, INT32_MAX), INT32_MIN);
    const __int128 limit = (__int128)INT64_MAX + negative;
    __int128 magnitude = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.')
            continue;
        if (places-- <= 0 && text[i] != '0')
            return NOT_WHOLE;
        if (places >= 0 && magnitude <= limit)
            magnitude = magnitude * 10 + (text[i] - '0');
    }
    for (; places > 0 && magnitude > 0 && magnitude <= limit; places--)
        magnitude *= 10;
    if (magnitude > limit)
        return PAST_INT64;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return WHOLE;
}

bool read_integer(const cJSON *item, int64_t least, int64_t most, int64_t *value, char *message) {
    const char *text = number_text(item);
    *value = 0;
    const wholeness found = text ? parse_whole(text, value) : NOT_WHOLE;
    if (found == NOT_WHOLE)
        return refuse_item(item, "a whole number", message);
    if (found == PAST_INT64 || *value < least || *value > most)
        return FAIL(message, "%.200s is out of range: %" PRId64 " to %" PRId64, text, least,
                    most) ||
               fail_in_item(item, message);
    if (cJSON_IsNumber(item) && !fits_bare(*value))
        return FAIL(message,
                    "%.200s may have been rounded on its way here; write integers from 2^53 up as "
                    "strings: \"%" PRId64 "\"",
                    text, *value) ||
               fail_in_item(item, message);
    return true;
}

bool read_real(const cJSON *item, double least, double most, double *value, char *message) {
    const char *text = number_text(item);
    *value = text ? strtod(text, NULL) : NAN;
    if (*value >= least && *value <= most)
        return true;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a number from %g to %g", least, most);
    return refuse_item(item, wanted, message);
}

bool read_integer_bounds(const cJSON *item, int64_t least, int64_t most, int64_t bounds[2],
                         char *message) {
    if (!cJSON_IsArray(item) || cJSON_GetArraySize(item) != 2)
        return refuse_item(item, "[low, high]", message);
    return (read_integer(item->child, least, most, &bounds[0], message) &&
            read_integer(item->child->next, bounds[0], most, &bounds[1], message)) ||
           fail_in_item(item, message);
}
