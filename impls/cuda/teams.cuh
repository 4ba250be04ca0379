/* How a block shares out rows of any width. Columns are cut into strips no wider than a warp, and a
 * block takes one strip. Its threads form teams, one thread to a column, and each team takes the
 * rows after those of the team before. At width 1, a team is a thread. */
#ifndef CUDA_TEAMS_CUH
#define CUDA_TEAMS_CUH

#include "kernels.cuh"

struct Strips {
    int64_t width;
    unsigned count;
    int columns;    /* of a strip; the last may use fewer */
    int warp_teams; /* no team straddles two warps, so some lanes may be left over */

    __host__ __device__ explicit constexpr Strips(int64_t width_)
        : width(width_), count(static_cast<unsigned>(divide_up(width, WARP_THREADS))),
          columns(static_cast<int>(divide_up(width, count))), warp_teams(WARP_THREADS / columns) {}

    __host__ __device__ constexpr int block_teams() const { return BLOCK_WARPS * warp_teams; }
};

/* The calling thread's place. Neighbouring blocks take the strips of the same rows, so they read
 * memory in order and find each other's indices in the cache. */
struct Seat {
    int warp, lane, team;
    int column;          /* in the strip */
    int64_t part;        /* which of the grid's runs of rows */
    int64_t data_column; /* in the whole row */
    bool is_used;

    __device__ explicit Seat(const Strips &strips)
        : warp(static_cast<int>(threadIdx.x / WARP_THREADS)),
          lane(static_cast<int>(threadIdx.x % WARP_THREADS)),
          team(warp * strips.warp_teams + lane / strips.columns), column(lane % strips.columns),
          part(blockIdx.x / strips.count),
          data_column(int64_t{blockIdx.x % strips.count} * strips.columns + column),
          is_used(lane < strips.warp_teams * strips.columns && data_column < strips.width) {}
};

/* A segmented scan over the block's teams. Each says whether a segment ends in its rows, and gives
 * its `tail`: the sum of its rows after the last such end. It gets back what the teams before it
 * hold of the segment that is open at its first row. Nothing is ever subtracted, so no rounding
 * error or NaN crosses into another segment. Every thread of the block must call this, once. */
template <class T>
__device__ T open_sum_before(const Strips &strips, const Seat &seat, bool ends, T tail) {
    __shared__ T warp_tails[BLOCK_WARPS][WARP_THREADS];
    __shared__ bool warp_ends[BLOCK_WARPS];

    /* One vote tells each lane how far back to add, so no flag needs shuffling. */
    const int leader = seat.lane - seat.column;
    const unsigned ending_teams = __ballot_sync(WHOLE_WARP, ends && seat.column == 0);
    const unsigned ending_before = ending_teams & ((1U << leader) - 1);
    const int reach = ends ? leader : max(0, WARP_THREADS - 1 - __clz(ending_before));
    for (int distance = strips.columns; distance < WARP_THREADS; distance *= 2) {
        const T earlier = __shfl_up_sync(WHOLE_WARP, tail, distance);
        if (seat.lane - distance >= reach)
            tail += earlier;
    }
    const T previous_team = __shfl_up_sync(WHOLE_WARP, tail, strips.columns);

    if (leader == (strips.warp_teams - 1) * strips.columns)
        warp_tails[seat.warp][seat.column] = tail;
    if (seat.lane == 0)
        warp_ends[seat.warp] = ending_teams != 0;
    __syncthreads();

    if (ending_before)
        return previous_team;
    T sum = 0;
#pragma unroll
    for (int warp = 0; warp < BLOCK_WARPS - 1; warp++)
        if (warp < seat.warp)
            sum = (warp_ends[warp] ? 0 : sum) + warp_tails[warp][seat.column];
    return leader == 0 ? sum : sum + previous_team;
}

#endif
