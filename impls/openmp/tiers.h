/* A tier is the kernels, compiled for one instruction set. */
#ifndef OPENMP_TIERS_H
#define OPENMP_TIERS_H

#include <segsum/plugin.h>
#include <stdbool.h>

typedef segsum_status kernel_function(const segsum_call *call, int thread_count);

typedef struct {
    const char *name;
    kernel_function *run;
    bool (*is_available)(void); /* NULL if it always is */
    const char *needs;
} tier;

/* The fastest first. The last runs anywhere. */
extern const tier tiers[];
extern const size_t tier_count;

#endif
