/* The PTX machine: it runs the code that nvcc produces, checks it, and counts what it costs.
 *
 *   read/        turns the text into decoded instructions, a kernel at a time
 *   arithmetic/  says what each instruction computes
 *   run/         takes a warp at a time through them
 *   check/       follows undefined values, looks for races, and words the reports
 *   cost/        counts, and models a time
 *   session/     keeps what a process has asked of its machine, on top of this header alone
 *   runtime/     stands in for the CUDA runtime, on top of the session
 *   preload/     adds the driver, and brings both into programs that were built for a GPU
 *
 * A machine is used by one thread at a time. Every `message` has PTX_MESSAGE_SIZE bytes. */
#ifndef SEGSUM_PTX_H
#define SEGSUM_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PTX_MESSAGE_SIZE = 4096,
    /* These are the same on all the GPUs. */
    PTX_MAX_BLOCK_THREADS = 1024,
    PTX_MAX_BLOCK_DEPTH = 64,
    PTX_MAX_GRID_HEIGHT = 65535,
    PTX_DEFAULT_SHARED_BYTES = 48 << 10,
    PTX_RESERVED_SHARED_BYTES = 1 << 10, /* by the driver, in each block */
    PTX_MULTIPROCESSOR_THREADS = 2048,
    PTX_MULTIPROCESSOR_BLOCKS = 32,
    /* From compute capability 9.0 on. */
    PTX_PORTABLE_CLUSTER_BLOCKS = 8,
    PTX_MAX_CLUSTER_BLOCKS = 16,
};

typedef struct ptx_machine ptx_machine;
typedef struct ptx_module ptx_module;
typedef struct ptx_kernel ptx_kernel;

/* The machine is compiled for these instructions. This is inline so that it is not. */
static inline bool ptx_runs_here(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return true;
#endif
}
#define PTX_NEEDED_PROCESSOR "the CUDA simulator needs a processor with AVX2, FMA and BMI2"

ptx_machine *ptx_machine_create(void);
/* Frees its modules, kernels and memory too. */
void ptx_machine_destroy(ptx_machine *machine);

/* The GPU that the machine plays. */

typedef struct {
    const char *name, *title;
    int architecture; /* 90 for compute capability 9.0 */
    int multiprocessors;
    size_t multiprocessor_shared_bytes, l2_bytes;
    double cycles_per_second, bytes_per_second;
    int memory_bus_bits;
    double memory_cycles_per_second;
    /* Only the model uses the rest. */
    size_t l1_bytes;      /* with the shared memory */
    double double_lanes;  /* of a multiprocessor */
    double reached_share; /* of bytes_per_second */
    double l2_bytes_per_second;
    double near_l2_cycles, far_l2_cycles, memory_cycles; /* from a load to its value */
    double turnover_cycles;    /* from a block's end to the start of the one that takes its seat */
    double block_start_cycles; /* between two blocks' starts, anywhere on the GPU */
    double launch_seconds;
} ptx_gpu;

/* A new machine plays the first. The last has no name. */
extern const ptx_gpu ptx_gpus[];
/* Or NULL, and the names that there are. */
const ptx_gpu *ptx_gpu_named(const char *name, char *message);
const ptx_gpu *ptx_gpu_of(const ptx_machine *machine);
void ptx_choose_gpu(ptx_machine *machine, const ptx_gpu *gpu);

/* The most that one block may have. */
static inline size_t ptx_max_shared_bytes(const ptx_gpu *gpu) {
    return gpu->multiprocessor_shared_bytes - PTX_RESERVED_SHARED_BYTES;
}

/* Code. Each of these gives NULL, and the line that it cannot read. */

ptx_module *ptx_module_read(ptx_machine *machine, const char *text, size_t length, char *message);
/* 80 for compute_80. */
int ptx_module_architecture(const ptx_module *module);
/* The address of a __device__ or __constant__ variable. */
void *ptx_variable_find(ptx_module *module, const char *name, size_t *bytes, char *message);
/* Decodes a kernel and all that it calls. Reports will call it `title`. */
ptx_kernel *ptx_kernel_load(ptx_module *module, const char *name, const char *title, char *message);

typedef struct {
    size_t shared_bytes, local_bytes;
    uint32_t max_threads;
    /* A caller may change the rest. */
    size_t max_dynamic_shared_bytes;
    uint32_t required_cluster[3]; /* zeros if it has none */
    bool needs_cluster, allows_large_clusters;
} ptx_attributes;

const char *ptx_kernel_title(const ptx_kernel *kernel);
ptx_attributes *ptx_kernel_attributes(ptx_kernel *kernel);
/* How many blocks a multiprocessor holds at once. PTX does not say how many registers they take. */
int ptx_occupancy(const ptx_kernel *kernel, uint64_t threads, size_t dynamic_shared_bytes);
uint32_t ptx_max_cluster_blocks(const ptx_kernel *kernel);

/* Memory. */

