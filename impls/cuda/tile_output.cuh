/* Where a tile's share of each of its segments goes: finished into the output if that is all of the
 * segment, and otherwise into the workspace, as the tile's head or carry. */
#ifndef CUDA_TILE_OUTPUT_CUH
#define CUDA_TILE_OUTPUT_CUH

#include "marks.cuh"
#include "tiling.cuh"

template <class Reduction>
struct TileOutput {
    using stored = typename Reduction::stored;
    using partial = typename Reduction::partial;

    const Reduction &reduction;
    const Tiling &tiling;
    const Tile &tile;
    const Marks &marks;
    void *output;

    __device__ void write(int segment, int64_t column, const partial &sum) const {
        const int64_t width = tiling.shape.teams.width;
        const bool is_carry = segment == tile.segment_count;
        /* A call's only tile has all of its first segment, and so needs no launch to join it. */
        const bool is_head = segment == 0 && tiling.tiles.count > 1;
        if (is_carry || is_head) {
            void *rows = is_carry ? tiling.tiles.carries : tiling.tiles.heads;
            static_cast<partial *>(rows)[tile.number * width + column] = sum;
        } else {
            static_cast<stored *>(output)[(tile.first_segment + segment) * width + column] =
                reduction.finish(sum, marks.term_count(segment));
        }
    }

    /* For every thread of the block. The join reads these even if the indices were invalid. */
    __device__ void write_edges(const Seat &seat) const {
        if (threadIdx.x == 0 && seat.column == 0)
            tiling.tiles.edges[tile.number] = {
                tile.segment_count ? tile.first_segment : Edges::NO_HEAD, marks.term_count(0),
                marks.term_count(tile.segment_count)};
    }
};

#endif
