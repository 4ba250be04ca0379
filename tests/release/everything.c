/* Claims everything, as a plugin could for the first release, and stops dead at a call which that
 * release never made. The work is serial's. */
#include <dlfcn.h>
#include <segsum/plugin.h>
#include <stdlib.h>

static const segsum_plugin *serial;

static segsum_status run(void *device, const segsum_call *call, char *message) {
    if (call->dtype > SEGSUM_FLOAT64 || call->kernel > SEGSUM_AXIS)
        abort();
#if SEGSUM_PLUGIN_ABI > 1
    if (call->reduction != SEGSUM_SUM)
        abort();
#endif
    return serial->run(device, call, message);
}

static const segsum_claim claims[] = {
    {.kernels = ~0U, .dtypes = ~0U, .flags = SEGSUM_VALIDATES_INDICES}};

const segsum_plugin *segsum_get_plugin(void) {
    static segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("everything", claims), .run = run};
    const segsum_plugin *(*get_serial)(void) =
        dlsym(dlopen(SERIAL_PATH, RTLD_NOW), "segsum_get_plugin");
    serial = get_serial();
    plugin.workspace_size = serial->workspace_size;
    plugin.description = SEGSUM_PLUGIN_ABI == 1 ? "ABI 1" : "a later ABI";
    return &plugin;
}
