/* Ragged, sorted and bag cut rows and segments together (merge path) into tiles of equal size, so a
 * tile costs the same whether it holds part of one giant segment or thousands of empty ones. The
 * cuts depend on the call alone, never on the device. */
#ifndef CUDA_TILING_CUH
#define CUDA_TILING_CUH

#include "teams.cuh"

/* How many segments are finished and how many rows are taken before some step of the path. */
struct alignas(VECTOR_BYTES) Cut {
    int64_t segment, row;
};

/* A tile cannot finish the segments at its two edges. Its head is its share of the first segment
 * that ends in it, and its carry is its share of the one that it leaves open. */
struct alignas(VECTOR_BYTES) Edges {
    static constexpr int64_t NO_HEAD = -1;

    int64_t head_segment; /* NO_HEAD if no segment ends in the tile */
    int64_t head_count, carry_count;
};

/* What a run of tiles leaves in the workspace: for each, its Edges and two rows of partials. */
struct Leftovers {
    int64_t count;
    Edges *edges;
    void *heads, *carries;

    Leftovers(const segsum_call &call, int64_t count_, Workspace &workspace)
        : count(count_), edges(workspace.take<Edges>(count * sizeof(Edges))),
          heads(workspace.take(count * call.width * partial_size(call.dtype))),
          carries(workspace.take(count * call.width * partial_size(call.dtype))) {}
};

/* How a block gets its rows: see narrow.cu and wide.cu. */
enum class Shape { NARROW, WIDE, WIDE_IN_VECTORS };

/* The rows of a narrow team, which make a tile about 23 KiB of partials. Each count is an odd
 * number of words, or of 8-byte elements, so that neighbouring teams read different banks. */
__host__ __device__ constexpr int narrow_team_rows(size_t element_size) {
    return element_size == 2 ? 22 : element_size == 4 ? 23 : 11;
}

/* The rows that a wide team has in flight. It takes an odd number of batches, for the same reason.
 */
constexpr int WIDE_BATCH = 6;
constexpr int MAX_WIDE_STEPS = BLOCK_THREADS * WIDE_BATCH;

struct Tiling {
    segsum_kernel kernel;
    int64_t row_count, segment_count; /* a bag has a row for each gather index */
    Teams teams;
    int team_rows;
    int tile_steps; /* rows plus segments */
    Leftovers tiles;
    Cut *cuts; /* where each tile starts, or null if each block finds its own */
    const int64_t *indices = nullptr;
    int *invalid = nullptr;

    Tiling(const segsum_call &call, Shape shape, Workspace &workspace);

    dim3 grid() const { return blocks_for(tiles.count * teams.strips); }
};

cudaError_t reduce_narrow_tiles(const segsum_call &call, const Tiling &tiling);
cudaError_t reduce_wide_tiles(const segsum_call &call, const Tiling &tiling, bool in_vectors);

/* Finishes the segments whose heads the tiles have left. */
cudaError_t join_tiles(const segsum_call &call, Leftovers tiles, Workspace workspace);
size_t join_workspace_size(const segsum_call &call, int64_t tile_count);

#endif