typedef enum {
    PTX_PAGEABLE_MEMORY, /* the host's own, which is no allocation of the machine's */
    PTX_DEVICE_MEMORY,   /* the host faults at its addresses */
    PTX_PINNED_MEMORY,
    PTX_MANAGED_MEMORY,
} ptx_memory_kind;

typedef enum {
    PTX_UNWRITTEN, /* what it holds is undefined */
    PTX_WRITTEN,
    PTX_READ_ONLY,
} ptx_contents;

size_t ptx_host_memory_bytes(void);
/* NULL if the host has too little. */
void *ptx_allocate(ptx_machine *machine, size_t bytes, ptx_contents contents, ptx_memory_kind kind);
/* False unless an allocation starts there. */
bool ptx_free(ptx_machine *machine, void *address);
ptx_memory_kind ptx_kind_of(const ptx_machine *machine, const void *address);
/* Where the host can reach the bytes of an address, unchecked. */
void *ptx_data_at(const ptx_machine *machine, void *address);

typedef enum { PTX_TO_DEVICE = 1, PTX_FROM_DEVICE = 2, PTX_WITHIN_DEVICE = 3 } ptx_direction;

/* Both are false if the bytes leave their buffer. */
bool ptx_copy(ptx_machine *machine, void *to, const void *from, size_t bytes,
              ptx_direction direction, char *message);
bool ptx_fill(ptx_machine *machine, void *to, int byte, size_t bytes, char *message);

/* An operator is work that the host does in a kernel's place, at ptx_data_at(). */

typedef struct {
    int64_t length, stride_bytes;
} ptx_axis;

typedef struct {
    const void *address;
    int64_t run_bytes, rank; /* runs of neighbouring bytes, laid out along so many axes */
    const ptx_axis *axes;
} ptx_tensor;

typedef enum {
    PTX_COMPUTES_WITH, /* it is a finding if a kernel has left some of it unwritten */
    PTX_PICKS_FROM,
    PTX_WRITES,
} ptx_tensor_use;

/* Notes what the present work did. `path` and `line` say who asked, for known findings. */
void ptx_use_tensor(ptx_machine *machine, const ptx_tensor *tensor, ptx_tensor_use use,
                    const char *path, uint32_t line);

/* Launches. */

typedef enum {
    PTX_DONE,
    PTX_BAD_LAUNCH, /* no GPU would take it, and nothing ran */
    PTX_FAULT,
    PTX_TOO_MUCH_WORK,
    PTX_STALLED, /* too much work, and it may be an endless loop: see ptx_budget */
} ptx_outcome;

typedef struct {
    uint32_t grid[3], block[3];
    size_t dynamic_shared_bytes;
    bool is_cooperative;
    bool may_start_early; /* before the stream's last kernel has ended */
    uint32_t cluster[3];  /* zeros if it is not given */
} ptx_shape;

/* Chooses the order in which later launches run their blocks, warps and lanes. Schedule 0, the
 * first, takes them in order, and 1 in reverse. All others are drawn from the seed. */
void ptx_choose_schedule(ptx_machine *machine, uint64_t seed, uint64_t number);

/* `arguments` has the address of each. The kernel is over when this returns. */
ptx_outcome ptx_launch(ptx_kernel *kernel, const ptx_shape *asked, void *const *arguments,
                       char *message);

/* Streams. Launches, copies and fills are done at once, but each is checked against the earlier
 * work that nothing orders it after. Each stream counts its work in epochs. */

/* For each stream, the last of its epochs that comes before some moment. */
typedef struct {
    const uint64_t *epochs;
    size_t count;
} ptx_clock;

enum { PTX_STREAM_NAME_SIZE = 48 };

typedef struct {
    const char *name; /* for reports, unless it is a launch; it must last */
    size_t stream;
    ptx_clock after;    /* with its own epoch */
    ptx_clock finished; /* what the host has waited for, and so all work from now on comes after */
    char stream_name[PTX_STREAM_NAME_SIZE];
} ptx_work;

/* Says what the next launch, copy or fill is. Its clocks must last until that is done. */
void ptx_begin_work(ptx_machine *machine, const ptx_work *work);
/* The work counts as a write of all of the buffer or allocation that has this address. */
void ptx_occupy(ptx_machine *machine, const void *address);
/* It is a finding if work on a call's buffers does not come before `joined`. */
void ptx_require_joined(ptx_machine *machine, ptx_clock joined);

/* The host's own accesses. */

/* Makes the host fault at managed and pinned memory that unfinished work has used, and says whether
 * there is any. Lift that before the machine does anything. */
bool ptx_protect_from_host(ptx_machine *machine, ptx_clock finished);
void ptx_lift_protection(ptx_machine *machine);

typedef struct {
    void *address;
    const char *code; /* that made it */
    ptx_clock finished;
} ptx_host_access;

typedef enum {
    PTX_NOT_THE_MACHINES,
    PTX_IN_DEVICE_MEMORY,       /* a fault, which `message` reports */
    PTX_IN_HOST_VISIBLE_MEMORY, /* there may be a finding */
} ptx_host_verdict;

