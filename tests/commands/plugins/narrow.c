/* A kernel as people already have them: int32 indices, width 1, and an output that it adds into. */
#include <segsum/plugin.h>

#include <stdio.h>

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device;
    if (call->index_dtype != SEGSUM_INT32 || call->width != 1 || call->dtype != SEGSUM_FLOAT64) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "was sent a call that it does not claim");
        return SEGSUM_DEVICE_FAULT;
    }
    const double *values = segsum_address(call->values);
    const int32_t *ids = segsum_address(call->indices);
    double *output = segsum_address(call->output);
    for (int64_t row = 0; row < call->row_count; row++) {
        if (ids[row] >= call->segment_count)
            return SEGSUM_INVALID_INDEX;
        if (ids[row] >= 0)
            output[ids[row]] += values[row];
    }
    return SEGSUM_OK;
}

static const segsum_claim claims[] = {
    {SEGSUM_UNSORTED, SEGSUM_FLOAT64, SEGSUM_ANY_ORDER,
     SEGSUM_VALIDATES_INDICES | SEGSUM_INT32_INDICES | SEGSUM_NEEDS_ZEROED_OUTPUT, .max_width = 1}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("narrow", claims), .run = run};
    return &plugin;
}
