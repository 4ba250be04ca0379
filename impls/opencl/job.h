/* What the host tells a kernel. Both compilers read this file: `long` has 64 bits in each. */
#ifndef OPENCL_JOB_H
#define OPENCL_JOB_H

/* Where contiguous segments end. */
enum { BY_SPLITS, BY_IDS, BY_IDS_WITHOUT_GAPS, BY_LENGTH };

/* What an empty segment gives: see segsum_empty. */
enum { EMPTY_IDENTITY, EMPTY_FINITE, EMPTY_ZERO };

/* The words of the device's status buffer. */
enum { STATUS_INVALID_INDEX, STATUS_PROBE_SINK, STATUS_WORDS };

/* Where a buffer lies in its allocation, in bytes. */
typedef struct {
    long offset, bytes;
} extent;

/* What a part of the merge path records of the two segments that it shares: see carries.cl. */
typedef struct {
    long head_end;                 /* the row at which its first segment ends */
    long tail_segment, tail_begin; /* the segment that it leaves open, and its first row here */
} seam;

/* A launch is part_count * block_count work-groups. A part is a share of the rows; a block is a
 * share of the columns, or for unsorted on a CPU, of the segments. */
typedef struct {
    extent values, indices, gather, weights, output, workspace;
    long row_count;  /* of `values` */
    long term_count; /* that the segments share out: the rows, or a bag's gather indices */
    long width, segment_count, segment_length;
    long boundaries, gathers;
    long is_mean, is_min, empty;

    long part_count, part_size;
    long block_count, block_size;
    long lane_count; /* work-items side by side in a row; a power of two */

    /* The workspace has seams or counts, and then rows of partials: carries, or whole tables. */
    long partials_offset, partials_stride;
    /* See unsorted.cl. Tables of wide cells, and the fills, follow the partials. */
    long table_count, tally_count, tally_stride, is_output_the_table;
    long cells_offset, fills_offset, finishes_cells;
} job;

#endif
