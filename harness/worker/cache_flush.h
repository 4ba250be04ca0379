#ifndef HARNESS_WORKER_CACHE_FLUSH_H
#define HARNESS_WORKER_CACHE_FLUSH_H

#include <stddef.h>

/* Evicts host memory from every cache. */
void flush_from_caches(const void *start, size_t bytes);

#endif
