#include "reports/summary/pool.h"

#include "base/list.h"
#include "base/text.h"

#include <stdarg.h>

void *pool_keep(pool *memory, void *block) {
    LIST_APPEND(memory->blocks, memory->count) = block;
    return block;
}

void *pool_array(pool *memory, size_t count, size_t item_size) {
    return pool_keep(memory, must(calloc(count + 1, item_size)));
}

void pool_free(pool *memory) {
    for (size_t i = 0; i < memory->count; i++)
        free(memory->blocks[i]);
    free(memory->blocks);
}

const char *pool_text(pool *memory, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return pool_keep(memory, must(length < 0 ? NULL : text));
}

const char *pool_join(pool *memory, const char *first, const char *separator, const char *second) {
    if (!*first || !*second)
        return *first ? first : second;
    return pool_text(memory, "%s%s%s", first, separator, second);
}

const char *pool_list(pool *memory, const char *const *texts, size_t count) {
    growing_text list;
    FILE *stream = text_begin(&list);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%s", i ? ", " : "", texts[i]);
    return pool_keep(memory, text_end(&list));
}
