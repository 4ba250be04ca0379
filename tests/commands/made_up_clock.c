/* The host's clock of a worker for tests. Once a plugin has set it, it moves only as the plugin
 * says. */
#include "base/clock.h"
#include "harness/worker/host_clock.h"

#include <segsum/plugin.h>

SEGSUM_EXPORT double segsum_made_up_seconds;

double host_clock_seconds(void) {
    return segsum_made_up_seconds > 0 ? segsum_made_up_seconds : clock_seconds();
}
