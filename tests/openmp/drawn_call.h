/* Seeded calls, of shapes that reach every way of reducing. There is one at a time. */
#ifndef TESTS_OPENMP_DRAWN_CALL_H
#define TESTS_OPENMP_DRAWN_CALL_H

#include <segsum/sdk/dispatch.h>
#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[below(COUNT(array))]

enum { MAX_ELEMENTS = 150000, MAX_BYTES = 40 << 20 };

extern segsum_call call; /* without its buffers */
extern char values[MAX_BYTES], weights[MAX_BYTES];
extern int64_t indices[MAX_BYTES / 8], gather[MAX_BYTES / 8], index_count, weight_count;

int64_t below(int64_t limit);

/* Sums of small integers are exact in any order. With a fraction, the order shows in the bits. */
void draw_call(int seed, segsum_kernel kernels, bool has_fraction);
void draw_reduction(void);
void draw_values(bool has_fraction);

void set_float(void *elements, int64_t i, double number);
double float_at(const void *elements, int64_t i);

#endif
