/* Another plugin, slowed by a set share: a regression of known size, for scripts/calibrate-gate.
 *
 *   SEGSUM_SLOWED_PLUGIN    the path of the plugin
 *   SEGSUM_SLOWED_PERCENT   the share
 *   SEGSUM_SLOWED_KERNEL    optional: only calls of this kernel (ragged, sorted, unsorted, ...)
 *   SEGSUM_SLOWED_ELEMENTS  optional: only calls on this many values
 *
 * A call on the host really takes longer. A device with a timer of its own only reports so, and is
 * found out above 25%. */
#include "base/clock.h"
#include "core/names.h"
#include "core/plugin_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static segsum_plugin original, slowed;
static double share;
static const char *only_kernel;
static int64_t only_elements;
static bool span_is_slowed;

static bool is_slowed(const segsum_call *call) {
    return (!*only_kernel || strcmp(only_kernel, kernel_name(call->kernel)) == 0) &&
           (!only_elements || only_elements == call->row_count * call->width);
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    span_is_slowed = is_slowed(call);
    if (!span_is_slowed || original.stop_timer)
        return original.run(device, call, message);
    const double start = clock_seconds();
    segsum_status status = original.run(device, call, message);
    if (status == SEGSUM_OK && original.synchronise)
        status = original.synchronise(device, message);
    const double end = start + (clock_seconds() - start) * (1 + share);
    while (clock_seconds() < end)
        continue;
    return status;
}

static segsum_status stop_timer(void *device, double *seconds, char *message) {
    const segsum_status status = original.stop_timer(device, seconds, message);
    *seconds *= span_is_slowed ? 1 + share : 1;
    span_is_slowed = false;
    return status;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

const segsum_plugin *segsum_get_plugin(void) {
    char message[SEGSUM_MESSAGE_SIZE];
    const segsum_plugin *table = NULL;
    if (plugin_load(setting("SEGSUM_SLOWED_PLUGIN"), &table, message) != SEGSUM_OK) {
        fprintf(stderr, "SEGSUM_SLOWED_PLUGIN must be the path of a plugin: %s\n", message);
        exit(1);
    }
    share = strtod(setting("SEGSUM_SLOWED_PERCENT"), NULL) / 100;
    only_kernel = setting("SEGSUM_SLOWED_KERNEL");
    only_elements = strtoll(setting("SEGSUM_SLOWED_ELEMENTS"), NULL, 10);
    memcpy(&original, table, MIN(table->struct_size, sizeof original));
    slowed = original;
    slowed.name = "slowed";
    slowed.run = run;
    slowed.stop_timer = original.stop_timer ? stop_timer : NULL;
    return &slowed;
}
