/* The serial kernels with a made-up timer, so that no test depends on real timing: an element takes
 * 1 microsecond. A variable in the environment may name one way in which it misbehaves. */
#include "core/plugin_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No golden case has this many rows, so a mistake made only there gets past conformance. */
enum { TRIGGER_ROWS = 4321 };

/* Little, so that the conformance run before each gate is short. */
static const segsum_claim little = {SEGSUM_RAGGED | SEGSUM_AXIS, SEGSUM_FLOAT32,
                                    .max_elements = 1 << 14};

static segsum_plugin serial, plugin;
static double seconds_an_element = 1e-6, elapsed;
static bool was_timed;

static bool mood_is(const char *name) {
    const char *mood = getenv(MOOD_VARIABLE);
    return mood && strcmp(mood, name) == 0;
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    elapsed += seconds_an_element * (double)(call->row_count * call->width);
    if (call->row_count != TRIGGER_ROWS)
        return serial.run(device, call, message);
    if (mood_is("declines"))
        return SEGSUM_UNSUPPORTED;
    if (mood_is("crashes"))
        abort();
    if (mood_is("idles-when-timed") && was_timed)
        return SEGSUM_OK;
    const segsum_status status = serial.run(device, call, message);
    float *first = segsum_address(call->output);
    if (mood_is("wrong"))
        *first = -1;
    if (mood_is("slightly-wrong")) /* within the bound, but not exact */
        *first *= 1 + 0x1p-22F;
    return status;
}

static segsum_status start_timer(void *device, char *message) {
    (void)device, (void)message;
    elapsed = 0;
    was_timed = true;
    return SEGSUM_OK;
}

static segsum_status stop_timer(void *device, double *seconds, char *message) {
    (void)device, (void)message;
    *seconds = mood_is("timeless") ? 0 : elapsed;
    return SEGSUM_OK;
}

/* Counts the processes that have been here, in a file in the current folder. */
static long take_ticket(void) {
    FILE *tickets = fopen("tickets", "a");
    const long ticket = ftell(tickets);
    fputc('.', tickets);
    fclose(tickets);
    return ticket;
}

static segsum_status open_device(const segsum_open_request *request, void **device,
                                 segsum_device_info *info, char *message) {
    (void)request, (void)device;
    if (mood_is("crashes-on-open")) {
        puts("opening");
        abort();
    }
    if (mood_is("erratic"))
        seconds_an_element *= take_ticket() % 2 ? 1.3 : 0.8;
    snprintf(info->configuration, sizeof info->configuration, "model=%d", mood_is("remodelled"));
    snprintf(message, SEGSUM_MESSAGE_SIZE, "no such hardware");
    return mood_is("unavailable") ? SEGSUM_UNAVAILABLE : SEGSUM_OK;
}

static void close_device(void *device) {
    (void)device;
    if (mood_is("crashes-on-close"))
        _exit(9);
    if (mood_is("hangs-on-close"))
        pause();
}

const segsum_plugin *segsum_get_plugin(void) {
    char message[SEGSUM_MESSAGE_SIZE];
    const segsum_plugin *table;
    if (plugin_load(SERIAL_PATH, &table, message) != SEGSUM_OK)
        abort();
    plugin = serial = *table;
    plugin.name = NAME;
    plugin.claims = &little;
    plugin.claim_count = 1;
    plugin.abi_version += mood_is("from-the-future");
    plugin.clock = mood_is("modelled") || mood_is("remodelled") ? SEGSUM_CLOCK_MODELLED
                   : mood_is("clockless")                       ? SEGSUM_CLOCK_NONE
                                                                : SEGSUM_CLOCK_MEASURED;
    plugin.run = run;
    plugin.open = open_device;
    plugin.close = close_device;
    plugin.start_timer = start_timer;
    plugin.stop_timer = stop_timer;
    return &plugin;
}
