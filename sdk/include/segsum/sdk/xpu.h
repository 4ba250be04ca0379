/* A simulated accelerator in the style of the Kunlun XPU: clusters of small cores, which reach
 * global memory only by copies. A kernel that breaks one of the machine's rules ends in a device
 * fault that names kernel, cluster, core and address. Its times are modelled, not measured.
 *
 * Link segsum::xpu. docs/reference/xpu-sim.md has the rules, the options and the cost model. */
#ifndef SEGSUM_SDK_XPU_H
#define SEGSUM_SDK_XPU_H

#include <segsum/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- On the host ---- */

/* Makes `plugin` run on the machine, and returns it. The table needs its header, run() and perhaps
 * workspace_size(); this fills in the device, its memory, its clock and its counters. */
const segsum_plugin *segsum_xpu_plugin(segsum_plugin *plugin);

typedef struct segsum_xpu_shape {
    int64_t cluster_count;
    int64_t core_count;   /* in each cluster */
    int64_t local_bytes;  /* of each core */
    int64_t shared_bytes; /* of each cluster */
} segsum_xpu_shape;

/* The machine that the user's options describe. `device` is what run() was given. */
const segsum_xpu_shape *segsum_xpu_shape_of(const void *device);

/* A core's place in its launch. Only the machine makes one. */
typedef struct segsum_xpu_core {
    int64_t cluster, cluster_count;
    int64_t index, core_count; /* within the cluster */
} segsum_xpu_core;

/* Use designated initialisers: members may be added, and zero will keep today's behaviour. */
typedef struct segsum_xpu_launch {
    const char *name; /* for faults */
    void (*kernel)(segsum_xpu_core *core, const void *arguments);
    const void *arguments;
    int64_t cluster_count; /* 0: all */
    int64_t core_count;    /* in each cluster; 0: all */
} segsum_xpu_launch;

/* Runs the kernel on every core of the launch, with the call's buffers as global memory. Returns
 * when they have all ended, with the status for run() to pass on. A core has 256 KiB of stack. */
segsum_status segsum_xpu_run(void *device, const segsum_call *call, const segsum_xpu_launch *launch,
                             char *message);

/* ---- In a kernel: memory ---- */

/* Counts bytes, and stays tied to the buffer that it was derived from. Each buffer's address is a
 * multiple of SEGSUM_XPU_VECTOR_BYTES; the rest of its value is not promised. */
typedef uint64_t segsum_xpu_address;

/* The call's buffers. Only the output and the workspace may be written. */
#define SEGSUM_XPU_VALUES (UINT64_C(3) << 47)
#define SEGSUM_XPU_INDICES (UINT64_C(5) << 47)
#define SEGSUM_XPU_OUTPUT (UINT64_C(7) << 47)
#define SEGSUM_XPU_WORKSPACE (UINT64_C(9) << 47)
#define SEGSUM_XPU_GATHER (UINT64_C(11) << 47)
#define SEGSUM_XPU_WEIGHTS (UINT64_C(13) << 47)

/* A buffer, unwritten at first, that takes up whole vectors. It lasts until the kernel ends, and so
 * must its name. A core may have 64. The cores of a cluster get the same shared buffers by asking
 * for the same sizes in the same order. */
segsum_xpu_address segsum_xpu_local(segsum_xpu_core *core, const char *name, int64_t bytes);
segsum_xpu_address segsum_xpu_shared(segsum_xpu_core *core, const char *name, int64_t bytes);

/* One side is global memory and the other local or shared, at any alignment. The bytes of an
 * asynchronous copy are in flight until the core's next fence, which waits for all its copies. */
void segsum_xpu_copy(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_address from,
                     int64_t bytes);
void segsum_xpu_copy_async(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_address from,
                           int64_t bytes);
void segsum_xpu_fence(segsum_xpu_core *core);

/* One scalar of 1, 2, 4 or 8 bytes, aligned to its size, in local or shared memory. */
void segsum_xpu_load(segsum_xpu_core *core, void *to, segsum_xpu_address from, int64_t bytes);
void segsum_xpu_store(segsum_xpu_core *core, segsum_xpu_address to, const void *from,
                      int64_t bytes);

