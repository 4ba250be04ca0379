#include "harness/cases/shape_rule.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_RULE = 100 }; /* bounds the recursion */

static bool take(const char **text, const char *word) {
    *text += strspn(*text, " ");
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static int64_t whole_root(int64_t value) {
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
        if ((root + bit) * (root + bit) <= (uint64_t)value)
            root += bit;
    return (int64_t)root;
}

/* Gives -1 for text that is no rule. */
static int64_t evaluate(const char **text, int64_t size) {
    int64_t value = size;
    if (!take(text, "n")) {
        const bool is_root = take(text, "sqrt(");
        if (!is_root && !take(text, "pow2("))
            return -1;
        value = evaluate(text, size);
        if (value < 0 || !take(text, ")"))
            return -1;
        if (is_root)
            value = whole_root(value);
        else if (value > 0)
            value = INT64_C(1) << (63 - __builtin_clzll((uint64_t)value));
    }
    while (take(text, "/")) {
        char *end;
        const int64_t divisor = strtoll(*text, &end, 10);
        if (divisor <= 0)
            return -1;
        *text = end;
        value /= divisor;
    }
    return value;
}

static bool is_rule(const cJSON *extent) {
    return cJSON_IsString(extent) &&
           !is_number_text(extent->valuestring, strlen(extent->valuestring));
}

static bool read_extent(const cJSON *item, int64_t size, int64_t *extent, char *message) {
    if (!is_rule(item))
        return read_integer(item, 0, INT64_MAX, extent, message);
    if (size == 0)
        return refuse_item(item, "a whole number (rules need a case with \"least_size\")", message);
    const char *text = item->valuestring;
    *extent = strlen(text) <= LONGEST_RULE ? evaluate(&text, size) : -1;
    return (*extent >= 0 && !*text) ||
           refuse_item(item, "a whole number or a rule: n, n/4, sqrt(n), pow2(n), or one \"rest\"",
                       message);
}

bool read_shape(const cJSON *item, int64_t size, segsum_tensor *tensor, char *message) {
    if (!cJSON_IsArray(item))
        return refuse_item(item, "an array of extents", message);
    int64_t rest = size;
    int32_t rest_axis = -1;
    tensor->rank = 0;
    for (const cJSON *child = item->child; child; child = child->next, tensor->rank++) {
        int64_t extent = 1;
        if (size && rest_axis < 0 && is_rule(child) && strcmp(child->valuestring, "rest") == 0)
            rest_axis = tensor->rank;
        else if (!read_extent(child, size, &extent, message))
            return fail_in_item(item, message);
        rest = extent ? rest / extent : 0;
        if (tensor->rank < SEGSUM_MAX_RANK)
            tensor->shape[tensor->rank] = extent;
    }
    if (rest_axis >= 0 && rest_axis < SEGSUM_MAX_RANK)
        tensor->shape[rest_axis] = rest;
    return true;
}

bool shape_scales(const cJSON *item) {
    for (const cJSON *extent = item ? item->child : NULL; extent; extent = extent->next)
        if (is_rule(extent))
            return true;
    return false;
}
