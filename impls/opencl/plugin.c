#include "device.h"
#include "kernels.h"

static segsum_status run(void *opened, const segsum_call *call, char *message) {
    const kernel_build *build = NULL;
    TRY(find_build(opened, call, &build, message));
    if (call->kernel == SEGSUM_UNSORTED)
        return run_unsorted(opened, build, call, message);
    return run_merge_path(opened, build, call, message);
}

/* The size of the work-groups decides this, and only a build settles that. */
static size_t workspace_size(void *opened, const segsum_call *call) {
    const kernel_build *build = NULL;
    char message[SEGSUM_MESSAGE_SIZE];
    if (find_build(opened, call, &build, message) != SEGSUM_OK)
        return 0; /* run() will say why */
    if (call->kernel == SEGSUM_UNSORTED)
        return unsorted_workspace(&build->shape, call);
    return merge_path_workspace(&build->shape, call);
}

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {
        SEGSUM_PLUGIN_HEADER("opencl", general_claims),
        .description = "merge-path kernels in OpenCL C 1.2, for GPUs and CPU devices",
        .run = run,
        .workspace_size = workspace_size,
        .count_devices = count_devices,
        .open = open_device,
        .close = close_device,
        .synchronise = synchronise,
        .allocate = allocate,
        .release = release,
        .upload = upload,
        .download = download,
        .zero = zero,
        .start_timer = start_timer,
        .stop_timer = stop_timer,
        .read_probe = read_probe,
        .flush_cache = flush_cache,
    };
    return &plugin;
}
