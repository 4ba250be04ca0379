/* Whole numbers from 1 up, of which k has a probability proportional to k^-exponent. */
#ifndef HARNESS_CASES_ZIPF_H
#define HARNESS_CASES_ZIPF_H

#include "harness/cases/generators.h"

/* Numbers up to this come from a table, and larger ones from the continuous curve, whose
 * probabilities are by then within about 0.1% of the true ones. */
enum { ZIPF_TABLE_SIZE = 64 };

typedef struct {
    double exponent; /* 0: no such law */
    double at_most[ZIPF_TABLE_SIZE];
} zipf_law;

bool zipf_read(const cJSON *exponent, zipf_law *law, char *message);
int64_t zipf_draw(const zipf_law *law, random_stream *stream);

#endif
