#include "base/json_write.h"

#include "base/json_read.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static cJSON *create_text(const char *text) {
    const size_t length = strlen(text);
    char *repaired = utf8_length(text, length) < length ? printable_copy(text) : NULL;
    cJSON *item = must(cJSON_CreateString(repaired ? repaired : text));
    free(repaired);
    return item;
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    if (text)
        cJSON_AddItemToObject(object, key, create_text(text));
}

static cJSON *create_number(double number) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", DBL_DIG, number);
    if (strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.*g", DBL_DECIMAL_DIG, number);
    return must(isfinite(number) ? cJSON_CreateRaw(text) : cJSON_CreateNull());
}

void json_add_number(cJSON *object, const char *key, double number) {
    if (isfinite(number))
        cJSON_AddItemToObject(object, key, create_number(number));
}

void json_add_numbers(cJSON *object, const char *key, const double *numbers, size_t count) {
    cJSON *array = must(cJSON_AddArrayToObject(object, key));
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, create_number(numbers[i]));
}

void json_add_texts(cJSON *object, const char *key, const char *const *texts, size_t count) {
    cJSON *array = must(cJSON_AddArrayToObject(object, key));
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, create_text(texts[i]));
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = must(cJSON_CreateObject());
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_write_and_delete(FILE *stream, cJSON *root) {
    char *text = must(cJSON_Print(root));
    fprintf(stream, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(root);
}

void json_write_with_list(FILE *stream, cJSON *root, const json_list *list) {
    char *head = must(cJSON_Print(root));
    cJSON_Delete(root);
    *strrchr(head, '\n') = '\0'; /* before the closing brace */
    fprintf(stream, "%s,\n\t\"%s\":\t[", head, list->key);
    cJSON_free(head);
    for (size_t i = 0; i < list->count; i++) {
        cJSON *object = must(cJSON_CreateObject());
        list->fill(object, list->items, i);
        char *line = must(cJSON_PrintUnformatted(object));
        fprintf(stream, "%s\n\t\t%s", i ? "," : "", line);
        cJSON_free(line);
        cJSON_Delete(object);
    }
    fputs("\n\t]\n}\n", stream);
}
