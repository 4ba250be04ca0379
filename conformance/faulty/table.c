/* The plugin table that every variant shares. */
#include "variant.h"

#include <segsum/sdk/message.h>
#include <stdlib.h>
#include <string.h>

/* Many tiles, but none of the cases that are slow to check. */
enum { DEFAULT_MAX_ELEMENTS = 50000 };

static int thread_count = 1;

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device;
    const int64_t count =
        call->index_dtype == SEGSUM_INT32 ? (int64_t)(call->indices->bytes / sizeof(int32_t)) : 0;
    int64_t *widened = count > 0 ? malloc((size_t)count * sizeof *widened) : NULL;
    if (count > 0 && !widened)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot widen the indices");
    for (int64_t i = 0; i < count; i++)
        widened[i] = steps.widen(segsum_address(call->indices), i, count);
    const segsum_status status = steps.run(&(operands){
        .kernel = call->kernel,
        .dtype = call->dtype,
        .thread_count = thread_count,
        .row_count = call->row_count,
        .width = call->width,
        .segment_count = call->segment_count,
        .values = segsum_address(call->values),
        .indices = widened ? widened : segsum_address(call->indices),
        .output = segsum_address(call->output),
        .totals = segsum_address(call->workspace),
        .reduction = call->reduction,
        .empty = call->empty,
        .term_count = segsum_term_count(call),
        .gather = call->kernel == SEGSUM_BAG ? segsum_address(call->gather) : NULL,
        .weights = call->weights->bytes ? segsum_address(call->weights) : NULL,
    });
    free(widened);
    return status;
}

static size_t workspace_size(void *device, const segsum_call *call) {
    (void)device;
    return steps.workspace_size(call->segment_count * call->width);
}

static segsum_status open_threads(const segsum_open_request *request, void **device,
                                  segsum_device_info *info, char *message) {
    (void)device, (void)info, (void)message;
    thread_count = MAX(request->thread_count, 1);
    return SEGSUM_OK;
}

/* The heap stands in for a device's memory: the checker can put no guard page around either. */
static segsum_status allocate(void *device, size_t bytes, void **handle, char *message) {
    (void)device;
    if (posix_memalign(handle, SEGSUM_WORKSPACE_ALIGNMENT, bytes) != 0)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot allocate %zu bytes", bytes);
    return SEGSUM_OK;
}

static void release(void *device, void *handle) {
    (void)device;
    free(handle);
}

static segsum_status upload(void *device, const segsum_buffer *to, const void *from,
                            char *message) {
    (void)device, (void)message;
    memcpy(segsum_address(to), from, to->bytes);
    return SEGSUM_OK;
}

static segsum_status download(void *device, void *to, const segsum_buffer *from, char *message) {
    (void)device, (void)message;
    memcpy(to, segsum_address(from), from->bytes);
    return SEGSUM_OK;
}

const segsum_plugin *variant_table(const char *name, const variant *chosen) {
    static segsum_claim claims[1];
    static segsum_plugin plugin;
    kernel_assemble(chosen);
    claims[0] = (segsum_claim){
        .kernels = chosen->kernels ? chosen->kernels : SEGSUM_RAGGED,
        .dtypes = chosen->dtypes ? chosen->dtypes : SEGSUM_FLOAT32,
        .accuracy = chosen->is_any_order ? SEGSUM_ANY_ORDER : SEGSUM_BOUNDED,
        .flags = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES | chosen->more_flags,
        .max_width = chosen->max_width ? chosen->max_width : 1,
        .max_elements = chosen->max_elements ? chosen->max_elements : DEFAULT_MAX_ELEMENTS,
        .alignment = chosen->alignment,
        .reductions = chosen->reductions,
        .empties = chosen->empties,
    };
    plugin = (segsum_plugin){SEGSUM_PLUGIN_HEADER(name, claims), .run = run,
                             .workspace_size = workspace_size, .max_threads = 1};
    if (chosen->has_threads) {
        plugin.max_threads = 0;
        plugin.open = open_threads;
    }
    if (chosen->has_own_memory) {
        plugin.allocate = allocate;
        plugin.release = release;
        plugin.upload = upload;
        plugin.download = download;
    }
    return &plugin;
}
