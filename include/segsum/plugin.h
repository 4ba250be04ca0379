/* The interface between segsum and an implementation of its kernels.
 *
 * A plugin is a shared object that exports segsum_get_plugin(). A CPU plugin needs a name, a claim
 * and run(); every other member of its table is optional.
 *
 * The interface only grows: members are appended, and zero in a member that an older plugin lacks
 * means the behaviour it was written for. A struct starts with its size; a list has a stride. */
#ifndef SEGSUM_PLUGIN_H
#define SEGSUM_PLUGIN_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with every addition. A host loads its own version and all earlier ones. */
#define SEGSUM_PLUGIN_ABI 3

#define SEGSUM_EXPORT __attribute__((visibility("default")))

/* A function that fails writes why into `message`, which has room for this many bytes. */
#define SEGSUM_MESSAGE_SIZE 4096
#define SEGSUM_NAME_SIZE 256
#define SEGSUM_WORKSPACE_ALIGNMENT 64
#define SEGSUM_MAX_ALIGNMENT 256
#define SEGSUM_MAX_WIDTH_MULTIPLE 65536

typedef int32_t segsum_status;
enum {
    SEGSUM_OK = 0,
    SEGSUM_UNAVAILABLE = 1,   /* no driver, or no such device */
    SEGSUM_UNSUPPORTED = 2,   /* a call outside the claims */
    SEGSUM_INVALID_INDEX = 3, /* needs no message; output unspecified, device still usable */
    SEGSUM_DEVICE_FAULT = 4,  /* the device can only be closed */
    SEGSUM_OUT_OF_MEMORY = 5,
    SEGSUM_BAD_OPTION = 6,
    /* Since ABI 2, and only from a simulated device: the call is right, but would take it too long.
     * The output is unspecified, and the device still usable. */
    SEGSUM_TOO_MUCH_WORK = 7,
};

/* Dtypes, kernels, reductions and empties are single bits, so that one claim can list several. */
typedef uint32_t segsum_dtype;
enum {
    SEGSUM_INT32 = 1 << 0,
    SEGSUM_INT64 = 1 << 1,
    SEGSUM_FLOAT32 = 1 << 2,
    SEGSUM_FLOAT64 = 1 << 3,
    /* Since ABI 2. A kernel accumulates these two in float32, and rounds once. */
    SEGSUM_FLOAT16 = 1 << 4,
    SEGSUM_BFLOAT16 = 1 << 5,
};

/* Every kernel reduces the rows of values[row_count][width] into output[segment_count][width]. They
 * differ in which rows make up segment s, and so in which indices are valid. */
typedef uint32_t segsum_kernel;
enum {
    /* Rows indices[s] up to indices[s + 1]. The segment_count + 1 splits start at 0, never
     * decrease and end at row_count. */
    SEGSUM_RAGGED = 1 << 0,
    /* The rows r with indices[r] == s. The ids lie in [0, segment_count) and never decrease. */
    SEGSUM_SORTED = 1 << 1,
    /* As SEGSUM_SORTED, and ids rise in steps of at most 1. The first may be above 0. */
    SEGSUM_SORTED_NO_GAPS = 1 << 2,
    /* The rows r with indices[r] == s. Ids lie below segment_count; negative ones are dropped. */
    SEGSUM_UNSORTED = 1 << 3,
    /* Rows s * segment_length up to (s + 1) * segment_length. There are no indices. */
    SEGSUM_AXIS = 1 << 4,
    /* Since ABI 2. The rows gather[i], each times weights[i] if there are weights, for i from
     * indices[s] up to indices[s + 1]. The splits are as for SEGSUM_RAGGED but end at gather_count,
     * and every gather[i] lies in [0, row_count). Only floats are sent, never with SEGSUM_MIN, and
     * weights only with SEGSUM_SUM. An empty bag gives 0, whatever the claim's `empties`. */
    SEGSUM_BAG = 1 << 5,
};

/* Since ABI 2. What a segment's rows become, column by column. */
typedef uint32_t segsum_reduction;
enum {
    SEGSUM_SUM = 1 << 0,
    SEGSUM_MEAN = 1 << 1, /* never sent with integers */
    SEGSUM_MAX = 1 << 2,  /* exact; a NaN anywhere in the segment gives NaN */
    SEGSUM_MIN = 1 << 3,
};

