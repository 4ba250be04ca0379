/* Neighbouring elements of a float tensor, as a vector of doubles. */
#ifndef HARNESS_REFERENCE_LANES_H
#define HARNESS_REFERENCE_LANES_H

#include "base/wide_vectors.h"
#include "core/element.h"

enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

/* Through a pointer, since the way to return a vector depends on the instruction set. */
ALWAYS_INLINE void read_lanes(const segsum_tensor *tensor, int64_t first, lanes *into) {
    if (tensor->dtype == SEGSUM_FLOAT32) {
        const float *from = (const float *)tensor->data + first;
        *into = (lanes){from[0], from[1], from[2], from[3]};
    } else {
        *into = (lanes){real_at(tensor, first), real_at(tensor, first + 1),
                        real_at(tensor, first + 2), real_at(tensor, first + 3)};
    }
}

#endif
