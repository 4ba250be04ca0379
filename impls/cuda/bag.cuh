/* Rows (see merge_path.cuh) for a bag. A bag is a ragged segment whose rows are looked up, so it
 * takes ragged's tiles, cut over the gather indices, and only the source of the rows differs.
 *
 * The block first checks its tile's indices and puts them in shared memory, with the weights. A
 * batch then waits for one trip to global memory, and not for two in a row. */
#ifndef CUDA_BAG_CUH
#define CUDA_BAG_CUH

#include "wide.cuh"

template <class Reduction>
struct GatheredRows : DirectRows<Reduction> {
    using Each = decltype(Reduction::each);
    using weight = typename Each::stored;

    struct WeightedBatch : Batch<Reduction, WIDE_BATCH> {
        bool has_weights;
        const weight *weights;

        __device__ auto term(const Reduction &reduction, int k) const {
            auto product = reduction.lift(this->rows[k]);
            if constexpr (Each::IS_SUM) {
                /* A product with 1 is free: it fuses with the addition that follows. */
                const auto factor = has_weights ? reduction.each.lift(weights[k]) : 1;
#pragma unroll
                for (auto &element : product.elements)
                    element *= factor;
            }
            return product;
        }
    };

    /* Of each term of the tile. */
    int64_t *row_numbers = segsum::dynamic_shared<int64_t>();
    weight *weights;
    bool has_weights, is_valid = true;

    static size_t shared_bytes(const Tiling &tiling) {
        return tiling.tile_steps * (sizeof(int64_t) + sizeof(weight));
    }

    __device__ GatheredRows(const Buffers &buffers, const Tiling &tiling, const Tile &tile,
                            const Seat &seat)
        : DirectRows<Reduction>(buffers, tiling, tile, seat),
          weights(reinterpret_cast<weight *>(row_numbers + tiling.tile_steps)),
          has_weights(buffers.weights) {
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x); i < tile.term_count; i += BLOCK_THREADS) {
            const int64_t row = segsum_index_at(buffers.gather, tile.first_term + i);
            if (has_weights)
                weights[i] = static_cast<const weight *>(buffers.weights)[tile.first_term + i];
            row_numbers[i] = row;
            is_valid &= row >= 0 && row < buffers.row_count;
        }
    }

    __device__ bool wait() const {
        return is_valid;
    }

    __device__ WeightedBatch load(int first, int end) const {
        WeightedBatch batch = {{}, has_weights, &weights[first]};
#pragma unroll
        for (int k = 0; k < WIDE_BATCH; k++)
            if (first + k < end)
                batch.rows[k] = ::load(this->column + row_numbers[first + k] * this->width);
        return batch;
    }
};

#endif