/* Since ABI 2. What an empty segment gives, on which libraries disagree. An empty sum is 0. */
typedef uint32_t segsum_empty;
enum {
    /* Max: -inf, or the lowest integer. Min: +inf, or the highest. Mean: NaN. */
    SEGSUM_EMPTY_IDENTITY = 1 << 0,
    /* Max and min: the lowest and highest finite numbers, which a max of only -inf or a min of only
     * +inf may give too. Mean: 0. */
    SEGSUM_EMPTY_FINITE = 1 << 1,
    SEGSUM_EMPTY_ZERO = 1 << 2,
};

/* With n terms, unit roundoff u and M the sum of their magnitudes, the error stays within: */
enum {
    SEGSUM_ANY_ORDER = 0, /* about (n - 1) u M, as any order of plain additions does */
    SEGSUM_BOUNDED = 1,   /* also 256 u M, however long the segment */
};

enum {
    SEGSUM_DETERMINISTIC = 1 << 0,       /* the same call on the same buffers gives the same bits */
    SEGSUM_VALIDATES_INDICES = 1 << 1,   /* without it, the host sends valid indices only */
    SEGSUM_INT32_INDICES = 1 << 2,       /* the host narrows them, untimed */
    SEGSUM_NEEDS_ZEROED_OUTPUT = 1 << 3, /* the host zeroes it, inside the timed call */
    SEGSUM_FLUSHES_SUBNORMALS = 1 << 4,
    /* Since ABI 2. */
    SEGSUM_NEEDS_NON_NEGATIVE_IDS = 1 << 5, /* the host sends no negative unsorted id */
    SEGSUM_NEEDS_NO_NAN = 1 << 6,           /* the host sends no NaN to a max or a min */
    SEGSUM_NARROW_ACCUMULATOR = 1 << 7,     /* halves are added in half precision, and judged so */
    /* Since ABI 3. A segment's bits depend only on its own rows, in their order: not on its place,
     * nor on the other segments or how many there are. */
    SEGSUM_BATCH_INVARIANT = 1 << 8,
    /* Since ABI 3, and not with SEGSUM_INT32_INDICES. The caller's indices come as they are, int32
     * or int64, and the call's index_dtype says which. */
    SEGSUM_EITHER_INDICES = 1 << 9,
};

/* What a plugin promises for some calls. The first claim that covers a call applies to it, and the
 * host sends no call that none covers. A mask with a bit that this file does not define, such as
 * ~0u, is refused. */
typedef struct segsum_claim {
    segsum_kernel kernels;
    segsum_dtype dtypes;
    uint32_t accuracy;
    uint32_t flags;
    int64_t max_width;    /* 0: no limit */
    int64_t max_elements; /* of each input and of the output; 0: no limit */
    /* Since ABI 2. Every buffer starts at a multiple of this many bytes: a power of two up to
     * SEGSUM_MAX_ALIGNMENT, or 0. In a device's own memory it holds for the offset, and allocate()
     * has to do the rest. */
    int64_t alignment;
    segsum_reduction reductions; /* since ABI 2; 0: SEGSUM_SUM */
    segsum_empty empties;        /* since ABI 2; 0: SEGSUM_EMPTY_IDENTITY */
    /* Since ABI 3. Every width is a multiple of this: up to SEGSUM_MAX_WIDTH_MULTIPLE, or 0. */
    int64_t width_multiple;
} segsum_claim;

/* `bytes` bytes, `offset` bytes into an allocation. `handle` is what allocate() gave, or a host
 * address if the plugin has no allocate(). */
typedef struct segsum_buffer {
    size_t struct_size;
    void *handle;
    size_t offset;
    size_t bytes;
} segsum_buffer;

/* Where a buffer starts, for plugins whose handles are addresses. */
static inline void *segsum_address(const segsum_buffer *buffer) {
    return (char *)buffer->handle + buffer->offset;
}

/* Buffers are packed, never overlap, and are aligned only to their element unless the claim asks
 * for more. None is NULL; one that is not needed has no bytes. A kernel writes every output element
 * (an empty segment's too), wraps integer sums, allocates nothing, and stays within its buffers
 * whatever the indices hold. */
