#include "cli/option_values.h"

#include "base/list.h"
#include "cli/options.h"
#include "conformance/suite.h"
#include "core/names.h"
#include "harness/worker/protocol.h"
#include "reports/gate_results.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>

enum { MAX_THREADS = 4096 };

/* Moves *text past a decimal integer. */
static bool take_integer(const char **text, int64_t *number) {
    if (!isdigit((unsigned char)(*text)[**text == '-']))
        return false;
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_character(const char **text, char wanted) {
    const bool found = **text == wanted;
    *text += found;
    return found;
}

static bool take_size(const char **text, int64_t *size) {
    static const char suffixes[] = "KMGT";
    if (!take_integer(text, size) || *size < 1)
        return false;
    const char *suffix = **text ? strchr(suffixes, toupper((unsigned char)**text)) : NULL;
    const int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    *text += suffix != NULL;
    if (*size > INT64_MAX >> shift)
        return false;
    *size <<= shift;
    return true;
}

static bool parse_in_range(const char *text, int32_t least, int32_t most, int32_t *value,
                           char *message) {
    int64_t number;
    if (!take_integer(&text, &number) || *text || number < least || number > most)
        return FAIL(message, "expected a whole number from %d to %d", least, most);
    *value = (int32_t)number;
    return true;
}

bool parse_flag(const char *text, void *value, char *message) {
    *(bool *)value = true;
    return !text || FAIL(message, "it takes no value");
}

bool parse_text(const char *text, void *value, char *message) {
    *(const char **)value = text;
    return *text || FAIL(message, "it is empty");
}

bool parse_folder(const char *text, void *value, char *message) {
    DIR *folder = opendir(text);
    if (!folder)
        return FAIL(message, "%s", strerror(errno));
    closedir(folder);
    return parse_text(text, value, message);
}

bool parse_texts(const char *text, void *value, char *message) {
    text_list *list = value;
    return parse_text(text, &LIST_APPEND(list->items, list->count), message);
}

bool parse_key_values(const char *text, void *value, char *message) {
    const text_list *list = value;
    if (*text == '=' || !strchr(text, '='))
        return FAIL(message, "expected KEY=VALUE");
    size_t bytes = strlen(text) + 1;
    for (size_t i = 0; i < list->count; i++)
        bytes += strlen(list->items[i]) + 1;
    if (list->count == MAX_OPTIONS || bytes > SEGSUM_MESSAGE_SIZE)
        return FAIL(message, "the limit is %d options, of %d bytes together", MAX_OPTIONS,
                    SEGSUM_MESSAGE_SIZE);
    return parse_texts(text, value, message);
}

bool parse_index(const char *text, void *value, char *message) {
    return parse_in_range(text, 0, INT32_MAX, value, message);
}

bool parse_count(const char *text, void *value, char *message) {
    return parse_in_range(text, 1, MAX_RANDOM_CASES, value, message);
}

bool parse_threads(const char *text, void *value, char *message) {
    return parse_in_range(text, 1, MAX_THREADS, value, message);
}

bool parse_positive(const char *text, void *value, char *message) {
    char *end;
    const double number = *(double *)value = strtod(text, &end);
    return (!*end && number > 0 && isfinite(number)) || FAIL(message, "expected a number above 0");
}

bool parse_seed(const char *text, void *value, char *message) {
    char *end;
    errno = 0;
    *(optional_seed *)value = (optional_seed){true, strtoull(text, &end, 10)};
    return (isdigit((unsigned char)*text) && !*end && errno == 0) ||
           FAIL(message, "expected a whole number from 0 to 2^64 - 1");
}

bool parse_margin(const char *text, void *value, char *message) {
    char *end;
    const double percent = strtod(text, &end);
    *(optional_margin *)value = (optional_margin){true, percent};
    if (end == text || (*end && strcmp(end, "%") != 0) || !(percent >= 0))
        return FAIL(message, "expected a percentage from 0 up");
    return percent <= MAX_MARGIN ||
           FAIL(message, "above %d percent the gate would never fail", MAX_MARGIN);
}

bool parse_pattern(const char *text, void *value, char *message) {
    optional_pattern *pattern = value;
    pattern->text = text;
    const int code = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
    if (code != 0)
        regerror(code, &pattern->compiled, message, SEGSUM_MESSAGE_SIZE);
    return pattern->given = code == 0;
}

bool parse_dtypes(const char *text, void *value, char *message) {
    *(segsum_dtype *)value |= dtype_named(text);
    return dtype_named(text) || FAIL(message, "expected one of " DTYPE_NAMES);
}

bool parse_reduction(const char *text, void *value, char *message) {
    *(segsum_reduction *)value = reduction_named(text);
    return reduction_named(text) || FAIL(message, "expected one of " REDUCTION_NAMES);
}

bool parse_empty(const char *text, void *value, char *message) {
    *(segsum_empty *)value = empty_named(text);
    return empty_named(text) || FAIL(message, "expected one of " EMPTY_NAMES);
}

bool parse_shard(const char *text, void *value, char *message) {
    shard *part = value;
    return (take_integer(&text, &part->index) && take_character(&text, '/') &&
            take_integer(&text, &part->count) && !*text && part->index >= 1 &&
            part->index <= part->count && part->count <= INT32_MAX) ||
           FAIL(message, "expected K/N, with K from 1 to N");
}

bool parse_size(const char *text, void *value, char *message) {
    return (take_size(&text, value) && !*text) ||
           FAIL(message, "expected a number of bytes, such as 512M or 8G");
}

static int compare_sizes(const void *first, const void *second) {
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

bool parse_sizes(const char *text, void *value, char *message) {
    size_list *sizes = value;
    do {
        int64_t size;
        if (!take_size(&text, &size) || (*text && *text != ','))
            return FAIL(message, "expected numbers of elements, such as 1000,32K,64M");
        if (sizes->count == MAX_SIZES)
            return FAIL(message, "the limit is %d sizes", MAX_SIZES);
        if (!bsearch(&size, sizes->items, sizes->count, sizeof size, compare_sizes))
            sizes->items[sizes->count++] = size;
        qsort(sizes->items, sizes->count, sizeof size, compare_sizes);
    } while (take_character(&text, ','));
    return true;
}

bool parse_num_segments(const char *text, void *value, char *message) {
    attributes *attrs = value;
    attrs->has_num_segments = true;
    return (take_integer(&text, &attrs->num_segments) && !*text) ||
           FAIL(message, "expected a whole number");
}

bool parse_dims(const char *text, void *value, char *message) {
    attributes *attrs = value;
    attrs->has_dim = true;
    if (!*text)
        return true;
    do {
        if (attrs->dim_count == MAX_DIMS)
            return FAIL(message, "a tensor has at most %d axes", SEGSUM_MAX_RANK);
        if (!take_integer(&text, &attrs->dim[attrs->dim_count++]) || (*text && *text != ','))
            return FAIL(message, "expected axes, such as 0,2 or -1");
    } while (take_character(&text, ','));
    return true;
}
