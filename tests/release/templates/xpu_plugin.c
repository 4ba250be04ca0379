/* A whole plugin for the simulated XPU: the cores take the segments in turn, with blocking copies.
 * Build:  segsum_add_plugin(myxpu SOURCES xpu_plugin.c LIBRARIES segsum::xpu)
 * Check:  segsum check --impl ./myxpu.so */
#include <segsum/sdk/xpu.h>

enum { TILE_VALUES = 128 };

static float sum_rows(segsum_xpu_core *core, segsum_xpu_address tile, int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t row = begin; row < end; row += TILE_VALUES) {
        const int64_t count = end - row < TILE_VALUES ? end - row : TILE_VALUES;
        segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES + 4 * row, 4 * count);
        for (int64_t i = 0; i < count; i++) {
            float value;
            segsum_xpu_load(core, &value, tile + 4 * i, sizeof value);
            sum += value;
        }
        segsum_xpu_charge(core, count); /* the additions */
    }
    return (float)sum;
}

static void sum_segments(segsum_xpu_core *core, const void *arguments) {
    const segsum_call *call = arguments;
    const segsum_xpu_address tile = segsum_xpu_local(core, "tile", 4 * TILE_VALUES);
    const int64_t first = core->cluster * core->core_count + core->index;
    const int64_t stride = core->cluster_count * core->core_count;

    for (int64_t segment = first; segment < call->segment_count; segment += stride) {
        int64_t begin, end;
        segsum_xpu_copy(core, tile, SEGSUM_XPU_INDICES + 8 * segment, 16);
        segsum_xpu_load(core, &begin, tile, sizeof begin);
        segsum_xpu_load(core, &end, tile + 8, sizeof end);

        const float sum = sum_rows(core, tile, begin, end);
        segsum_xpu_store(core, tile, &sum, sizeof sum);
        segsum_xpu_copy(core, SEGSUM_XPU_OUTPUT + 4 * segment, tile, sizeof sum);
    }
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    const segsum_xpu_launch launch = {.name = "ragged", .kernel = sum_segments, .arguments = call};
    return segsum_xpu_run(device, call, &launch, message);
}

static const segsum_claim claims[] = {
    {.kernels = SEGSUM_RAGGED, .dtypes = SEGSUM_FLOAT32, .max_width = 1},
};

const segsum_plugin *segsum_get_plugin(void) {
    static segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("myxpu", claims), .run = run};
    return segsum_xpu_plugin(&plugin);
}