typedef struct segsum_call {
    size_t struct_size;
    segsum_kernel kernel;
    segsum_dtype dtype;
    /* SEGSUM_INT64, unless the claim's flags allow SEGSUM_INT32. With that, row_count,
     * segment_count and gather_count are below INT32_MAX. */
    segsum_dtype index_dtype;
    uint32_t reserved;
    int64_t row_count;      /* may be 0 */
    int64_t width;          /* at least 1 */
    int64_t segment_count;  /* at least 1 */
    int64_t segment_length; /* SEGSUM_AXIS only; may be 0 */
    const segsum_buffer *values;
    const segsum_buffer *indices;
    const segsum_buffer *output;
    /* Aligned to SEGSUM_WORKSPACE_ALIGNMENT. It holds anything at first. */
    const segsum_buffer *workspace;

    /* Since ABI 2. One of the claim's reductions, and one of its empties; for a sum or a bag,
     * SEGSUM_EMPTY_ZERO. */
    segsum_reduction reduction;
    segsum_empty empty;
    /* SEGSUM_BAG only: gather_count indices of index_dtype, and as many weights of dtype, or none.
     */
    const segsum_buffer *gather;
    const segsum_buffer *weights;
    int64_t gather_count;
} segsum_call;

/* How many rows the segments share out among them: a bag takes a row once for each mention. */
static inline int64_t segsum_term_count(const segsum_call *call) {
    return call->kernel == SEGSUM_BAG ? call->gather_count : call->row_count;
}

typedef struct segsum_option {
    const char *key;
    const char *value;
} segsum_option;

typedef struct segsum_open_request {
    size_t struct_size;
    int32_t device_index;
    int32_t thread_count; /* 0: the plugin chooses */
    const segsum_option *options;
    size_t option_count;
    size_t option_stride;
} segsum_open_request;

static inline const segsum_option *segsum_option_at(const segsum_open_request *request, size_t i) {
    return (const segsum_option *)((const char *)request->options + i * request->option_stride);
}

typedef uint32_t segsum_device_kind;
enum {
    SEGSUM_KIND_UNKNOWN = 0,
    SEGSUM_KIND_CPU = 1, /* the host's own processor */
    SEGSUM_KIND_GPU = 2,
    SEGSUM_KIND_ACCELERATOR = 3, /* any other hardware */
    SEGSUM_KIND_SIMULATED = 4,   /* a program that plays a device */
};

/* Zeroed by the host but for struct_size. open() fills in what it knows. */
typedef struct segsum_device_info {
    size_t struct_size;
    char name[SEGSUM_NAME_SIZE];
    char driver[SEGSUM_NAME_SIZE];
    char configuration[SEGSUM_NAME_SIZE]; /* what else decides its speed: instruction set, model */
    size_t cache_bytes;                   /* of the last level */
    const segsum_claim *claims;           /* if set, these replace the table's until close() */
    size_t claim_count;
    size_t claim_stride;
    segsum_device_kind kind; /* since ABI 2 */
} segsum_device_info;

enum {
    SEGSUM_CLOCK_MEASURED = 0,
    SEGSUM_CLOCK_MODELLED = 1, /* stop_timer() gives a model's estimate */
    SEGSUM_CLOCK_NONE = 2,     /* never timed */
};

#define SEGSUM_MAX_KNOWN_FINDINGS 256

/* Since ABI 3. What a simulator has to say of its calls since it was last asked, the one that is
 * under way included. Zeroed by the host but for struct_size. */
typedef struct segsum_simulation {
    size_t struct_size;
    double budget_share;     /* the most that a call took of the work that it is allowed */
    uint32_t is_over_budget; /* the last call is too much work */
    uint32_t is_stalled;     /* and had stopped making progress, as an endless loop does */
    /* For each of the policy file's known findings, whether it was met. */
    uint8_t met_findings[SEGSUM_MAX_KNOWN_FINDINGS];
    uint64_t launch_count;
    uint64_t operator_count; /* of a framework's own, which ran on the host in its place */
} segsum_simulation;

/* An opened device is one in-order queue, used by one thread at a time. `device` is what open()
 * gave, or NULL without one. */
