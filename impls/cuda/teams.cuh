/* How a block shares out rows of any width. Columns are cut into strips, about a warp wide, and a
 * block takes one strip. Its threads form teams, one thread to a column, and each team takes rows
 * of its own. At width 1, a team is a thread. A column may be a pack of elements. */
#ifndef CUDA_TEAMS_CUH
#define CUDA_TEAMS_CUH

#include "kernels.cuh"

struct Teams {
    int64_t width;
    int team_warps; /* side by side across the strip: 1, but see for_few() */
    unsigned strips;
    int team_lanes;          /* in each of a team's warps */
    int columns;             /* of a strip; the last may use fewer */
    int per_warp, per_block; /* some lanes and warps may be left over */

    __host__ __device__ explicit constexpr Teams(int64_t width_, int team_warps_ = 1)
        : width(width_), team_warps(team_warps_),
          strips(static_cast<unsigned>(divide_up(width, WARP_THREADS * team_warps))),
          team_lanes(static_cast<int>(divide_up(width, int64_t{strips} * team_warps))),
          columns(team_lanes * team_warps), per_warp(WARP_THREADS / team_lanes),
          per_block(BLOCK_WARPS / team_warps * per_warp) {}

    /* A call of a few very wide rows keeps only `busy_teams` teams busy, so the warps that would
     * idle take more columns instead. */
    static Teams for_few(int64_t busy_teams, int64_t width, int64_t max_columns = BLOCK_THREADS) {
        int warps = BLOCK_WARPS;
        while (warps > 1 && (busy_teams * warps > BLOCK_WARPS || warps * WARP_THREADS > width ||
                             warps * WARP_THREADS > max_columns))
            warps /= 2;
        return Teams(width, warps);
    }
};

/* The calling thread's place. Neighbouring blocks take the strips of the same rows, so they read
 * memory in order and find each other's indices in the cache. */
struct Seat {
    int warp, lane, team;
    int team_lane, strip_column;
    int64_t part;   /* which of the grid's runs of rows */
    int64_t column; /* in the whole row */
    bool is_used;

    __device__ explicit Seat(const Teams &teams)
        : warp(static_cast<int>(threadIdx.x / WARP_THREADS)),
          lane(static_cast<int>(threadIdx.x % WARP_THREADS)),
          team(warp / teams.team_warps * teams.per_warp + lane / teams.team_lanes),
          team_lane(lane % teams.team_lanes),
          strip_column(warp % teams.team_warps * teams.team_lanes + team_lane),
          part(blockIdx.x / teams.strips),
          column(int64_t{blockIdx.x % teams.strips} * teams.columns + strip_column),
          is_used(lane < teams.per_warp * teams.team_lanes && team < teams.per_block &&
                  column < teams.width) {}
};

#endif