/* ---- In a kernel: control ---- */

/* Waits for every core of the cluster. It is not a fence. */
void segsum_xpu_barrier(segsum_xpu_core *core);

/* Makes the launch end in SEGSUM_INVALID_INDEX. Every core runs on, this one too. */
void segsum_xpu_report_invalid_index(segsum_xpu_core *core);

/* The model sees only calls to this header. This charges for scalar operations in plain C. */
void segsum_xpu_charge(segsum_xpu_core *core, int64_t operations);

/* ---- In a kernel: vectors ---- */

#define SEGSUM_XPU_VECTOR_BYTES 64

/* In a `_tmpl.c` file, the lanes are vector.SEGSUM_DTYPE_NAMED(as). A half is only its bits. */
typedef union segsum_xpu_vector {
    int64_t as_int64[8];
    int32_t as_int32[16];
    double as_float64[8];
    float as_float32[16];
    uint16_t as_float16[32];
    uint16_t as_bfloat16[32];
} segsum_xpu_vector;

/* Bit i stands for byte i of a vector, whatever its dtype. */
typedef uint64_t segsum_xpu_mask;

/* The mask of a vector's first `bytes` bytes; all of them from 64 up. */
static inline segsum_xpu_mask segsum_xpu_first(int64_t bytes) {
    if (bytes <= 0)
        return 0;
    return bytes >= SEGSUM_XPU_VECTOR_BYTES ? UINT64_MAX : (UINT64_C(1) << bytes) - 1;
}

/* The address is a multiple of 64, in local or shared memory. Bytes outside the mask are not
 * touched, and load as zero. With an empty mask, as with a copy of no bytes, any address does. */
segsum_xpu_vector segsum_xpu_load_vector(segsum_xpu_core *core, segsum_xpu_address from,
                                         segsum_xpu_mask mask);
void segsum_xpu_store_vector(segsum_xpu_core *core, segsum_xpu_address to, segsum_xpu_vector vector,
                             segsum_xpu_mask mask);

/* Lane by lane, in any dtype but the halves. Integers wrap, and compare as signed. */
segsum_xpu_vector segsum_xpu_add(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                 segsum_xpu_vector b);
segsum_xpu_vector segsum_xpu_subtract(segsum_xpu_core *core, segsum_dtype dtype,
                                      segsum_xpu_vector a, segsum_xpu_vector b);
segsum_xpu_vector segsum_xpu_multiply(segsum_xpu_core *core, segsum_dtype dtype,
                                      segsum_xpu_vector a, segsum_xpu_vector b);
segsum_xpu_mask segsum_xpu_equal(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                 segsum_xpu_vector b);
segsum_xpu_mask segsum_xpu_less(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                segsum_xpu_vector b);

/* The larger of each two lanes, or NaN if either is. */
segsum_xpu_vector segsum_xpu_maximum(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                     segsum_xpu_vector b);

/* For float32 and float64 only. It costs as much as eight of the other operations. */
segsum_xpu_vector segsum_xpu_divide(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                    segsum_xpu_vector b);

/* Between 16 halves of `dtype`, in a vector's first 32 bytes, and 16 lanes of float32. Narrowing
 * rounds to the nearest half, a tie to the even one, and zeroes the other 32 bytes. */
segsum_xpu_vector segsum_xpu_widen(segsum_xpu_core *core, segsum_dtype dtype,
                                   segsum_xpu_vector halves);
segsum_xpu_vector segsum_xpu_narrow(segsum_xpu_core *core, segsum_dtype dtype,
                                    segsum_xpu_vector floats);

/* The bytes of `a` that are in the mask, and of `b` elsewhere. */
segsum_xpu_vector segsum_xpu_select(segsum_xpu_core *core, segsum_xpu_mask mask,
                                    segsum_xpu_vector a, segsum_xpu_vector b);

/* The vector that starts `bytes` (0 to 64) into `low` and runs on into `high`. */
segsum_xpu_vector segsum_xpu_shift(segsum_xpu_core *core, segsum_xpu_vector low,
                                   segsum_xpu_vector high, int64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
