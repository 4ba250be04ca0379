/* The types of one build. The host defines the dtype as DTYPE_FLOAT32 or the like, and TAKES_MAX
 * for max and min. It also defines GROUP_SIZE, ITEM_STEPS, BLOCK_WIDTH and perhaps GPU_SHAPE.
 *
 * Integers are summed as unsigned, where wrapping is defined, and compared as signed. LOWEST is the
 * dtype's lowest finite number. */
#if defined(DTYPE_INT32) && defined(TAKES_MAX)
#define PARTIAL int
#define LOWEST INT_MIN
#elif defined(DTYPE_INT32)
#define PARTIAL uint
#elif defined(DTYPE_INT64) && defined(TAKES_MAX)
#define PARTIAL long
#define LOWEST LONG_MIN
#elif defined(DTYPE_INT64)
#define PARTIAL ulong
#elif defined(DTYPE_FLOAT32)
#define PARTIAL float
#define LOWEST (-FLT_MAX)
#elif defined(DTYPE_FLOAT64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PARTIAL double
#define LOWEST (-DBL_MAX)
#elif defined(DTYPE_FLOAT16)
#define PARTIAL float
#define LOWEST (-0x1.ffcp15f)
#elif defined(DTYPE_BFLOAT16)
#define PARTIAL float
#define LOWEST (-0x1.fep127f)
#else
#error "no such dtype"
#endif

#if defined(DTYPE_INT32) || defined(DTYPE_INT64)
#define IS_FLOAT 0
#else
#define IS_FLOAT 1
#endif

/* The integers that are as wide as a partial. */
#if defined(DTYPE_INT64) || defined(DTYPE_FLOAT64)
#define PARTIAL_SIZE 8
#define BITS ulong
#define SIGNED_BITS long
#else
#define PARTIAL_SIZE 4
#define BITS uint
#define SIGNED_BITS int
#endif

#if defined(DTYPE_FLOAT16) || defined(DTYPE_BFLOAT16)
#define STORED ushort
#else
#define STORED PARTIAL
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define AS(type) JOIN(as_, type)

typedef STORED stored;   /* in memory */
typedef PARTIAL partial; /* in registers, carries and tables */

#if defined(DTYPE_FLOAT16)

/* Without cl_khr_fp16 a `half` can only be pointed to, and converted by these two functions. */
static partial widen(stored bits) {
    return vload_half(0, (const half *)&bits);
}

static stored narrow(partial value) {
    stored bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

#elif defined(DTYPE_BFLOAT16)

/* A bfloat16 is the upper half of a float32. Just under half a unit is added before the rest is
 * dropped, or half for an odd number: so a tie goes to the even one. */
#define ROUNDED_TO_UPPER_HALF(bits) (((bits) + 0x7fffu + ((bits) >> 16 & 1u)) >> 16)
#define BFLOAT16_NAN 0x7fc0u

static partial widen(stored bits) {
    return as_float((uint)bits << 16);
}

static stored narrow(partial value) {
    return isnan(value) ? BFLOAT16_NAN : ROUNDED_TO_UPPER_HALF(as_uint(value));
}

#else

static partial widen(stored value) {
    return value;
}

static stored narrow(partial value) {
    return value;
}

#endif
