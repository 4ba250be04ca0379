/* Stands in for NVIDIA's header of this name. A copy lands only when its thread waits for it, and
 * until then the destination holds junk. */
#ifndef SEGSUM_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H
#define SEGSUM_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H

#include "device.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) {
    segsum::emulator::start_copy(to, from, bytes);
}

inline void __pipeline_commit() {
    segsum::emulator::commit_copies();
}

inline void __pipeline_wait_prior(size_t batches_left) {
    segsum::emulator::finish_copies(batches_left);
}
// NOLINTEND(bugprone-reserved-identifier)

#endif
