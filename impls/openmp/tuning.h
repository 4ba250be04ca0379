/* Constants chosen by measurement (on AMD Zen 3, 4 and 5), or to keep the error bound. */
#ifndef OPENMP_TUNING_H
#define OPENMP_TUNING_H

enum {
    CACHE_LINE_BYTES = 64,

    /* A smaller call is over before a second thread is awake. */
    THREADED_BYTES = 256 << 10,
    /* More threads than CPUs gain nothing, and OpenMP ends a process whose threads do not start. Up
     * to this many are started all the same, since a test may want them. */
    MAX_CROWDED_THREADS = 64,
    /* A call of n times these bytes becomes about sqrt(n) tasks: a larger call can feed more
     * threads, and also spends less of its time on searching for cuts. */
    TASK_SCALE_BYTES = 16 << 10,
    /* Fewer cuts are searched for by one thread, mostly in its cache. */
    THREADED_CUTS = 128,
    /* Keeps the carries and heads, two rows a part, to a few percent of the data. */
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
    /* An input this large comes from memory. A smaller one may be in the cache, where the ways to
     * read memory faster only cost. */
    UNCACHED_INPUT_BYTES = 32 << 20,
    /* An output this large will not stay in the cache anyway, so even runs are written past it. */
    UNCACHED_OUTPUT_BYTES = 16 << 20,

    /* SEGSUM_BOUNDED allows a term to pass through 256 roundings. Half of them go on plain
     * additions in a row, and the rest on joining such blocks pairwise, which takes fewer than 64.
     */
    BLOCK_ADDITIONS = 128,
    /* Wide rows are added STREAM_COUNT at a time, so this many make a block. */
    BLOCK_ROWS = STREAM_COUNT * BLOCK_ADDITIONS,

    /* Segments whose boundaries are read and checked together, so that they share that overhead. */
    TILE_SEGMENTS = 256,
    /* Those of them that are reduced in the same way: one bit each in a 64-bit mask. */
    GROUP_SEGMENTS = 64,
    /* Up to this many segments of a group are cheaper one by one than as a reason to widen all. */
    FEW_SEGMENTS = 16,
    /* Runs of scalars are summed under a mask to the first of these lengths, the last, or a power
     * of two between. */
    SHORT_RUN = 8,
    MEDIUM_RUN = 64,
    /* Loading more vectors of narrow rows in vain would cost more than a mispredicted branch. */
    MASKED_VECTORS = 16,
    /* Runs of scalars that all have one length, up to this, are reduced without tiles. */
    MAX_EVEN_LENGTH = 16,
    /* A tile of wide rows has fewer segments, so that its results stay in the first cache. */
    TILE_RESULT_BYTES = 8 << 10,

    /* In a long segment, narrow rows are joined into no fewer than this many wide ones. */
    FOLDED_ROWS = 16,
    /* Rows above this are cut into parts of one block, whose carries are joined pairwise. */
    WIDE_ROW_BYTES = 2 << 10,
    /* Of such a row, one task keeps this many bytes of partials, which stay in the cache. */
    SLAB_BYTES = 32 << 10,
    /* One task joins this many columns of the carries. */
    CARRY_STRIP_WIDTH = 256,

    /* How far ahead a bag's rows are prefetched: this many bytes of them, or rows at most. */
    GATHER_PREFETCH_BYTES = 8 << 10,
    GATHER_PREFETCH_ROWS = 32,
    /* If this many of a tile's first terms repeat a row, most rows are taken to be in a cache. */
    REPEAT_SAMPLE_TERMS = 32,
    REPEAT_SAMPLE_HITS = 2,

    /* Unsorted rows that are looked at for a hot id once, and those that are sifted together. */
    SCATTER_BLOCK_ROWS = 2048,
    SIFTED_ROWS = 256,
    /* Rows of up to this many values have loops of their own. */
    MAX_SMALL_WIDTH = 4,
    /* With fewer of them than this for each element of the output, clearing and narrowing a table
     * of doubles costs more than tallies do. 2^SMALL_GROUP_BITS segments then share a tally, so
     * that those stay in a cache. */
    ROWS_PER_CELL = 2,
    SMALL_GROUP_BITS = 4,
    /* An id is hot if it has this many of a block's first rows. */
    HOT_SAMPLE_ROWS = 32,
    HOT_SAMPLE_HITS = 8,
    /* An update through memory takes about as many cycles, so as many can be under way. */
    SPARE_ROWS = 8,
    /* A larger table outgrows a core's own caches, so its rows are prefetched. */
    NEAR_TABLE_BYTES = 256 << 10,
    /* How many rows ahead that is done: in general, for scalars, which take less time each, and
     * among sifted rows, whose first go without. */
    TABLE_PREFETCH_ROWS = 48,
    SCALAR_PREFETCH_ROWS = 160,
    SIFTED_PREFETCH_ROWS = 16,
    /* The tables beyond the first take at most the input's size divided by this, in partials. */
    TABLE_BUDGET_DIVISOR = 4,
    /* One task joins this much of each table, which then is still in the first cache to finish. */
    JOINED_STRIP_BYTES = 8 << 10,
};

#endif
