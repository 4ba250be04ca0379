#ifndef HARNESS_CASES_SHAPE_RULE_H
#define HARNESS_CASES_SHAPE_RULE_H

#include "harness/cases/fields.h"

/* Sets a tensor's rank and shape from an array of extents. In a workload, where `size` is not 0,
 * these may be rules such as "n/4". The product may overflow. */
bool read_shape(const cJSON *item, int64_t size, segsum_tensor *tensor, char *message);

/* Whether any extent is a rule. */
bool shape_scales(const cJSON *item);

#endif
