/* How ragged, sorted and bag cut a call into tiles, one for each block. The cuts depend on the call
 * alone, never on the device. */
#ifndef CUDA_TILING_CUH
#define CUDA_TILING_CUH

#include "carries.cuh"
#include "indices.cuh"
#include "teams.cuh"

/* How many segments are finished and how many terms are taken before some step of the path. */
struct alignas(VECTOR_BYTES) Cut {
    int64_t segment, term;
};

/* What lies between two cuts. Within a tile, terms and segments count from its first. Those below
 * segment_count end in it, and segment number segment_count is the one that it leaves open. */
struct Tile {
    int64_t number, first_term, first_segment;
    int term_count, segment_count;
};

/* A tile has a run of `team_terms` steps for each team of its block. */
struct TileShape {
    Teams teams;
    int team_terms;

    int steps() const { return teams.per_block * team_terms; }
};

struct Tiling {
    segsum_kernel kernel;
    int64_t term_count, segment_count;
    TileShape shape;
    int tile_steps;
    Leftovers tiles;
    Cut *cuts; /* where each tile starts, or null if each block finds its own */

    segsum_indices indices = {};
    int *invalid = nullptr;

    Tiling(const segsum_call &call, TileShape shape, Workspace &workspace);

    __device__ int64_t index(int64_t place) const { return segsum_index_at(indices, place); }
    dim3 grid() const { return blocks_for(tiles.count * shape.teams.strips); }
};

/* In narrow.cu. */
TileShape narrow_shape(const segsum_call &call);
cudaError_t reduce_narrow_tiles(const segsum_call &call, const Tiling &tiling);

/* In wide.cu. With `in_vectors`, a thread's column is 16 bytes of each row. */
TileShape wide_shape(const segsum_call &call, bool in_vectors);
cudaError_t reduce_wide_tiles(const segsum_call &call, const Tiling &tiling, bool in_vectors);

#endif
