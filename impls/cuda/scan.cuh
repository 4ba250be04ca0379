/* Mends the segments that cross from team to team of a block. */
#ifndef CUDA_SCAN_CUH
#define CUDA_SCAN_CUH

#include "teams.cuh"

/* __shfl_up_sync() for any type, a word at a time. */
template <class T>
__device__ T shuffle_up(T value, int distance) {
    constexpr size_t WORD_BYTES = sizeof(unsigned);
    unsigned words[sizeof(T) / WORD_BYTES];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned &word : words)
        word = __shfl_up_sync(WHOLE_WARP, word, distance);
    memcpy(&value, words, sizeof value);
    return value;
}

/* What the earlier teams of the block hold of the segment that is open where a team starts. */
template <class Partial>
struct Carried {
    Partial sum;
    bool has_start; /* one of them has a head, so that segment starts in this block */
};

/* A segmented scan: gives each team the carries before it, back to that of the nearest team with a
 * head. Nothing is ever subtracted, so no rounding error or NaN crosses into another segment. Every
 * thread of the block must call this, once. */
template <class Reduction, class Partial>
__device__ Carried<Partial> scan_teams(const Teams &teams, const Seat &seat, bool has_head,
                                       Partial carry) {
    __shared__ Partial warp_carries[BLOCK_WARPS][WARP_THREADS];
    __shared__ bool warp_has_head[BLOCK_WARPS];

    /* Within the warp, by shuffles over doubling distances. A vote gives a bit for the first lane
     * of each team with a head. The highest that is not after its own team is as far as a lane
     * adds. */
    const int leader = seat.lane - seat.team_lane;
    const unsigned heads = __ballot_sync(WHOLE_WARP, has_head && seat.team_lane == 0);
    const unsigned earlier_heads = heads & ((1U << leader) - 1);
    const int nearest_head = WARP_THREADS - 1 - __clz(static_cast<int>(earlier_heads));
    const int reach = has_head ? leader : max(0, nearest_head);
    for (int distance = teams.team_lanes; distance < WARP_THREADS; distance *= 2) {
        const Partial earlier = shuffle_up(carry, distance);
        if (seat.lane - distance >= reach)
            carry = Reduction::combine(earlier, carry);
    }
    const Partial previous_team = shuffle_up(carry, teams.team_lanes);

    /* Between warps, through shared memory. A warp's carry is now its last team's. */
    if (leader == (teams.per_warp - 1) * teams.team_lanes)
        warp_carries[seat.warp][seat.team_lane] = carry;
    if (seat.lane == 0)
        warp_has_head[seat.warp] = heads != 0;
    __syncthreads();

    Carried<Partial> carried = {leader > 0 ? previous_team : Reduction::identity(),
                                earlier_heads != 0};
#pragma unroll 1
    for (int warp = seat.warp - teams.team_warps; warp >= 0 && !carried.has_start;
         warp -= teams.team_warps)
        carried = {Reduction::combine(warp_carries[warp][seat.team_lane], carried.sum),
                   warp_has_head[warp]};
    return carried;
}

#endif
