/* A bag is a ragged segment whose rows are looked up through `gather`, so it takes ragged's tiles,
 * cut over the gather indices. A block first checks its own indices and puts them in shared memory.
 * A row then waits for one load from global memory, and not for two in a row. */
#ifndef CUDA_BAG_CUH
#define CUDA_BAG_CUH

#include "marks.cuh"
#include "pack.cuh"

/* In any other kernel `gather` is null, and every row stands for itself. */
template <class Each>
struct Bag {
    using weight = typename Each::partial;
    static constexpr bool CAN_GATHER = Each::IS_FLOAT, CAN_WEIGH = CAN_GATHER && Each::IS_SUM;

    const int64_t *gather = nullptr;
    const typename Each::stored *weights = nullptr;
    int64_t table_rows;
    int capacity = 0;

    Bag(const segsum_call &call, const Tiling &tiling) : table_rows(call.row_count) {
        if (call.kernel != SEGSUM_BAG)
            return;
        gather = address<int64_t>(call.gather);
        weights = call.weights->bytes ? address<typename Each::stored>(call.weights) : nullptr;
        capacity = tiling.tile_steps;
    }

    size_t shared_bytes() const { return capacity * (sizeof(int64_t) + sizeof(weight)); }

    __device__ int64_t *own_rows() const { return segsum::dynamic_shared<int64_t>(); }
    __device__ weight *own_weights() const {
        return reinterpret_cast<weight *>(own_rows() + capacity);
    }

    /* For every thread of the block. Returns whether this one's indices were valid. */
    __device__ bool fetch(const Each &each, const Tile &tile) const {
        bool valid = true;
        const int count = CAN_GATHER && gather ? tile.row_count : 0;
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x); i < count; i += BLOCK_THREADS) {
            const int64_t row = __ldg(&gather[tile.first_row + i]);
            if (CAN_WEIGH && weights)
                own_weights()[i] = each.lift(__ldg(&weights[tile.first_row + i]));
            own_rows()[i] = row;
            valid &= row >= 0 && row < table_rows;
        }
        return valid;
    }

    /* Loads a batch of the tile's rows from `first` up to `end`, in the column of `values`. */
    template <class Stored>
    __device__ void load_rows(const Tile &tile, int first, int end, const Stored *values,
                              int64_t width, Stored (&terms)[WIDE_BATCH]) const {
        if (CAN_GATHER && gather) {
#pragma unroll
            for (int k = 0; k < WIDE_BATCH; k++)
                if (first + k < end)
                    terms[k] = load(&values[own_rows()[first + k] * width]);
        } else {
            values += (tile.first_row + first) * width;
#pragma unroll
            for (int k = 0; k < WIDE_BATCH; k++, values += width)
                if (first + k < end)
                    terms[k] = load(values);
        }
    }

    template <int LENGTH>
    __device__ Pack<weight, LENGTH> weigh([[maybe_unused]] int row,
                                          Pack<weight, LENGTH> term) const {
        if constexpr (CAN_WEIGH) {
            /* A product with 1 is free: it fuses with the addition that follows. */
            const weight factor = weights ? own_weights()[row] : 1;
#pragma unroll
            for (weight &element : term.elements)
                element *= factor;
        }
        return term;
    }
};

#endif
