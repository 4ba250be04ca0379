#include "harness/worker/host_clock.h"

#include "base/clock.h"

double host_clock_seconds(void) {
    return clock_seconds();
}
