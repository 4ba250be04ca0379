/* The way into one tier. */
#include "kernels.h"

segsum_status IN_TIER(run)(const segsum_call *call, int thread_count) {
    switch (call->kernel) {
    case SEGSUM_RAGGED:
    case SEGSUM_BAG:
        return IN_TIER(ragged)(call, thread_count);
    case SEGSUM_SORTED:
    case SEGSUM_SORTED_NO_GAPS:
        return IN_TIER(sorted)(call, thread_count);
    case SEGSUM_UNSORTED:
        return SELECT_BUILD(unsorted, call)(call, thread_count);
    default:
        return IN_TIER(axis)(call, thread_count);
    }
}
