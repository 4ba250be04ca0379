#include "impls/openmp/tiers.h"

kernel_function run_wide;

const tier tiers[] = {{"wide", run_wide}};
const size_t tier_count = 1;
