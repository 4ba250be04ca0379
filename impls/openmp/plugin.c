#include "partition.h"
#include "tiers.h"

#include <omp.h>
#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/message.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int thread_count;
    const tier *kernels;
} processor;

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)message;
    const processor *cpu = device;
    return cpu->kernels->run(call, cpu->thread_count);
}

static size_t workspace_size(void *device, const segsum_call *call) {
    const processor *cpu = device;
    return call->kernel == SEGSUM_UNSORTED ? partition_unsorted(call, cpu->thread_count).workspace
                                           : partition_segments(call).workspace;
}

static bool is_available(const tier *candidate) {
    return !candidate->is_available || candidate->is_available();
}

static const tier *fastest_tier(void) {
    const tier *fastest = tiers;
    while (!is_available(fastest))
        fastest++;
    return fastest;
}

static segsum_status choose_tier(processor *cpu, const char *name, char *message) {
    char known[SEGSUM_NAME_SIZE] = "";
    for (const tier *candidate = tiers; candidate < tiers + tier_count; candidate++) {
        if (strcmp(candidate->name, name) == 0) {
            cpu->kernels = candidate;
            return is_available(candidate)
                       ? SEGSUM_OK
                       : SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE,
                                     "tier '%s' needs a processor with %s", name, candidate->needs);
        }
        const size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, " '%s'", candidate->name);
    }
    return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION, "unknown tier '%s': choose one of%s", name,
                       known);
}

static segsum_status apply_option(processor *cpu, const segsum_option *option, char *message) {
    if (strcmp(option->key, "tier") != 0)
        return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION,
                           "unknown option '%s': openmp takes only 'tier'", option->key);
    return choose_tier(cpu, option->value, message);
}

static int thread_count_for(const segsum_open_request *request) {
    const int wanted = request->thread_count > 0 ? request->thread_count : omp_get_max_threads();
    return (int)smaller(wanted, larger(omp_get_num_procs(), MAX_CROWDED_THREADS));
}

static segsum_status open_processor(const segsum_open_request *request, void **device,
                                    segsum_device_info *info, char *message) {
    processor cpu = {
        .thread_count = thread_count_for(request),
        .kernels = fastest_tier(),
    };
    for (size_t i = 0; i < request->option_count; i++) {
        const segsum_status status = apply_option(&cpu, segsum_option_at(request, i), message);
        if (status != SEGSUM_OK)
            return status;
    }
    *device = malloc(sizeof cpu);
    if (!*device)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "out of memory");
    memcpy(*device, &cpu, sizeof cpu);
    info->kind = SEGSUM_KIND_CPU;
    (void)snprintf(info->configuration, sizeof info->configuration, "tier=%s threads=%d",
                   cpu.kernels->name, cpu.thread_count);
    return SEGSUM_OK;
}

static const segsum_claim claims[] = {
    /* Small rows are added plainly into doubles (tables/cells.h), which for a float64 are no wider.
     */
    {
        .kernels = SEGSUM_UNSORTED,
        .dtypes = SEGSUM_FLOAT64,
        .reductions = SEGSUM_SUM | SEGSUM_MEAN,
        .empties = SEGSUM_THREE_EMPTIES,
        .max_width = MAX_SMALL_WIDTH,
        .accuracy = SEGSUM_ANY_ORDER,
        .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES | SEGSUM_EITHER_INDICES,
    },
    {
        .kernels = SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_UNSORTED | SEGSUM_BAG,
        .dtypes = SEGSUM_SIX_DTYPES,
        .reductions = SEGSUM_FOUR_REDUCTIONS,
        .empties = SEGSUM_THREE_EMPTIES,
        .accuracy = SEGSUM_BOUNDED,
        .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES | SEGSUM_EITHER_INDICES,
    },
};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {
        SEGSUM_PLUGIN_HEADER("openmp", claims),
        .description = "threads and vector instructions, tuned toward the memory's limit",
        .run = run,
        .workspace_size = workspace_size,
        .open = open_processor,
        .close = free,
    };
    return &plugin;
}
