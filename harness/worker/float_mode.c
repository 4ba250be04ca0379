#include "harness/worker/float_mode.h"

#include <fenv.h>
#include <float.h>
#include <stddef.h>

/* Told from how arithmetic behaves, since fenv.h knows nothing of flushing, and on x86 reads the
 * x87 unit's rounding where kernels use SSE's. */
static const char *describe_float_mode(void) {
    if (fegetexcept() > 0)
        return "exceptions now trap";
    volatile double one = 1, smallest_normal = DBL_MIN;
    volatile double subnormal = smallest_normal / 2;
    if (subnormal * 2 != DBL_MIN)
        return "subnormals are now flushed to zero (was it built with -ffast-math?)";
    const double most_of_a_step = 0.75 * DBL_EPSILON;
    if (fegetround() != FE_TONEAREST || one + most_of_a_step == 1 || -one - most_of_a_step == -1)
        return "rounding is no longer to nearest";
    return NULL;
}

const char *restore_float_mode(void) {
    const char *change = describe_float_mode();
    if (change)
        fesetenv(FE_DFL_ENV);
    return change;
}
