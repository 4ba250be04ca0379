/* Compiled once for each variant. */
#include "variant.h"

extern const variant VARIANT;

const segsum_plugin *segsum_get_plugin(void) {
    return variant_table(VARIANT_NAME, &VARIANT);
}
