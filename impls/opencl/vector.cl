/* A `vector` is the adjacent partials that one work-item handles at once: one in the GPU shape, and
 * eight in the CPU shape. This file is reduction.cl for vectors, with their loads and stores. */
#ifdef GPU_SHAPE

#define VECTOR_SIZE 1
typedef partial vector;

static vector load_partials(global const partial *from) {
    return *from;
}

static void finish_some(const reduction_rule *rule, vector results, long count, global stored *to,
                        long room) {
    *to = finish(rule, results, count);
}

#else

/* Vectors wider than the registers only pass between our own functions, so no ABI is at stake. */
#ifdef __x86_64__
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define VECTOR_SIZE 8
#define VECTOR JOIN(PARTIAL, 8)
#define CONVERT(type) JOIN(convert_, type)

typedef VECTOR vector;
typedef JOIN(STORED, 8) stored_vector;
typedef JOIN(SIGNED_BITS, 8) lane_numbers;

/* Far enough ahead in a stream to cover the latency of memory. */
enum { PREFETCH_BYTES = 2048 };

/* PoCL's prefetch() does nothing. The builtin is harmless at any address. */
static void prefetch_at(global const void *address, ulong bytes_ahead) {
#ifdef FOR_HOST_PROCESSOR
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

static vector widen_vector(stored_vector values) {
#if defined(DTYPE_FLOAT16)
    return vload_half8(0, (const half *)&values);
#elif defined(DTYPE_BFLOAT16)
    return as_float8(convert_uint8(values) << 16);
#else
    return values;
#endif
}

static stored_vector narrow_vector(vector values) {
#if defined(DTYPE_FLOAT16)
    stored_vector bits;
    vstore_half8_rte(values, 0, (half *)&bits);
    return bits;
#elif defined(DTYPE_BFLOAT16)
    return convert_ushort8(isnan(values) ? (uint8)BFLOAT16_NAN
                                         : ROUNDED_TO_UPPER_HALF(as_uint8(values)));
#else
    return values;
#endif
}

static vector flip_vector(const reduction_rule *rule, vector values) {
#ifdef TAKES_MAX
    return AS(VECTOR)(AS(JOIN(BITS, 8))(values) ^ rule->flipped_bits);
#else
    return values;
#endif
}

static vector lift_vector(const reduction_rule *rule, stored_vector values) {
    return flip_vector(rule, widen_vector(values));
}

static stored_vector finish_vector(const reduction_rule *rule, vector results, long8 counts) {
#ifndef TAKES_MAX
    if (!rule->is_mean)
        return narrow_vector(results);
    results /= CONVERT(VECTOR)(counts);
#endif
    const lane_numbers is_empty = CONVERT(JOIN(SIGNED_BITS, 8))(counts == 0);
    return narrow_vector(is_empty ? (vector)rule->if_empty : flip_vector(rule, results));
}

/* Rows of partials in the workspace are padded to whole vectors. */
static vector load_partials(global const partial *from) {
    return vload8(0, from);
}

COMPILED_ONCE stored_vector load_last(global const stored *from, long room) {
    stored lanes[VECTOR_SIZE] = {0};
    for (int lane = 0; lane < room; lane++)
        lanes[lane] = from[lane];
    return vload8(0, lanes);
}

/* Touches no more than `room` values. */
static stored_vector load_some(global const stored *from, long room) {
    return __builtin_expect(room >= VECTOR_SIZE, 1) ? vload8(0, from) : load_last(from, room);
}

/* Finishes columns of one segment of `count` rows, and writes no more than `room` of them. */
static void finish_some(const reduction_rule *rule, vector results, long count, global stored *to,
                        long room) {
    stored_vector finished = finish_vector(rule, results, (long8)count);
    if (room >= VECTOR_SIZE) {
        vstore8(finished, 0, to);
        return;
    }
    if (room & 4) {
        vstore4(finished.lo, 0, to);
        finished.lo = finished.hi;
    }
    if (room & 2) {
        vstore2(finished.s01, 0, to + (room & 4));
        finished.s0 = finished.s2;
    }
    if (room & 1)
        to[room - 1] = finished.s0;
}

#endif

static vector combine_vectors(vector left, vector right) {
    return COMBINED(left, right);
}

/* A running total that stays accurate at any length without a wider type (Kahan's summation). The
 * kernels combine a bounded number of values plainly, and then add that result to a total. */
typedef struct {
    vector result, excess;
} total;

static total total_of(vector first) {
    return (total){first, (vector)0};
}

static total total_plus(total before, vector term) {
#if IS_FLOAT && !defined(TAKES_MAX)
    const vector corrected = term - before.excess;
    const vector sum = before.result + corrected;
    const vector excess = (sum - before.result) - corrected;
    /* An infinite sum has a NaN for its excess, which must not reach the next term. */
    return (total){sum, isfinite(excess) ? excess : (vector)0};
#else
    return total_of(combine_vectors(before.result, term));
#endif
}
