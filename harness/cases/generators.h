/* The tensor forms that make many elements from a few words. Each takes the form's object, and
 * fills a zeroed tensor; if that has no data, it only checks the object. Released case files depend
 * on these numbers: they can never change. */
#ifndef HARNESS_CASES_GENERATORS_H
#define HARNESS_CASES_GENERATORS_H

#include "harness/cases/fields.h"
#include "harness/random.h"

bool generate_fill(const cJSON *form, const segsum_tensor *tensor, char *message);
bool generate_runs(const cJSON *form, const segsum_tensor *tensor, char *message);
bool generate_uniform(const cJSON *form, const segsum_tensor *tensor, char *message);
bool generate_integers(const cJSON *form, const segsum_tensor *tensor, char *message);

bool read_seed(const cJSON *form, random_stream *stream, char *message);

/* From 0 up to, but not including, 1. */
static inline double random_fraction(random_stream *stream) {
    return (double)(int64_t)(random_next(stream) >> 11) * 0x1p-53;
}

/* Both bounds included, even where they span all of int64. */
static inline int64_t random_between(random_stream *stream, const int64_t bounds[2]) {
    const uint64_t bits = random_next(stream), span = (uint64_t)bounds[1] - (uint64_t)bounds[0];
    return (int64_t)((uint64_t)bounds[0] +
                     (uint64_t)(((unsigned __int128)bits * span + bits) >> 64));
}

#endif
