#ifndef SERIAL_KERNELS_H
#define SERIAL_KERNELS_H

#include <segsum/sdk/dispatch.h>

typedef segsum_status kernel_function(const segsum_call *call);
typedef size_t workspace_function(const segsum_call *call);

SEGSUM_DECLARE_BUILDS(kernel_function, ragged);
SEGSUM_DECLARE_BUILDS(kernel_function, sorted);
SEGSUM_DECLARE_BUILDS(kernel_function, unsorted);
SEGSUM_DECLARE_BUILDS(kernel_function, axis);
SEGSUM_DECLARE_BUILDS(kernel_function, bag);
SEGSUM_DECLARE_BUILDS(workspace_function, unsorted_workspace);

#endif
