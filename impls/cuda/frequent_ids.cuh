/* Gives a few slots to the ids that a block keeps meeting. Each id may have only the slot that it
 * hashes to, and wins it for good by asking twice in a row, which a rare id seldom does. */
#ifndef CUDA_FREQUENT_IDS_CUH
#define CUDA_FREQUENT_IDS_CUH

#include "relaxed.cuh"

struct FrequentIds {
    static constexpr int SLOT_BITS = 6, SLOTS = 1 << SLOT_BITS;
    static constexpr unsigned long long FREE = ~0ULL;

    unsigned long long owners[SLOTS];
    unsigned last_askers[SLOTS]; /* only a hint, so it does not matter which of two writes stays */

    /* For every thread of the block, before a barrier. */
    __device__ void clear() {
        if (threadIdx.x < SLOTS)
            owners[threadIdx.x] = FREE, last_askers[threadIdx.x] = ~0U;
    }

    /* Fibonacci hashing: the top bits of a product with 2^32 over the golden ratio. It spreads ids
     * of any stride. */
    __device__ static int slot_of(int64_t id) {
        return static_cast<int>(static_cast<unsigned>(id) * 0x9e3779b1 >> (32 - SLOT_BITS));
    }

    __device__ void ask_for_slot(int64_t id) {
        const int slot = slot_of(id);
        if (load_relaxed(last_askers[slot]) != static_cast<unsigned>(id))
            store_relaxed(last_askers[slot], static_cast<unsigned>(id));
        else if (load_relaxed(owners[slot]) == FREE)
            atomicCAS(&owners[slot], FREE, id);
    }

    __device__ bool has_slot(int64_t id) const {
        return load_relaxed(owners[slot_of(id)]) == static_cast<unsigned long long>(id);
    }
};

#endif
