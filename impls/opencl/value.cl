/* The arithmetic that every kernel is written in. The host builds one program for each dtype, and
 * defines VALUE, VALUE_IS_FLOAT, VALUE_SIZE, GROUP_SIZE, and for the GPU shape, ITEM_STEPS.
 * Integers are summed as unsigned: the bits are the same, and wrapping is defined. */
#if VALUE_IS_FLOAT && VALUE_SIZE == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Vectors wider than the registers only pass between our own functions, so no ABI is at stake. */
#ifdef __x86_64__
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

typedef VALUE value;

/* A `vector` is the adjacent values that one work-item handles at once. */
#ifdef GPU_SHAPE

#define VECTOR_SIZE 1
typedef value vector;

static vector load_some(global const value *from, long count) {
    return *from;
}

static void store_some(global value *to, long count, vector sums) {
    *to = sums;
}

#else

#define VECTOR_SIZE 8
typedef JOIN(VALUE, 8) vector;

/* Far enough ahead in a stream to cover the latency of memory. */
enum { PREFETCH_BYTES = 2048 };

/* PoCL's prefetch() does nothing. The builtin is harmless at any address. */
static void prefetch_at(global const void *address, long bytes_ahead) {
#if defined(__x86_64__) || defined(__aarch64__)
    __builtin_prefetch((const void *)((size_t)address + bytes_ahead));
#endif
}

/* A bit for each lane in which a comparison holds. */
static uint lane_bits(long8 holds) {
    long8 bits = holds & (long8)(1, 2, 4, 8, 16, 32, 64, 128);
    bits.lo |= bits.hi;
    bits.s01 |= bits.s23;
    return bits.s0 | bits.s1;
}

static int first_lane(uint bits) {
    return popcount(~bits & (bits - 1));
}

/* Touches no more than `count` values. */
static vector load_some(global const value *from, long count) {
    if (count >= VECTOR_SIZE)
        return vload8(0, from);
    value lanes[VECTOR_SIZE] = {0};
    for (int lane = 0; lane < count; lane++)
        lanes[lane] = from[lane];
    return vload8(0, lanes);
}

static void store_some(global value *to, long count, vector sums) {
    if (count >= VECTOR_SIZE) {
        vstore8(sums, 0, to);
        return;
    }
    if (count & 4) {
        vstore4(sums.lo, 0, to);
        sums.lo = sums.hi;
    }
    if (count & 2) {
        vstore2(sums.s01, 0, to + (count & 4));
        sums.s0 = sums.s2;
    }
    if (count & 1)
        to[count - 1] = sums.s0;
}

#endif

/* A running sum that stays accurate at any length without a wider type (Kahan's summation). The
 * kernels add a bounded number of values plainly, and then add that sum to a total. */
typedef struct {
    vector sum, excess;
} total;

static total total_of(vector first) {
    return (total){first, (vector)0};
}

static total total_plus(total before, vector term) {
#if VALUE_IS_FLOAT
    const vector corrected = term - before.excess;
    const vector sum = before.sum + corrected;
    const vector excess = (sum - before.sum) - corrected;
    /* An infinite sum has a NaN for its excess, which must not reach the next term. */
    return (total){sum, isfinite(excess) ? excess : (vector)0};
#else
    return total_of(before.sum + term);
#endif
}
