/* The plugin of a user's repository, whose commits change COST. Its timer is made up: a call takes
 * COST microseconds, off by a share that each process draws from a bell curve with a deviation of
 * 1%. Processes take their seeds in turn from the file that TICKETS names. */
#include <segsum/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef COST
#define COST 1000
#endif

static double seconds_a_call = COST * 1e-6, elapsed;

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
    elapsed += seconds_a_call;
    return SEGSUM_OK;
}

static long take_ticket(const char *path) {
    FILE *tickets = fopen(path, "a");
    const long ticket = ftell(tickets);
    fputc('.', tickets);
    fclose(tickets);
    return ticket;
}

static segsum_status open_device(const segsum_open_request *request, void **device,
                                 segsum_device_info *info, char *message) {
    (void)request, (void)device, (void)info, (void)message;
    const char *tickets = getenv("TICKETS");
    if (!tickets)
        return SEGSUM_OK;
    srandom((unsigned)take_ticket(tickets) * 2654435761U + 1);
    double bell = -6; /* twelve uniform numbers add up to a variance of 1 */
    for (int i = 0; i < 12; i++)
        bell += (double)random() / RAND_MAX;
    seconds_a_call *= 1 + 0.01 * bell;
    return SEGSUM_OK;
}

static segsum_status start_timer(void *device, char *message) {
    (void)device, (void)message;
    elapsed = 0;
    return SEGSUM_OK;
}

static segsum_status stop_timer(void *device, double *seconds, char *message) {
    (void)device, (void)message;
    *seconds = elapsed;
    return SEGSUM_OK;
}

/* Little, so that the conformance run before each gate is short. */
static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FLOAT32, .max_width = 1, .max_elements = 1 << 12}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mykernel", claims), .run = run,
                                         .open = open_device, .start_timer = start_timer,
                                         .stop_timer = stop_timer};
    return &plugin;
}
