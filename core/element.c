#include "core/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double parse_real(const char *text, segsum_dtype dtype) {
    switch (dtype) {
    case SEGSUM_FLOAT32:
        return strtof(text, NULL); /* going through a double would round twice */
    case SEGSUM_FLOAT64:
        return strtod(text, NULL);
    case SEGSUM_FLOAT16:
    case SEGSUM_BFLOAT16: /* through a double, as NumPy and PyTorch read them */
        return round_to_dtype(dtype, strtod(text, NULL));
    default:
        unhandled_dtype(dtype);
    }
}

/* Also for readers that go through a double and so round twice, which changes 7.038531e-26. */
static bool reads_back(const char *text, segsum_dtype dtype, double value) {
    return round_to_dtype(dtype, strtod(text, NULL)) == value && parse_real(text, dtype) == value;
}

element_text format_element(const segsum_tensor *tensor, int64_t i) {
    element_text result = {"nan"};
    if (!dtype_is_float(tensor->dtype)) {
        snprintf(result.text, sizeof result.text, "%" PRId64, integer_at(tensor, i));
        return result;
    }
    const double value = real_at(tensor, i);
    /* %g drops trailing zeros, so fewer digits than every number keeps need no trying. A half gets
     * a float32's, or its 4096 would read 4.1e+03. */
    const int least = dtype_is_half(tensor->dtype) ? FLT_DIG : dtype_of(tensor->dtype)->digits;
    for (int digits = least; !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        if (reads_back(result.text, tensor->dtype, value))
            break;
    }
    return result;
}
