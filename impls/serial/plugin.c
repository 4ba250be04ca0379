#include "kernels.h"

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    switch (call->kernel) {
    case SEGSUM_RAGGED:
        return SEGSUM_SELECT_TYPED(ragged, call->dtype)(call);
    case SEGSUM_SORTED:
    case SEGSUM_SORTED_NO_GAPS:
        return SEGSUM_SELECT_TYPED(sorted, call->dtype)(call);
    case SEGSUM_UNSORTED:
        return SEGSUM_SELECT_TYPED(unsorted, call->dtype)(call);
    default:
        return SEGSUM_SELECT_TYPED(axis, call->dtype)(call);
    }
}

static size_t workspace_size(void *device, const segsum_call *call) {
    (void)device;
    if (call->kernel != SEGSUM_UNSORTED)
        return 0;
    return SEGSUM_SELECT_TYPED(unsorted_workspace, call->dtype)(call);
}

static const segsum_claim claims[] = {{
    .kernels = SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_UNSORTED,
    .dtypes = SEGSUM_FOUR_DTYPES,
    .accuracy = SEGSUM_BOUNDED,
    .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES,
}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {
        SEGSUM_PLUGIN_HEADER("serial", claims),
        .description = "plain loops on one thread: the implementation to read first",
        .run = run,
        .workspace_size = workspace_size,
        .max_threads = 1,
    };
    return &plugin;
}
