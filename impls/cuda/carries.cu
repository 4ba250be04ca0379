/* A segment that crosses tiles is the carries of a run of them, and then the head of the next. A
 * block joins those for a group of tiles. The group has a head and a carry in turn, so the next
 * launch treats it as one large tile, until a single group is left.
 *
 * Each segment has one writer, so this takes no atomics and no waiting between blocks, and its
 * order is fixed. A term passes through one team's run, a scan of the teams, and the same two for
 * each launch here. That stays below the 256 roundings that SEGSUM_BOUNDED allows, at any length.
 */
#include "carries.cuh"
#include "reduction.cuh"
#include "scan.cuh"

namespace {

/* A group is then at least 128 tiles, and a call of no more needs only one launch here. */
constexpr int MAX_TEAM_TILES = 16;
/* Tiles whose leftovers a thread has in flight. */
constexpr int BATCH = 8;

int64_t group_count(const Teams &teams, int64_t tile_count) {
    return divide_up(tile_count, teams.per_block * MAX_TEAM_TILES);
}

/* One column of part of a segment, and how many terms that is. It is a reduction to scan_teams().
 */
template <class Reduction>
struct Share {
    typename Reduction::partial sum;
    int64_t count;

    __device__ static Share identity() { return {Reduction::identity(), 0}; }
    __device__ static Share combine(const Share &left, const Share &right) {
        return {Reduction::combine(left.sum, right.sum), left.count + right.count};
    }
};

/* One column of what a tile, a team's run of tiles or a group cannot finish. */
template <class Reduction>
struct Ends {
    int64_t head_segment = Edges::NO_HEAD;
    Share<Reduction> head = Share<Reduction>::identity(), carry = Share<Reduction>::identity();

    __device__ bool has_head() const { return head_segment != Edges::NO_HEAD; }
};

/* The calling thread's column, in the leftovers and in the output. */
template <class Reduction>
struct Column {
    const Reduction &reduction;
    int64_t width, number;
    typename Reduction::stored *output;

    __device__ auto &in(void *rows, int64_t row) const {
        return static_cast<typename Reduction::partial *>(rows)[row * width + number];
    }

    __device__ void finish(int64_t segment, const Share<Reduction> &whole) const {
        output[segment * width + number] = reduction.finish(whole.sum, whole.count);
    }
};

/* A team walks a run of tiles as it walked a run of terms: it finishes the segments that lie within
 * the run, and is left with a head and a carry. */
template <class Reduction>
__device__ Ends<Reduction> join_run(const Column<Reduction> &column, const Leftovers &tiles,
                                    int64_t begin, int64_t end) {
    using share = Share<Reduction>;
    Ends<Reduction> run;
#pragma unroll 1
    for (int64_t first = begin; first < end; first += BATCH) {
        Ends<Reduction> batch[BATCH]; /* even the heads that are not there, so that it waits once */
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const int64_t tile = min(first + k, end - 1);
            const Edges edges = tiles.edges[tile];
            batch[k].head_segment = edges.head_segment;
            batch[k].head = {column.in(tiles.heads, tile), edges.head_count};
            batch[k].carry = {column.in(tiles.carries, tile), edges.carry_count};
        }
#pragma unroll
        for (int k = 0; k < BATCH && first + k < end; k++) {
            if (batch[k].has_head()) {
                const share closed = share::combine(run.carry, batch[k].head);
                if (run.has_head())
                    column.finish(batch[k].head_segment, closed);
                else
                    run.head_segment = batch[k].head_segment, run.head = closed;
                run.carry = share::identity();
            }
            run.carry = share::combine(run.carry, batch[k].carry);
        }
    }
    return run;
}

template <class Reduction>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(1))
    join_group(Reduction reduction, Teams teams, int team_tiles, Leftovers tiles, Leftovers groups,
               typename Reduction::stored *output) {
    using share = Share<Reduction>;
    const Seat seat(teams);
    const Column<Reduction> column = {reduction, teams.width, seat.column, output};
    const int64_t begin = (seat.part * teams.per_block + seat.team) * team_tiles;
    const int64_t end = seat.is_used ? min(begin + team_tiles, tiles.count) : 0;
    const Ends<Reduction> run = join_run(column, tiles, begin, end);

    /* A team's head takes up the carries before it. That makes its segment whole, unless it is the
     * group's first head and another group may come before. */
    const auto carried = scan_teams<share>(teams, seat, run.has_head(), run.carry);
    const share head = share::combine(carried.sum, run.head);
    if (run.has_head() && (carried.has_start || groups.count == 1))
        column.finish(run.head_segment, head);
    if (!seat.is_used || groups.count == 1)
        return;

    /* The last team leaves the group's carry, and says so if the group has no head. */
    Edges &edges = groups.edges[seat.part];
    const bool is_last = seat.team == teams.per_block - 1;
    if (!carried.has_start && (run.has_head() || is_last)) {
        column.in(groups.heads, seat.part) = head.sum;
        if (seat.column == 0)
            edges.head_segment = run.head_segment, edges.head_count = head.count;
    }
    if (is_last) {
        const share carry = run.has_head() ? run.carry : share::combine(carried.sum, run.carry);
        column.in(groups.carries, seat.part) = carry.sum;
        if (seat.column == 0)
            edges.carry_count = carry.count;
    }
}

} // namespace

size_t join_workspace_size(const segsum_call &call, int64_t tile_count) {
    Workspace workspace;
    while (tile_count > 1)
        tile_count = Leftovers(call, group_count(Teams(call.width), tile_count), workspace).count;
    return workspace.used;
}

cudaError_t join_tiles(const segsum_call &call, Leftovers tiles, Workspace workspace) {
    const Teams teams(call.width);
    while (tiles.count > 1) {
        const Leftovers groups(call, group_count(teams, tiles.count), workspace);
        const auto team_tiles =
            static_cast<int>(divide_up(tiles.count, groups.count * teams.per_block));
        SEGSUM_CUDA_TRY(with_reduction(call, [&](auto reduction) {
            using Reduction = decltype(reduction);
            return launch(join_group<Reduction>,
                          {blocks_for(groups.count * teams.strips), BLOCK_THREADS}, reduction,
                          teams, team_tiles, tiles, groups,
                          address<typename Reduction::stored>(call.output));
        }));
        tiles = groups;
    }
    return cudaSuccess;
}
