/* A tile cannot finish the segments at its two edges, so it leaves its shares of them in the
 * workspace. Its head is its share of the first segment that ends in it, and its carry is its share
 * of the one that it leaves open. */
#ifndef CUDA_CARRIES_CUH
#define CUDA_CARRIES_CUH

#include "kernels.cuh"

struct alignas(VECTOR_BYTES) Edges {
    static constexpr int64_t NO_HEAD = -1;

    int64_t head_segment;            /* NO_HEAD if no segment ends in the tile */
    int64_t head_count, carry_count; /* of their terms, which finish() needs */
};

/* What `count` consecutive tiles leave: for each, its Edges and two rows of partials. */
struct Leftovers {
    int64_t count;
    Edges *edges;
    void *heads, *carries;

    Leftovers(const segsum_call &call, int64_t count_, Workspace &workspace)
        : count(count_), edges(workspace.take<Edges>(count * sizeof(Edges))),
          heads(workspace.take(count * call.width * partial_size(call.dtype))),
          carries(workspace.take(count * call.width * partial_size(call.dtype))) {}
};

/* Finishes the segments whose heads the tiles have left. */
cudaError_t join_tiles(const segsum_call &call, Leftovers tiles, Workspace workspace);
size_t join_workspace_size(const segsum_call &call, int64_t tile_count);

#endif
