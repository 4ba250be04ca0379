/* A report is many small pieces that all live until it is written, and are freed together. */
#ifndef REPORTS_SUMMARY_POOL_H
#define REPORTS_SUMMARY_POOL_H

#include <stddef.h>

typedef struct {
    void **blocks;
    size_t count;
} pool;

/* Takes over a block from malloc(), which may be NULL, and returns it. */
void *pool_keep(pool *memory, void *block);
__attribute__((returns_nonnull)) void *pool_array(pool *memory, size_t count, size_t item_size);
void pool_free(pool *memory);

__attribute__((format(printf, 2, 3))) const char *pool_text(pool *memory, const char *format, ...);
/* Leaves the separator out if either text is empty. */
const char *pool_join(pool *memory, const char *first, const char *separator, const char *second);
/* With commas between them. For a long list, which pool_join() would copy again for each item. */
const char *pool_list(pool *memory, const char *const *texts, size_t count);

#endif
