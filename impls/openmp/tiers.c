#include "tiers.h"

kernel_function run_avx512, run_avx2, run_portable;

#ifdef __x86_64__
#include <cpuid.h>

/* Older compilers have no name for it in __builtin_cpu_supports(). */
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c() &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("popcnt");
}

static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && has_avx2();
}
#endif

const tier tiers[] = {
#ifdef __x86_64__
    {"avx512", run_avx512, has_avx512, "AVX-512 F, VL, BW and DQ"},
    {"avx2", run_avx2, has_avx2, "AVX2, FMA, F16C and BMI2"},
#endif
    {"portable", run_portable},
};
const size_t tier_count = sizeof tiers / sizeof *tiers;
