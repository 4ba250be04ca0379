/* serial under other claims. $CLAIMS has five masks for each: kernels, dtypes, reductions, empties
 * and flags. */
#include "core/claims.h"
#include "core/plugin_file.h"

#include <stdlib.h>

static uint32_t read_mask(char **text) {
    return (uint32_t)strtoul(*text, text, 10);
}

const segsum_plugin *segsum_get_plugin(void) {
    static segsum_claim claims[MAX_CLAIMS];
    static segsum_plugin plugin;
    char message[SEGSUM_MESSAGE_SIZE], *text = getenv("CLAIMS");
    const segsum_plugin *serial;
    if (!text || plugin_load(SERIAL_PATH, &serial, message) != SEGSUM_OK)
        abort();
    plugin = *serial;
    plugin.name = "claimer";
    plugin.claims = claims;
    for (plugin.claim_count = 0; *text; plugin.claim_count++) {
        segsum_claim *claim = &claims[plugin.claim_count];
        claim->kernels = read_mask(&text);
        claim->dtypes = read_mask(&text);
        claim->reductions = read_mask(&text);
        claim->empties = read_mask(&text);
        claim->flags = read_mask(&text);
    }
    return &plugin;
}
