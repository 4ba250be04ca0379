/* The way into one tier: picks the kernel, and its build for the call's dtype and reduction. */
#include "kernels.h"
#include "partition.h"

/* A tier with very wide vectors leaves the rows that do not fill one to its NARROW_TIER. */
#ifdef NARROW_TIER
APPLY(SEGSUM_DECLARE_BUILDS, merge_path_function, JOIN(merge_path, NARROW_TIER));
APPLY(SEGSUM_DECLARE_BUILDS, kernel_function, JOIN(unsorted, NARROW_TIER));
#define BUILD_FOR(name, call)                                                                      \
    ((call)->width * partial_size((call)->dtype) < VECTOR_BYTES                                    \
         ? APPLY(SEGSUM_SELECT_BUILD, JOIN(name, NARROW_TIER), call)                               \
         : APPLY(SEGSUM_SELECT_BUILD, IN_TIER(name), call))
#else
#define BUILD_FOR(name, call) APPLY(SEGSUM_SELECT_BUILD, IN_TIER(name), call)
#endif

static const boundaries *boundaries_of(const segsum_call *call) {
    if (call->kernel == SEGSUM_AXIS)
        return &IN_TIER(from_axis);
    return call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG) ? &IN_TIER(from_splits) : &IN_TIER(from_ids);
}

segsum_status IN_TIER(run)(const segsum_call *call, int thread_count) {
    if (call->kernel == SEGSUM_UNSORTED)
        return BUILD_FOR(unsorted, call)(call, thread_count);
    return BUILD_FOR(merge_path, call)(call, boundaries_of(call), thread_count);
}
