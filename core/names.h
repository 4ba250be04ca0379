/* Between constants and the names that users write. The public ones are declared in segsum.h. */
#ifndef CORE_NAMES_H
#define CORE_NAMES_H

#include "core/dtypes.h"
#include "core/operators.h"

enum { FIRST_OPERATOR_ERROR = SEGSUM_BAD_DTYPE, LAST_OPERATOR_ERROR = SEGSUM_GATHER_RANGE };

/* Each gives 0 for a name that is none of its kind. */
segsum_status operator_error_named(const char *name);
segsum_reduction reduction_named(const char *name);
segsum_empty empty_named(const char *name);

const char *kernel_name(segsum_kernel kernel);

#endif
