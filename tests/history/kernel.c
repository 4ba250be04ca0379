/* The plugin of a user's repository, whose commits change COST. Its clock is made up: a call takes
 * COST microseconds, off by a share that each process draws from a bell curve with a deviation of
 * 1%. The processes of one COMMIT take their seeds in turn, from a file whose name starts as
 * TICKETS says. Without that variable there is no noise. */
#include <segsum/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef COST
#define COST 1000
#define COMMIT 0
#endif

extern double segsum_made_up_seconds;
static double seconds_a_call = COST * 1e-6;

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
    segsum_made_up_seconds += seconds_a_call;
    return SEGSUM_OK;
}

static long take_ticket(const char *prefix) {
    char path[4096];
    snprintf(path, sizeof path, "%s-%d", prefix, COMMIT);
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
    srandom((unsigned)(1000L * COMMIT + take_ticket(tickets)) * 2654435761U + 1);
    double bell = -6; /* twelve uniform numbers add up to a variance of 1 */
    for (int i = 0; i < 12; i++)
        bell += (double)random() / RAND_MAX;
    seconds_a_call *= 1 + 0.01 * bell;
    return SEGSUM_OK;
}

/* Little, so that the conformance run before each gate is short. */
static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FLOAT32, .max_width = 1, .max_elements = 1 << 12}};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mykernel", claims), .run = run,
                                         .open = open_device};
    return &plugin;
}
