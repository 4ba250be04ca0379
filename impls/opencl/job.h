/* What the host tells a kernel. Both compilers read this file: `long` has 64 bits in each. */
#ifndef OPENCL_JOB_H
#define OPENCL_JOB_H

/* Where the segments of a contiguous sum end. */
enum { BY_SPLITS, BY_IDS, BY_IDS_WITHOUT_GAPS, BY_LENGTH };

/* The words of the device's status buffer. */
enum { STATUS_INVALID_INDEX, STATUS_PROBE_SINK, STATUS_WORDS };

/* Where a buffer lies in its allocation, in bytes. */
typedef struct {
    long offset, bytes;
} extent;

/* A launch is part_count * block_count work-groups. A part is a share of the rows; a block is a
 * share of the columns, or for unsorted on a CPU, of the segments. */
typedef struct {
    extent values, indices, output, workspace;
    long row_count, width, segment_count, segment_length;
    long values_stride, output_stride; /* from one row of values, or table of sums, to the next */
    long boundaries;
    long part_count, part_size;
    long block_count, block_size;
    long lane_count; /* work-items side by side in a row; a power of two */
} job;

#endif
