/* The names of what is compiled more than once. tier.c, ragged.c, sorted.c and axis.c
 * are compiled for each tier. The two `_tmpl.c` files are compiled for each tier and dtype, once
 * for sum and mean and once for max and min. */
#ifndef OPENMP_KERNELS_H
#define OPENMP_KERNELS_H

#include "tiers.h"
#include "tile.h"

#include <segsum/sdk/dispatch.h>

/* These expand their arguments before anything is pasted. */
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define JOIN(name, suffix) JOIN_EXPANDED(name, suffix)
#define JOIN_EXPANDED(name, suffix) name##_##suffix

/* name_avx2, and in a template name_avx2_float32 or name_avx2_max_float32. */
#define IN_TIER(name) JOIN(name, TIER)
#define IN_BUILD(name) APPLY(SEGSUM_TYPED, IN_TIER(name))

/* Ragged, sorted, axis and bag are one kernel, given one of three kinds of boundaries. */
typedef segsum_status merge_path_function(const segsum_call *call, const boundaries *source,
                                          int thread_count);
extern const boundaries IN_TIER(from_splits), IN_TIER(from_ids), IN_TIER(from_axis);

APPLY(SEGSUM_DECLARE_BUILDS, merge_path_function, IN_TIER(merge_path));
APPLY(SEGSUM_DECLARE_BUILDS, kernel_function, IN_TIER(unsorted));
kernel_function IN_TIER(run);

#endif
