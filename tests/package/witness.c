/* In place of sums, writes what a test wants to know of a ragged call with three int64 rows: the
 * addresses of its values, indices and output. If its first value is negative, it first marks the
 * second and waits for another thread to change the first. */
#include <segsum/plugin.h>
#include <time.h>

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    volatile int64_t *values = segsum_address(call->values);
    int64_t *output = segsum_address(call->output);
    for (const time_t end = time(NULL) + 20; values[0] < 0; values[1] = 1)
        if (time(NULL) > end)
            return SEGSUM_DEVICE_FAULT;
    output[0] = (int64_t)(intptr_t)values;
    output[1] = (int64_t)(intptr_t)segsum_address(call->indices);
    output[2] = (int64_t)(intptr_t)output;
    return SEGSUM_OK;
}

static const segsum_claim claims[] = {
    {.kernels = SEGSUM_RAGGED, .dtypes = SEGSUM_INT64, .flags = SEGSUM_EITHER_INDICES}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("witness", claims), .run = run};
    return &plugin;
}