typedef struct segsum_plugin {
    size_t struct_size;
    uint32_t abi_version;
    uint32_t clock;
    const char *name;
    const segsum_claim *claims;
    size_t claim_count;
    size_t claim_stride;
    /* Does the call, or only enqueues it. `call` and its buffer structs do not outlive run(). */
    segsum_status (*run)(void *device, const segsum_call *call, char *message);

    /* All that follows is optional. */
    const char *description;
    int32_t max_threads; /* 1 for a serial kernel, which is then held to one thread's bandwidth */
    uint32_t reserved;
    /* Cannot depend on what the buffers hold, or on whether there are weights: they are NULL here.
     */
    size_t (*workspace_size)(void *device, const segsum_call *call);

    /* Without count_devices() there is one device. open() refuses options that it does not know. */
    segsum_status (*count_devices)(int32_t *count, char *message);
    segsum_status (*open)(const segsum_open_request *request, void **device,
                          segsum_device_info *info, char *message);
    void (*close)(void *device);
    /* Waits for the queue, and returns the first status deferred since it was last called. */
    segsum_status (*synchronise)(void *device, char *message);

    /* Memory of the device's own: the first four go together. `bytes` is never 0, and allocations
     * are aligned as a workspace is. Copies are complete on return; zero() may only enqueue, and is
     * needed for SEGSUM_NEEDS_ZEROED_OUTPUT. */
    segsum_status (*allocate)(void *device, size_t bytes, void **handle, char *message);
    void (*release)(void *device, void *handle);
    segsum_status (*upload)(void *device, const segsum_buffer *to, const void *from, char *message);
    segsum_status (*download)(void *device, void *to, const segsum_buffer *from, char *message);
    segsum_status (*zero)(void *device, const segsum_buffer *buffer, char *message);

    /* The device's time for what is enqueued between the two; stop_timer() waits for it. Without
     * them the host's clock runs until synchronise() returns. */
    segsum_status (*start_timer)(void *device, char *message);
    segsum_status (*stop_timer)(void *device, double *seconds, char *message);
    /* Enqueues the fastest way that the device has to read the call's inputs (of a bag's values,
     * the gathered rows) and to write any bytes to its output: the limit that kernels are held to.
     * It may read the output instead. For host memory the host uses its own. */
    segsum_status (*read_probe)(void *device, const segsum_call *call, char *message);
    /* Evicts every buffer from the device's caches. */
    segsum_status (*flush_cache)(void *device, char *message);
    /* A NULL-terminated list of names, and each one's value over the span last timed. */
    const char *const *counter_names;
    double (*read_counter)(void *device, size_t index);
    /* Since ABI 2. Says where that span's time went, in a few lines for people to read, the
     * costliest first. `text` has room for SEGSUM_MESSAGE_SIZE bytes. */
    void (*describe_costs)(void *device, char *text);
    /* Since ABI 3, for a simulated device. It is also called if the process exits during run(), and
     * `message` then says why that call is over budget. */
    void (*read_simulation)(void *device, segsum_simulation *news, char *message);
} segsum_plugin;

/* The members that every table starts with. `claims_` is an array. */
#define SEGSUM_PLUGIN_HEADER(name_, claims_)                                                       \
    .struct_size = sizeof(segsum_plugin), .abi_version = SEGSUM_PLUGIN_ABI, .name = (name_),       \
    .claims = (claims_), .claim_count = sizeof(claims_) / sizeof(segsum_claim),                    \
    .claim_stride = sizeof(segsum_claim)

/* The one export. The table stays valid and unchanged for the life of the process. */
SEGSUM_EXPORT const segsum_plugin *segsum_get_plugin(void);

/* Released offsets: a member inserted before any of these would break every existing plugin. */
static_assert(offsetof(segsum_claim, max_elements) == 24, "segsum_claim moved");
static_assert(offsetof(segsum_claim, alignment) == 32, "segsum_claim moved");
static_assert(offsetof(segsum_claim, empties) == 44, "segsum_claim moved");
static_assert(offsetof(segsum_buffer, bytes) == 24, "segsum_buffer moved");
static_assert(offsetof(segsum_call, row_count) == 24, "segsum_call moved");
static_assert(offsetof(segsum_call, workspace) == 80, "segsum_call moved");
static_assert(offsetof(segsum_call, gather_count) == 112, "segsum_call moved");
static_assert(offsetof(segsum_option, value) == 8, "segsum_option moved");
static_assert(offsetof(segsum_open_request, option_stride) == 32, "segsum_open_request moved");
static_assert(offsetof(segsum_device_info, claim_stride) == 800, "segsum_device_info moved");
static_assert(offsetof(segsum_device_info, kind) == 808, "segsum_device_info moved");
static_assert(offsetof(segsum_plugin, run) == 48, "segsum_plugin moved");
static_assert(offsetof(segsum_plugin, allocate) == 112, "segsum_plugin moved");
static_assert(offsetof(segsum_plugin, read_counter) == 192, "segsum_plugin moved");
static_assert(offsetof(segsum_plugin, describe_costs) == 200, "segsum_plugin moved");

#ifdef __cplusplus
}
#endif

#endif
