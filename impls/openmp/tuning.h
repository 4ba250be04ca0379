/* Constants chosen by measurement (on AMD Zen 3 and 5), or to keep the error bound. */
#ifndef OPENMP_TUNING_H
#define OPENMP_TUNING_H

enum {
    CACHE_LINE_BYTES = 64,

    /* A smaller call is over before a second thread is awake. */
    THREADED_BYTES = 256 << 10,
    /* A call of n times these bytes becomes about sqrt(n) tasks: a larger call can feed more
     * threads, and also spends less of its time on searching for cuts. */
    TASK_SCALE_BYTES = 16 << 10,
    /* Fewer cuts are searched for by one thread, mostly in its cache. */
    THREADED_CUTS = 128,
    /* Keeps the carries, one row a part, under 2% of the data. */
    MIN_PART_STEPS = 64,
    /* Lets a tile count rows in 32 bits. */
    MAX_PART_STEPS = 1 << 30,

    /* Mispredicted branches keep the processor from running ahead, so the loops prefetch. */
    PREFETCH_BYTES = 4 << 10,
    /* Some processors fetch only so far ahead along one stream of addresses: on Zen 3, one reads
     * at 70 to 85% of the rate of four. So a long segment is read as several. */
    STREAM_COUNT = 4,
    STREAM_PREFETCH_BYTES = PREFETCH_BYTES / STREAM_COUNT,
    /* A shorter stream loses more in starting than it gains. */
    STREAM_BYTES = 64 << 10,
    /* An output this large will not stay in the cache anyway, so a short axis writes past it. */
    UNCACHED_OUTPUT_BYTES = 16 << 20,

    /* Plain additions in a row before their sum moves on: half the error bound. */
    BLOCK_ADDITIONS = 128,
    /* Wide rows are added STREAM_COUNT at a time, so this many make a block. */
    BLOCK_ROWS = STREAM_COUNT * BLOCK_ADDITIONS,

    /* Segments whose boundaries are read and checked together: one bit each in a 64-bit mask. */
    TILE_SEGMENTS = 64,
    /* Up to this many segments of a tile are cheaper one by one than as a reason to widen all. */
    FEW_SEGMENTS = 16,
    /* Runs of scalars are summed under a mask to the first of these lengths, the last, or a power
     * of two between. */
    SHORT_RUN = 8,
    MEDIUM_RUN = 64,
    /* Loading more vectors of narrow rows in vain would cost more than a mispredicted branch. */
    MASKED_VECTORS = 16,
    /* An axis up to this long is summed without tiles. */
    SHORT_AXIS = 16,

    /* In a long segment, narrow rows are joined into no fewer than this many wide ones. */
    FOLDED_ROWS = 16,
    /* Rows above this are cut into parts of one block, so that only the carries need totals. */
    WIDE_ROW_BYTES = 2 << 10,
    /* Of such a row, one task sums this much: the running sums stay in the cache. */
    SLAB_BYTES = 32 << 10,

    /* Unsorted ids that are checked together. */
    TILE_ROWS = 256,
    /* How many rows ahead an unsorted row's sums are prefetched. */
    SUMS_PREFETCH_ROWS = 32,
    /* The same within a tile, whose first rows go without. */
    PICKED_PREFETCH_ROWS = 16,
    /* The private copies of an unsorted output take at most the input's size divided by this. */
    COPY_BUDGET_DIVISOR = 4,
};

#endif
