/* A max that would pass over a NaN, and says so. It follows one convention for empty segments. */
#include <math.h>
#include <segsum/plugin.h>

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    const float *values = segsum_address(call->values);
    const int64_t *row_splits = segsum_address(call->indices);
    float *output = segsum_address(call->output);
    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        output[segment] = -INFINITY;
        for (int64_t row = row_splits[segment]; row < row_splits[segment + 1]; row++)
            if (values[row] > output[segment])
                output[segment] = values[row];
    }
    return SEGSUM_OK;
}

static const segsum_claim claims[] = {{SEGSUM_RAGGED, SEGSUM_FLOAT32, .flags = SEGSUM_NEEDS_NO_NAN,
                                       .max_width = 1, .reductions = SEGSUM_MAX}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("nanless", claims), .run = run};
    return &plugin;
}
