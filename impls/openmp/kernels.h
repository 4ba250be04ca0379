/* The names of what is compiled more than once: ragged.c, sorted.c, axis.c and tier.c for each
 * tier, and every `_tmpl.c` file for each tier, dtype and kind of reduction. */
#ifndef OPENMP_KERNELS_H
#define OPENMP_KERNELS_H

#include "tiers.h"

#include <segsum/sdk/dispatch.h>

/* These expand their arguments before anything is pasted. */
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define JOIN(name, suffix) JOIN_EXPANDED(name, suffix)
#define JOIN_EXPANDED(name, suffix) name##_##suffix

/* name_avx2, and in a template name_avx2_float32 or name_avx2_max_float32. */
#define IN_TIER(name) JOIN(name, TIER)
#define IN_BUILD(name) APPLY(SEGSUM_TYPED, IN_TIER(name))
/* The same for a kernel that this tier may borrow from another (see CMakeLists.txt). */
#define IN_SHORT_BUILD(name) APPLY(SEGSUM_TYPED, JOIN(name, SHORT_TIER))

#define DECLARE_BUILDS(type, name) APPLY(SEGSUM_DECLARE_BUILDS, type, IN_TIER(name))
#define SELECT_BUILD(name, call) APPLY(SEGSUM_SELECT_BUILD, IN_TIER(name), call)

kernel_function IN_TIER(run), IN_TIER(ragged), IN_TIER(sorted), IN_TIER(axis);
DECLARE_BUILDS(kernel_function, unsorted);

#endif
