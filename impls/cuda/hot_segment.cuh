/* The one id that a warp keeps in registers, and the calling thread's share of its rows. A float
 * atomic in shared memory is a compare-and-swap loop, so lanes with one id would take turns even in
 * the cache. */
#ifndef CUDA_HOT_SEGMENT_CUH
#define CUDA_HOT_SEGMENT_CUH

#include "cache.cuh"
#include "indices.cuh"

template <class Reduction>
struct HotSegment {
    /* Lanes that a rival must lead by, so that chance alone seldom changes the id. */
    static constexpr int LEAD = 4;

    int64_t id = NO_INDEX;
    typename Reduction::partial sum = Reduction::identity();
    unsigned count = 0;

    __device__ void add(typename Reduction::partial term) {
        sum = Reduction::combine(sum, term);
        count++;
    }

    /* For the whole warp. An id that some thread has in both its first and its third row is likely
     * to be frequent. It takes over if it wins a vote among the second rows. */
    template <int BATCH>
    __device__ void reconsider(const int64_t (&ids)[BATCH], const Cache<Reduction> &cache) {
        const unsigned repeaters = __ballot_sync(WHOLE_WARP, ids[0] == ids[2]);
        const int proposer = max(__ffs(static_cast<int>(repeaters)) - 1, 0);
        const int64_t rival = __shfl_sync(WHOLE_WARP, ids[0], proposer);
        const int votes_for = __popc(__ballot_sync(WHOLE_WARP, ids[1] == rival));
        const int votes_against = __popc(__ballot_sync(WHOLE_WARP, ids[1] == id));
        if (rival >= 0 && votes_for >= votes_against + LEAD) {
            retire(cache);
            *this = {rival};
        }
    }

    /* For the whole warp, whose teams' shares go into the cache as one. */
    __device__ void retire(const Cache<Reduction> &cache) {
        if (id == NO_INDEX)
            return;
        const Seat &seat = cache.seat;
        const int team_lanes = cache.teams.team_lanes;
#pragma unroll 1
        for (int distance = team_lanes; distance < WARP_THREADS; distance *= 2) {
            const auto later_sum = __shfl_down_sync(WHOLE_WARP, sum, distance);
            const unsigned later_count = __shfl_down_sync(WHOLE_WARP, count, distance);
            if (seat.lane + distance < WARP_THREADS)
                sum = Reduction::combine(sum, later_sum), count += later_count;
        }
        if (seat.is_used && seat.lane < team_lanes)
            cache.add(id, Cells<Reduction>::to_cell(sum), count);
    }
};

#endif
