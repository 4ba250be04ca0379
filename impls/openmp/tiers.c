#include "tiers.h"

#ifdef __x86_64__
#include "x86/features.h"
#endif

kernel_function run_avx512, run_avx2, run_portable;

const tier tiers[] = {
#ifdef __x86_64__
    {"avx512", run_avx512, has_avx512, "AVX-512 F, VL, BW and DQ"},
    {"avx2", run_avx2, has_avx2, "AVX2, FMA, F16C and BMI2"},
#endif
    {"portable", run_portable},
};
const size_t tier_count = sizeof tiers / sizeof *tiers;
