/* The walk that ragged, sorted and bag share. A term is a row that a segment takes: term i is row
 * i, or in a bag row gather[i]. Taking a term is one step and finishing a segment is one, and the
 * steps are cut into tiles of equal length (merge path). So a block has the same work whether its
 * tile is part of one giant segment or holds thousands of empty ones.
 *
 * Within the tile, each team of threads (teams.cuh) takes a run of consecutive terms. A segment can
 * so be cut at two levels, and both are mended alike. Here are three runs, or three tiles:
 *
 *     terms    a a b b | b b b b | b c c d        a letter is a segment
 *     head     a a     |         | b              up to the first end, if there is one
 *     carry        b b | b b b b |       d        after the last end
 *
 * Segment c is finished where it lies. Segment b is the two carries and then the head. Between the
 * teams of a block a scan adds those up (scan.cuh). Between tiles they wait in the workspace
 * (tile_output.cuh) for a later launch (carries.cu), so no block ever waits for another.
 *
 * The walk is written against two policies, which narrow.cu, wide.cuh and bag.cuh supply:
 *
 *   Rows, where terms come from. Its constructor may start to fetch them.
 *     wait()             ends that; false if the thread met a row that does not exist
 *     load()             a team's next batch, which may hold anything past the tile's end
 *     with_constants()   tells the compiler what it can know of the tile's shape
 *   Sums, where a team's results go.
 *     head()             a place to keep the team's head until the scan
 *     put()              takes the tile's whole share of a segment
 *     flush()            writes what is left, empty segments included */
#ifndef CUDA_MERGE_PATH_CUH
#define CUDA_MERGE_PATH_CUH

#include "boundaries.cuh"
#include "scan.cuh"
#include "tile_output.cuh"

/* The call's buffers, but for the indices, which are the tiling's. */
struct Buffers {
    const void *values;
    void *output;
    int64_t row_count;
    segsum_indices gather;
    const void *weights; /* null if there are none */

    explicit Buffers(const segsum_call &call)
        : values(segsum_address(call.values)), output(segsum_address(call.output)),
          row_count(call.row_count), gather(segsum_indices_in(&call, call.gather)),
          weights(call.weights->bytes ? segsum_address(call.weights) : nullptr) {}
};

/* One column of a few consecutive terms. They are in flight together. */
template <class Reduction, int COUNT>
struct Batch {
    typename Reduction::stored rows[COUNT];

    __device__ auto term(const Reduction &reduction, int k) const {
        return reduction.lift(rows[k]);
    }
};

/* Sums the team's run, the terms from `begin` up to `end`. The tile's last term ends a segment, so
 * whatever a batch holds beyond it goes into a carry that no team takes up. */
template <class Reduction, class Rows, class Sums>
__device__ void reduce_run(const Reduction &reduction, const Teams &teams, const Seat &seat,
                           const Marks &marks, const Rows &rows, int begin, int end,
                           const Sums &sums) {
    int head_segment = Marks::NONE;
    auto sum = Reduction::identity();
#pragma unroll 1
    for (int first = begin; first < end; first += Rows::BATCH) {
        const auto batch = rows.load(first, end);
        const uint16_t *endings = &marks.ending_with(first);
#pragma unroll
        for (int k = 0; k < Rows::BATCH; k++) {
            sum = Reduction::combine(sum, batch.term(reduction, k));
            const int segment = endings[k];
            if (segment != Marks::NONE) {
                if (head_segment == Marks::NONE)
                    sums.head(segment) = sum;
                else
                    sums.put(segment, sum);
                sum = Reduction::identity();
            }
            head_segment = min(head_segment, segment); /* segments rise, and NONE is above all */
        }
    }

    /* What is left in `sum` is the team's carry. Its head takes up the carries before it. */
    const bool has_head = head_segment != Marks::NONE;
    const auto carried = scan_teams<Reduction>(teams, seat, has_head, sum).sum;
    if (has_head)
        sums.put(head_segment, Reduction::combine(carried, sums.head(head_segment)));
}

template <class Reduction, class Rows, class Sums>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(Rows::RESIDENT_BLOCKS))
    reduce_tile(Reduction reduction, Tiling tiling, Buffers buffers) {
    tiling.shape = Rows::with_constants(tiling.shape);
    const auto &[teams, team_terms] = tiling.shape;
    const Seat seat(teams);

    /* Find the tile, check its indices, and mark each term that ends a segment. */
    const Marks marks = blank_marks<Rows::MAX_STEPS, Rows::BATCH>();
    const Tile tile = find_tile(tiling, seat.part);
    const Rows rows(buffers, tiling, tile, seat);
    const bool has_valid_indices = mark_ends(tiling, tile, marks);
    const bool is_valid = __syncthreads_and(rows.wait() && has_valid_indices);
    const TileOutput<Reduction> output = {reduction, tiling, tile, marks, buffers.output};
    output.write_edges(seat);
    if (!is_valid)
        return raise_flag(tiling.invalid);

    const Sums sums = {output, seat};
    const int begin = seat.team * team_terms;
    const int end = seat.is_used ? min(begin + team_terms, tile.term_count) : 0;
    reduce_run(reduction, teams, seat, marks, rows, begin, end, sums);
    sums.flush();
}

#endif
