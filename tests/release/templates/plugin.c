/* Build:  cc -shared -fPIC -O2 $(pkg-config --cflags segsum) plugin.c -o mykernel.so
 * Check:  segsum check --impl ./mykernel.so */
#include <segsum/plugin.h>

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    const float *values = segsum_address(call->values);
    const int64_t *row_splits = segsum_address(call->indices);
    float *output = segsum_address(call->output);

    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        double sum = 0;
        for (int64_t row = row_splits[segment]; row < row_splits[segment + 1]; row++)
            sum += values[row];
        output[segment] = (float)sum;
    }
    return SEGSUM_OK;
}

/* segsum sends only the calls that are claimed here, and tests each claim. */
static const segsum_claim claims[] = {
    {.kernels = SEGSUM_RAGGED, .dtypes = SEGSUM_FLOAT32, .max_width = 1},
};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mykernel", claims), .run = run};
    return &plugin;
}
