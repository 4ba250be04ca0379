/* A flavour is one reduction in one dtype, such as a max in bfloat16. There are too many to run
 * every case in each, so a sweep or a random case lists several and runs in one that is claimed. */
#ifndef CONFORMANCE_FLAVOURS_H
#define CONFORMANCE_FLAVOURS_H

#include "core/claims.h"
#include "core/dtypes.h"

#include <segsum/sdk/dispatch.h>

typedef struct {
    segsum_reduction reduction;
    segsum_dtype dtype;
} flavour;

/* A mask of dtypes for each reduction, in a byte of its own. That of the sums is the lowest. */
typedef uint32_t flavour_set;
static_assert(DTYPE_COUNT <= 8 && REDUCTION_COUNT <= sizeof(flavour_set), "widen flavour_set");

/* Each of those reductions in each of those dtypes. */
#define FLAVOURS(reductions, dtypes)                                                               \
    ((flavour_set)(dtypes) *                                                                       \
     (((reductions)&1) | ((reductions)&2) << 7 | ((reductions)&4) << 14 | ((reductions)&8) << 21))

enum { FLOAT_DTYPES = ALL_DTYPES & ~(SEGSUM_INT32 | SEGSUM_INT64) };

#define ALL_FLAVOURS FLAVOURS(ALL_REDUCTIONS, ALL_DTYPES)
/* Sums in the four dtypes of more than 16 bits. */
#define PLAIN_SUMS FLAVOURS(SEGSUM_SUM, SEGSUM_FOUR_DTYPES)

/* Each flavour of each kernel has a place in a table of this many. */
enum { FLAVOUR_PLACE_COUNT = KERNEL_COUNT * REDUCTION_COUNT * DTYPE_COUNT };
size_t flavour_place(segsum_kernel kernel, flavour wanted);
segsum_kernel kernel_at(size_t place);
flavour flavour_at(size_t place);

/* Whether there is such a call, and a claim names it. */
bool flavour_is_claimed(const claim_list *claims, segsum_kernel kernel, flavour wanted);

/* Those that some operator sends to the kernel. */
flavour_set flavours_of_kernel(segsum_kernel kernel);

/* Those that a claim names for any of the kernels, at whatever size. */
flavour_set flavours_named(const claim_list *claims, segsum_kernel kernels);
/* Those in which a claim has one of those conventions, at whatever size. */
flavour_set flavours_with_empty(const claim_list *claims, segsum_kernel kernels,
                                segsum_empty empties);
/* Those in which a claim covers a call of these sizes. */
flavour_set flavours_covered(const claim_list *claims, const plan_step *sizes);

/* One of a set that is not empty. Each of its reductions is as likely as another. */
flavour flavour_draw(flavour_set choices, uint64_t chance);

#endif
