#ifndef SEGSUM_CUDA_PROBE_H
#define SEGSUM_CUDA_PROBE_H

#include <segsum/sdk/cuda.h>
#include <string>

namespace segsum {

/* Enqueues one kernel that reads two buffers and overwrites a third. `sink` is a device word that
 * it may overwrite too. */
cudaError_t stream_buffers(const segsum_buffer &first, const segsum_buffer &second,
                           const segsum_buffer &written, int *sink);

/* Runs a kernel that does nothing, which fails on a GPU that the plugin has no code for. */
cudaError_t try_a_kernel();
/* Such as "sm_80, sm_90". */
std::string built_architectures();

} // namespace segsum

#endif
