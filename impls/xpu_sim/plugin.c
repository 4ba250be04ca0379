#include "kernels.h"
#include "layout.h"

static segsum_status run(void *device, const segsum_call *call, char *message) {
    kernel_function *kernel = SEGSUM_SELECT_TYPED(sorted, call->dtype);
    if (call->kernel == SEGSUM_RAGGED)
        kernel = SEGSUM_SELECT_TYPED(ragged, call->dtype);
    else if (call->kernel == SEGSUM_UNSORTED)
        kernel = SEGSUM_SELECT_TYPED(unsorted, call->dtype);
    else if (call->kernel == SEGSUM_AXIS)
        kernel = SEGSUM_SELECT_TYPED(axis, call->dtype);
    return kernel(device, call, message);
}

static size_t workspace_size(void *device, const segsum_call *call) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    return (size_t)(call->kernel == SEGSUM_UNSORTED
                        ? SEGSUM_SELECT_TYPED(unsorted_workspace, call->dtype)(shape, call)
                        : carry_workspace_bytes(shape));
}

static const segsum_claim claims[] = {
    {
        .kernels = SEGSUM_CONTIGUOUS_KERNELS,
        .dtypes = SEGSUM_FOUR_DTYPES,
        .accuracy = SEGSUM_BOUNDED,
        .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES,
    },
    {
        .kernels = SEGSUM_UNSORTED,
        .dtypes = SEGSUM_FOUR_DTYPES,
        .accuracy = SEGSUM_ANY_ORDER,
        .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES,
    },
};

const segsum_plugin *segsum_get_plugin(void) {
    static segsum_plugin plugin = {
        SEGSUM_PLUGIN_HEADER("xpu-sim", claims),
        .description = "kernels for a simulated XPU; its times are modelled",
        .run = run,
        .workspace_size = workspace_size,
    };
    return segsum_xpu_plugin(&plugin);
}
