/* Where a tile's segments end, in shared memory. Splits and ids are both turned into this one form,
 * so the walk never sees either. For a tile with segments of 2, 0 and 1 terms and then 2 terms of
 * the open one:
 *
 *     term         0  1  2  3  4          segment    0  1  2  3  4
 *     ending_with  -  0  2  -  3          start_of   -  2  2  3  5
 *
 * The last term always ends a segment, if only the open one. */
#ifndef CUDA_MARKS_CUH
#define CUDA_MARKS_CUH

#include "kernels.cuh"

/* The terms and the segments together are at most a tile's steps, so the two lists share one array:
 * the terms' from its start, and the segments' backwards from its end. */
struct Marks {
    static constexpr int NONE = UINT16_MAX;

    uint16_t *cells;
    int cell_count;

    /* The segment that ends with this term, or NONE. */
    __device__ uint16_t &ending_with(unsigned term) const { return cells[term]; }

    /* The segment's first term. It is not set for segment 0, and need not be for one that is empty
     * and follows an empty one. */
    __device__ uint16_t &start_of(unsigned segment) const {
        return cells[cell_count - 1 - segment];
    }

    __device__ int term_count(int segment) const {
        const int begin = segment == 0 ? 0 : start_of(segment), end = start_of(segment + 1);
        return begin == NONE || end == NONE ? 0 : end - begin;
    }
};

/* For every thread of the block: marks that are all NONE after its next barrier. */
template <int MAX_STEPS, int BATCH>
__device__ Marks blank_marks() {
    /* A batch may reach past the last term, and the open segment adds a start and an end. */
    constexpr int CELLS = MAX_STEPS + BATCH + 2;
    constexpr int VECTORS = divide_up(CELLS, VECTOR_LENGTH<uint16_t>);
    __shared__ uint4 vectors[VECTORS];
#pragma unroll
    for (unsigned first = 0; first < VECTORS; first += BLOCK_THREADS)
        if (first + threadIdx.x < VECTORS)
            vectors[first + threadIdx.x] = {~0U, ~0U, ~0U, ~0U};
    return {reinterpret_cast<uint16_t *>(vectors), CELLS};
}

#endif
