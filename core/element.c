#include "core/element.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

element_text format_element(const segsum_tensor *tensor, int64_t i) {
    element_text result = {"nan"};
    if (!dtype_is_float(tensor->dtype)) {
        snprintf(result.text, sizeof result.text, "%" PRId64, integer_at(tensor, i));
        return result;
    }
    const double value = real_at(tensor, i);
    const bool is_single = tensor->dtype == SEGSUM_FLOAT32;
    /* %g drops trailing zeros, so fewer digits than every number keeps need no trying. */
    for (int digits = is_single ? FLT_DIG : DBL_DIG; !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        const double read = strtod(result.text, NULL);
        /* Readers that go through a double round twice, which changes 7.038531e-26. */
        if (is_single ? (float)read == value && strtof(result.text, NULL) == value : read == value)
            break;
    }
    return result;
}
