/* Takes the place of a plugin that could not be built, so that `segsum list` can say why. */
#include <segsum/sdk/message.h>

static segsum_status count_devices(int32_t *count, char *message) {
    *count = 0;
    return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE, "%s", MISSING_REASON);
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)call;
    return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE, "%s", MISSING_REASON);
}

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_claim nothing[] = {{0}};
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER(MISSING_NAME, nothing), .run = run,
                                         .count_devices = count_devices};
    return &plugin;
}
