#ifndef SEGSUM_CUDA_PROBE_H
#define SEGSUM_CUDA_PROBE_H

#include <segsum/sdk/cuda.h>
#include <string>

namespace segsum {

/* Enqueues one kernel that reads the call's inputs (of a bag's values, the gathered rows) and
 * overwrites its output. `sink` is a device word that it may overwrite too. */
cudaError_t stream_call(const segsum_call &call, int *sink);
/* Likewise, and only reads `buffer`. */
cudaError_t stream_buffer(const segsum_buffer &buffer, int *sink);

/* Runs a kernel that does nothing, which fails on a GPU that the plugin has no code for. */
cudaError_t try_a_kernel();
/* Such as "sm_80, sm_90". */
std::string built_architectures();

} // namespace segsum

#endif
