/* The few operations for which the compiler's own vector notation gives no AVX instruction, or a
 * slow one. Unlike an intrinsic, a line of assembly serves both 32 and 64 bytes, and needs no
 * <immintrin.h>, which takes longer to parse than a kernel. vectors/machine.h includes this. */
#ifndef OPENMP_X86_AVX_H
#define OPENMP_X86_AVX_H

/* Beside a NaN, these two give `b`. */
static inline float_vector avx_larger_floats(float_vector a, float_vector b) {
    __asm__("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
}

static inline double_vector avx_larger_doubles(double_vector a, double_vector b) {
    __asm__("vmaxpd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
}

static inline int32_vector avx_larger_int32(int32_vector a, int32_vector b) {
    __asm__("vpmaxsd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
}

/* Sets bits in a vector of floats or doubles. GCC would copy it to an integer's register first. */
#define AVX_SET_BITS(lanes, bits) __asm__("vorps %2, %1, %0" : "=v"(lanes) : "v"(lanes), "v"(bits))

/* GCC would do this 16 bytes at a time. */
static inline uint32_vector avx_widen_uint16(const half_vector *from) {
    uint32_vector wide;
    __asm__("vpmovzxwd %1, %0" : "=v"(wide) : "m"(*from));
    return wide;
}

static inline float_vector avx_widen_float16(const half_vector *from) {
    float_vector wide;
    __asm__("vcvtph2ps %1, %0" : "=v"(wide) : "m"(*from));
    return wide;
}

static inline half_vector avx_narrow_float16(float_vector wide) {
    half_vector narrow;
    __asm__("vcvtps2ph %2, %1, %0" : "=v"(narrow) : "v"(wide), "i"(0 /* to nearest */));
    return narrow;
}

/* Bit i is the top bit of lane i. */
static inline uint64_t avx_top_bits(int32_vector lanes) {
#if VECTOR_BYTES == 64
    uint16_t bits;
    __asm__("vpmovd2m %1, %0" : "=k"(bits) : "v"(lanes));
    return bits;
#else
    return (uint32_t)__builtin_ia32_movmskps256((float_vector)lanes);
#endif
}

#if VECTOR_BYTES == 32
/* As squeeze() in vectors/integers.h. Packing saturates, and works within each 16 bytes. */
static inline uint32_vector avx2_squeeze(uint64_vector a, uint64_vector b) {
    const uint64_vector pairs =
        (uint64_vector)__builtin_ia32_packssdw256((int32_vector)a, (int32_vector)b);
    return (uint32_vector)SHUFFLE_AS(uint64_vector, pairs, pairs, 0, 2, 1, 3);
}
#endif

/* 64 if there is none. */
static inline int bmi_lowest_bit(uint64_t bits) {
    return (int)__builtin_ia32_tzcnt_u64(bits);
}

#endif
