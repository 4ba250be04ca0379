/* The constants that were chosen by measurement (on AMD Zen 3), or to keep the error bound. */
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

    /* The hardware prefetches only so far along each stream of addresses. One stream reads at 70
     * to 85% of the rate of four; eight add nothing. */
    STREAM_COUNT = 4,
    /* Changing segments in lockstep costs about as much as reading this many bytes. */
    LOCKSTEP_SEGMENT_BYTES = 384,
    /* Plain additions in a row before their sum moves to a total: half the error bound. */
    BLOCK_ADDITIONS = 128,

    /* Rows above this are streams in themselves. Below, a row for each stream stays in L1. */
    WIDE_ROW_BYTES = 2 << 10,
    /* Of a wide row, one task sums this much: the running sums stay in L1. */
    SLAB_BYTES = 16 << 10,
    /* Wide rows are added STREAM_COUNT at a time, so a part of this size needs no totals. */
    MAX_WIDE_PART_STEPS = STREAM_COUNT * BLOCK_ADDITIONS,

    /* Segments whose boundaries are read and checked together: one bit each in a 64-bit mask. */
    TILE_SEGMENTS = 64,
    /* Runs of values up to these two lengths are summed under a mask, with no branch. */
    SHORT_RUN = 8,
    MEDIUM_RUN = 64,
    /* Changing runs in lockstep pays from about this length. */
    LOCKSTEP_RUN = 256,
    /* A run this long makes STREAM_COUNT streams by itself. */
    STREAMED_RUN = 8192,
    /* An axis up to this long is summed without tiles. */
    SHORT_AXIS = 16,
    /* An output this large will not stay in the cache anyway, so it is written past it. */
    UNCACHED_OUTPUT_BYTES = 16 << 20,
    /* Up to this many segments of a tile are cheaper one by one than as a reason to widen all. */
    FEW_SEGMENTS = 16,
    /* Mispredicted branches keep the processor from running ahead, so short segments prefetch. */
    PREFETCH_BYTES = 3072,
    STREAM_PREFETCH_BYTES = 512,

    /* Unsorted ids that are checked together. */
    TILE_ROWS = 256,
    /* How many rows ahead an unsorted row's target is prefetched. */
    TARGET_PREFETCH_ROWS = 8,
    /* The private copies of an unsorted output take at most the input's size divided by this. */
    COPY_BUDGET_DIVISOR = 4,
};

#endif