/* For a segmentation fault. If the page is the machine's, the access can then be made again. */
ptx_host_verdict ptx_check_host_access(ptx_machine *machine, const ptx_host_access *access,
                                       char *message);

/* Calls. A call is some launches whose buffers are known exactly. */

enum { PTX_MAX_CALL_BUFFERS = 8 };

typedef struct {
    const char *name;
    void *address; /* in an allocation, whose other bytes are out of bounds during the call */
    size_t bytes;
    ptx_contents contents;
    bool is_output;
} ptx_buffer;

/* In warp instructions. */
typedef struct {
    uint64_t call;  /* more than this is too much work */
    uint64_t block; /* a block that takes more will never end */
    uint64_t stall; /* too much work is a stall if so many came after the last new byte; 0: never */
} ptx_budget;

void ptx_begin_call(ptx_machine *machine, const ptx_buffer *buffers, size_t count,
                    ptx_budget budget);
void ptx_end_call(ptx_machine *machine);

/* A race or the use of an undefined value does not stop a kernel, since the caller may know that
 * the results will be thrown away. This takes the first such finding, if there is one. Ask before
 * the call ends, to hear of undefined values in its output. */
bool ptx_take_finding(ptx_machine *machine, char *message);
/* Lets these findings pass. known_findings.h says how they are listed. */
bool ptx_know_findings(ptx_machine *machine, const char *list, char *message);
/* For each of them, whether it was met since this was last asked. */
void ptx_take_met_findings(ptx_machine *machine, uint8_t *were_met, size_t count);

/* Costs. docs/reference/cuda-sim.md defines each counter, and docs/reference/model.md the rest. */

typedef enum {
    PTX_LAUNCHES,
    PTX_WARP_INSTRUCTIONS,
    PTX_GLOBAL_SECTORS,
    PTX_BANK_CONFLICTS,
    PTX_ATOMIC_CONFLICTS,
    PTX_LONGEST_BLOCK,
    PTX_LONGEST_ATOMIC_QUEUE,
    PTX_COUNTER_COUNT,
} ptx_counter;

typedef enum {
    PTX_MEMORY,
    PTX_L2,
    PTX_L1,
    PTX_ISSUE,
    PTX_LATENCY,
    PTX_BLOCK_STARTS,
    PTX_ATOMICS,
    PTX_LAUNCHING,
    PTX_RESOURCE_COUNT,
} ptx_resource;

/* After the seconds that each resource alone would take, what the model's shares are made of. */
enum {
    PTX_KERNEL_SECONDS = PTX_RESOURCE_COUNT,
    PTX_OCCUPIED_SECONDS,
    PTX_L1_READS,
    PTX_L1_HITS,
    PTX_L2_READS,
    PTX_L2_HITS,
    PTX_SUM_COUNT,
};

/* All but the counts are modelled, and grow only while the model is on. */
typedef struct {
    uint64_t counts[PTX_COUNTER_COUNT];
    double seconds;
    double sums[PTX_SUM_COUNT];
} ptx_costs;

/* The sign is 1 or -1. */
void ptx_add_costs(ptx_costs *sum, const ptx_costs *more, int sign);

/* What is shown of costs: the counters, the resources, the occupancy and two hit rates. */
enum { PTX_FIGURE_COUNT = (int)PTX_COUNTER_COUNT + (int)PTX_RESOURCE_COUNT + 3 };
extern const char *const ptx_figure_names[PTX_FIGURE_COUNT + 1];
double ptx_figure(const ptx_costs *costs, size_t index);

/* Against published measurements: of a time, and of the ratio of two. A test keeps them true. */
enum { PTX_MEDIAN_ERROR_PERCENT = 5, PTX_PAIR_ERROR_PERCENT = 15 };
/* Says which model this is, and its figures. */
void ptx_describe_model(const ptx_gpu *gpu, char *text, size_t size);

/* A new machine has it off, so that a check pays nothing for it. It starts with empty caches. */
void ptx_set_modelling(ptx_machine *machine, bool is_on);
void ptx_empty_caches(ptx_machine *machine);
/* Puts a call's buffers in the L2 cache if they fit, as an earlier call would have. */
void ptx_warm_cache(ptx_machine *machine, const ptx_buffer *buffers, size_t count);

/* Both are about all that has run since ptx_reset_costs(). */
ptx_costs ptx_read_costs(const ptx_machine *machine);
/* Writes up to `count` source lines with what they cost, one to a line of text, worst first. With a
 * title, only the kernels that have it count. */
void ptx_describe_costliest_lines(const ptx_machine *machine, const char *title, size_t count,
                                  char *message);
void ptx_reset_costs(ptx_machine *machine);
/* Charges one launch that does nothing but move these bytes, as fast as memory can. Those that were
 * first passed through the cache cost only what they did there. */
void ptx_pass_through_cache(ptx_machine *machine, const void *address, size_t bytes, bool writes);
void ptx_charge_transfer(ptx_machine *machine, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
