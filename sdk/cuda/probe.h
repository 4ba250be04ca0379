#ifndef SEGSUM_CUDA_PROBE_H
#define SEGSUM_CUDA_PROBE_H

#include <segsum/sdk/cuda.h>

namespace segsum {

/* Enqueues one streaming read of three buffers. `sink` is a device word that it may overwrite. */
cudaError_t read_buffers(const segsum_buffer &first, const segsum_buffer &second,
                         const segsum_buffer &third, int *sink);

} // namespace segsum

#endif
