/* What a kernel needs to know of a dtype and a reduction, so that it is written once for all. The
 * names are those of segsum/sdk/reduction.h:
 *
 *   stored, partial    the type in memory; the type in registers, carries and private tables
 *   identity(), lift(), combine()    start a partial, make one of an element, and join two
 *   finish()           rounds once, divides for a mean, and gives an empty segment its value
 *   padding()          an element that changes nothing, to fill up a batch of loads
 *
 * Carries are combined as partials: adding one to the output would round a half twice. A mean is
 * a sum with another finish, and a min is the max of flipped values, so a kernel has 12 builds. */
#ifndef CUDA_REDUCTION_CUH
#define CUDA_REDUCTION_CUH

#include "kernels.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <limits>
#include <type_traits>

/* Integers are summed as unsigned: the bits are the same, and wrapping is defined. */
template <class Stored, class Partial = Stored>
struct Sum {
    using stored = Stored;
    using partial = Partial;
    static constexpr bool IS_FLOAT = std::is_floating_point_v<partial>, IS_SUM = true;

    bool is_mean;
    partial if_empty = 0;

    explicit Sum(const segsum_call &call) : is_mean(call.reduction == SEGSUM_MEAN) {
        if (is_mean && call.empty == SEGSUM_EMPTY_IDENTITY)
            if_empty = std::numeric_limits<partial>::quiet_NaN();
    }

    __device__ static partial identity() { return 0; }
    __device__ stored padding() const { return static_cast<stored>(identity()); }
    __device__ partial lift(stored value) const { return static_cast<partial>(value); }
    __device__ static partial combine(partial left, partial right) { return left + right; }

    __device__ stored finish(partial result, int64_t count) const {
        if (IS_FLOAT && is_mean)
            result = (count == 0 ? if_empty : result) / static_cast<partial>(count ? count : 1);
        return static_cast<stored>(result);
    }
};

template <class Stored, class Partial = Stored>
struct Max {
    using stored = Stored;
    using partial = Partial;
    using limits = std::numeric_limits<partial>;
    static constexpr bool IS_FLOAT = std::is_floating_point_v<partial>, IS_SUM = false;
    static constexpr partial BOTTOM = IS_FLOAT ? -limits::infinity() : limits::lowest();

    bool is_min;
    partial if_empty = 0;

    explicit Max(const segsum_call &call, partial lowest_finite = limits::lowest())
        : is_min(call.reduction == SEGSUM_MIN) {
        if (call.empty != SEGSUM_EMPTY_ZERO)
            if_empty = flip(call.empty == SEGSUM_EMPTY_FINITE ? lowest_finite : BOTTOM);
    }

    /* Turns the order round for a min, and back again. The lowest integer has no negative. */
    __host__ __device__ partial flip(partial value) const {
        if constexpr (IS_FLOAT)
            return is_min ? -value : value;
        else
            return is_min ? ~value : value;
    }

    __device__ static partial identity() { return BOTTOM; }
    __device__ stored padding() const { return static_cast<stored>(flip(identity())); }
    __device__ partial lift(stored value) const { return flip(static_cast<partial>(value)); }

    /* Every comparison with a NaN is false, so one on the right is taken without asking. */
    __device__ static partial combine(partial left, partial right) {
        if constexpr (IS_FLOAT)
            right = isnan(left) ? left : right;
        return left > right ? left : right;
    }

    __device__ stored finish(partial result, int64_t count) const {
        return static_cast<stored>(count == 0 ? if_empty : flip(result));
    }
};

/* Calls `function` with the build that serves the call. */
template <class Function>
cudaError_t with_reduction(const segsum_call &call, Function function) {
    if (segsum_takes_extreme(&call)) {
        switch (call.dtype) {
        case SEGSUM_INT32:
            return function(Max<int32_t>(call));
        case SEGSUM_INT64:
            return function(Max<int64_t>(call));
        case SEGSUM_FLOAT32:
            return function(Max<float>(call));
        case SEGSUM_FLOAT64:
            return function(Max<double>(call));
        case SEGSUM_FLOAT16:
            return function(Max<__half, float>(call, -0x1.ffcp15F));
        default:
            assert(call.dtype == SEGSUM_BFLOAT16);
            return function(Max<__nv_bfloat16, float>(call, -0x1.fep127F));
        }
    }
    if (call.dtype == SEGSUM_FLOAT16)
        return function(Sum<__half, float>(call));
    if (call.dtype == SEGSUM_BFLOAT16)
        return function(Sum<__nv_bfloat16, float>(call));
    return segsum::with_value_type(call.dtype,
                                   [&](auto zero) { return function(Sum<decltype(zero)>(call)); });
}

#endif
