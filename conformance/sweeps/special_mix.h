/* Every kind of special input in one call. Each element of the output is made of one kind, so a
 * NaN hides no overflow, and a large call has to be made only once for all of them. */
#ifndef CONFORMANCE_SWEEPS_SPECIAL_MIX_H
#define CONFORMANCE_SWEEPS_SPECIAL_MIX_H

#include "conformance/changes.h"

/* Takes valid indices, of which none is negative. Writes the values and the weights, and makes some
 * unsorted ids negative. It leaves out whatever a claim with those `flags` rules out. */
void write_special_mix(const segsum_request *request, const plan_step *sizes, uint32_t flags,
                       random_stream *random);

#endif
