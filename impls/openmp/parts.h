/* Where the merge path is cut. */
#ifndef OPENMP_PARTS_H
#define OPENMP_PARTS_H

#include "partition.h"
#include "tile.h"

/* Fills in where each part starts, and after the last where the path ends. Returns false if invalid
 * indices put the cuts out of order: two threads would then write one segment. */
bool find_parts(const segsum_call *call, const boundaries *source,
                const segment_partition *partition, part_record *parts, int thread_count);

#endif
