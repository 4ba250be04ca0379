/* The bits of a 16-bit float, from the facts of its dtype. The reference relies on these, so they
 * share nothing with the conversions that the SDK gives to kernels. */
#ifndef CORE_HALVES_H
#define CORE_HALVES_H

#include "core/dtypes.h"

double half_value(const dtype_facts *dtype, uint16_t bits);
/* The nearest, and of two the even one. */
uint16_t half_bits(const dtype_facts *dtype, double value);

#endif
