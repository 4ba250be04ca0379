/* No mistake at all. These pass, so what fails the others is the one step that they replace. */
#include "variant.h"

enum { KERNELS = SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_SORTED_NO_GAPS | SEGSUM_UNSORTED };

const variant control = {.kernels = KERNELS, .max_elements = INT64_MAX};
const variant control_with_own_memory = {.kernels = KERNELS, .has_own_memory = true};
