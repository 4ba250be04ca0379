/* Several neighbouring elements that a thread loads and stores as one. The address is worked out
 * once for all of them, and that is where most of a reduction's instructions go. */
#ifndef CUDA_PACK_CUH
#define CUDA_PACK_CUH

#include "reduction.cuh"

template <class T, int LENGTH>
struct alignas(LENGTH * sizeof(T) < VECTOR_BYTES ? LENGTH * sizeof(T) : VECTOR_BYTES) Pack {
    T elements[LENGTH];
};

/* Reads what the launch does not write. Left to itself, nvcc takes a pack of halves one by one. */
template <class T, int LENGTH>
__device__ Pack<T, LENGTH> load(const Pack<T, LENGTH> *pack) {
    if constexpr (LENGTH == 1) {
        return {{__ldg(pack->elements)}};
    } else {
        static_assert(sizeof *pack == sizeof(uint4));
        const uint4 bits = __ldg(reinterpret_cast<const uint4 *>(pack));
        Pack<T, LENGTH> loaded;
        memcpy(static_cast<void *>(&loaded), &bits, sizeof loaded);
        return loaded;
    }
}

/* A reduction of packs: `Each`, element by element. */
template <class Each, int LENGTH>
struct Packed {
    using stored = Pack<typename Each::stored, LENGTH>;
    using partial = Pack<typename Each::partial, LENGTH>;

    Each each;

    template <class Result, class Make>
    __device__ static Result make_each(Make make) {
        Result pack;
#pragma unroll
        for (int i = 0; i < LENGTH; i++)
            pack.elements[i] = make(i);
        return pack;
    }

    __device__ static partial identity() {
        return make_each<partial>([](int) { return Each::identity(); });
    }

    __device__ stored padding() const {
        return make_each<stored>([&](int) { return each.padding(); });
    }

    __device__ partial lift(const stored &value) const {
        return make_each<partial>([&](int i) { return each.lift(value.elements[i]); });
    }

    __device__ static partial combine(const partial &left, const partial &right) {
        return make_each<partial>(
            [&](int i) { return Each::combine(left.elements[i], right.elements[i]); });
    }

    __device__ stored finish(const partial &result, int64_t count) const {
        return make_each<stored>([&](int i) { return each.finish(result.elements[i], count); });
    }
};

#endif
