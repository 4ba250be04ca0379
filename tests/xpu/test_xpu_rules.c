/* Each of the machine's rules, with a kernel that breaks it and the fault that this must end in. */
#include "device.h"

#include <stdbool.h>

#define KERNEL(name)                                                                               \
    static void name(segsum_xpu_core *core, const void *arguments __attribute__((unused)))

#define ALL UINT64_MAX

/* The kernels run on two clusters of four cores, and most go wrong on this one alone. */
#define CULPRIT "cluster 1, core 2: "

static bool is_culprit(const segsum_xpu_core *core) {
    return core->cluster == 1 && core->index == 2;
}

static int64_t slip(const segsum_xpu_core *core, int64_t amount) {
    return is_culprit(core) ? amount : 0;
}

static segsum_xpu_address own_output(const segsum_xpu_core *core) {
    return SEGSUM_XPU_OUTPUT + 8 * (core->cluster * core->core_count + core->index);
}

static segsum_xpu_address empty_tile(segsum_xpu_core *core) {
    return segsum_xpu_local(core, "tile", 128);
}

static segsum_xpu_address full_tile(segsum_xpu_core *core) {
    const segsum_xpu_address tile = empty_tile(core);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES, 128);
    return tile;
}

static int32_t load(segsum_xpu_core *core, segsum_xpu_address address) {
    int32_t value;
    segsum_xpu_load(core, &value, address, sizeof value);
    return value;
}

static void store(segsum_xpu_core *core, segsum_xpu_address address, int32_t value) {
    segsum_xpu_store(core, address, &value, sizeof value);
}

static void fence_unless_culprit(segsum_xpu_core *core) {
    if (!is_culprit(core))
        segsum_xpu_fence(core);
}

KERNEL(overflow_local) {
    segsum_xpu_local(core, "first", 8000);
    segsum_xpu_local(core, "second", 192 + slip(core, 1));
}

KERNEL(overflow_shared) {
    segsum_xpu_shared(core, "table", (256 << 10) + slip(core, 1));
}

KERNEL(take_too_many_buffers) {
    for (int i = 0; i < 64 + slip(core, 1); i++)
        segsum_xpu_local(core, "crumb", 1);
}

KERNEL(copy_past_global) {
    segsum_xpu_copy(core, empty_tile(core), SEGSUM_XPU_VALUES + 128 + slip(core, 1), 128);
}

KERNEL(copy_before_global) {
    segsum_xpu_copy(core, own_output(core) - slip(core, 52), full_tile(core), 8);
}

KERNEL(copy_into_next_buffer) {
    const segsum_xpu_address tile = empty_tile(core);
    segsum_xpu_local(core, "next", 128);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES, 128 + slip(core, 4));
}

KERNEL(copy_negative_size) {
    segsum_xpu_copy_async(core, empty_tile(core), SEGSUM_XPU_VALUES, slip(core, -4));
}

KERNEL(copy_within_global) {
    segsum_xpu_copy(core, own_output(core), SEGSUM_XPU_VALUES, slip(core, 8));
}

KERNEL(write_input) {
    segsum_xpu_copy(core, SEGSUM_XPU_VALUES + 4, full_tile(core), slip(core, 8));
}

KERNEL(load_global) {
    load(core, is_culprit(core) ? SEGSUM_XPU_VALUES : full_tile(core));
}

KERNEL(load_null) {
    load(core, is_culprit(core) ? 0 : full_tile(core));
}

KERNEL(load_vector_past_end) {
    const segsum_xpu_address tile = segsum_xpu_local(core, "tile", 40);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES, 40);
    segsum_xpu_load_vector(core, tile, segsum_xpu_first(40 + slip(core, 1)));
}

KERNEL(load_misaligned_vector) {
    segsum_xpu_load_vector(core, full_tile(core) + slip(core, 32), ALL);
}

KERNEL(store_misaligned_vector) {
    segsum_xpu_store_vector(core, empty_tile(core) + slip(core, 4), (segsum_xpu_vector){{0}}, ALL);
}

KERNEL(load_misaligned_scalar) {
    load(core, full_tile(core) + slip(core, 62));
}

KERNEL(add_halves) {
    const segsum_xpu_vector zeros = {{0}};
    segsum_xpu_add(core, is_culprit(core) ? SEGSUM_FLOAT16 : SEGSUM_FLOAT32, zeros, zeros);
}

KERNEL(divide_integers) {
    const segsum_xpu_vector zeros = {{0}};
    segsum_xpu_divide(core, is_culprit(core) ? SEGSUM_INT32 : SEGSUM_FLOAT32, zeros, zeros);
}

KERNEL(gather_without_a_bag) {
    segsum_xpu_copy(core, empty_tile(core), SEGSUM_XPU_GATHER, slip(core, 8));
}

KERNEL(read_before_fence) {
    const segsum_xpu_address tile = full_tile(core);
    segsum_xpu_copy_async(core, tile + 72, SEGSUM_XPU_VALUES, 8);
    fence_unless_culprit(core);
    segsum_xpu_load_vector(core, tile + 64, ALL);
}

KERNEL(overwrite_before_fence) {
    const segsum_xpu_address tile = full_tile(core);
    segsum_xpu_copy_async(core, own_output(core), tile, 8);
    fence_unless_culprit(core);
    store(core, tile + 4, load(core, tile));
}

KERNEL(read_back_before_fence) {
    const segsum_xpu_address tile = full_tile(core);
    segsum_xpu_copy_async(core, own_output(core), tile, 8);
    fence_unless_culprit(core);
    segsum_xpu_copy(core, tile + 64, own_output(core) + 4, 4);
}

KERNEL(end_before_fence) {
    segsum_xpu_copy_async(core, own_output(core), full_tile(core), 8);
    fence_unless_culprit(core);
}

/* Cluster 0's core 2 has written the same place by then. */
KERNEL(read_unwritten) {
    const segsum_xpu_address tile = empty_tile(core);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES, 64 - slip(core, 1));
    segsum_xpu_load_vector(core, tile, ALL);
}

KERNEL(copy_unwritten) {
    const segsum_xpu_address tile = empty_tile(core);
    store(core, tile, 1);
    segsum_xpu_copy(core, own_output(core), tile, 4 + slip(core, 4));
}

KERNEL(read_other_clusters_shared) {
    const segsum_xpu_address slot = segsum_xpu_shared(core, "slot", 4);
    if (core->cluster == 0 && core->index == 0)
        store(core, slot, 1);
    segsum_xpu_barrier(core);
    if (core->cluster == 0 || is_culprit(core))
        load(core, slot);
}

KERNEL(write_same_global) {
    segsum_xpu_copy(core, own_output(core) - slip(core, 33), full_tile(core), 8);
}

KERNEL(write_same_global_after_barrier) {
    const segsum_xpu_address tile = full_tile(core);
    segsum_xpu_copy(core, own_output(core), tile, 8);
    segsum_xpu_barrier(core);
    segsum_xpu_copy(core, own_output(core) + slip(core, 8), tile, 8);
}

KERNEL(read_other_clusters_output) {
    const segsum_xpu_address tile = full_tile(core);
    segsum_xpu_copy(core, own_output(core), tile, 8);
    segsum_xpu_copy(core, tile, own_output(core) - slip(core, 48), 8);
}

KERNEL(write_what_others_read) {
    const segsum_xpu_address tile = empty_tile(core);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_OUTPUT, 8);
    segsum_xpu_copy(core, SEGSUM_XPU_OUTPUT, tile, slip(core, 8));
}

KERNEL(skip_barrier) {
    const segsum_xpu_address slots = segsum_xpu_shared(core, "slots", 16);
    store(core, slots + 4 * core->index, 1);
    load(core, slots + 4 * (core->index - slip(core, 1)));
}

KERNEL(share_before_fence) {
    const segsum_xpu_address slot = segsum_xpu_shared(core, "slot", 4);
    if (core->index == 0)
        segsum_xpu_copy_async(core, slot, SEGSUM_XPU_VALUES, 4);
    segsum_xpu_barrier(core);
    segsum_xpu_fence(core);
    if (is_culprit(core))
        load(core, slot);
}

KERNEL(leave_barrier) {
    if (!is_culprit(core))
        segsum_xpu_barrier(core);
}

KERNEL(stray_after_invalid_index) {
    segsum_xpu_report_invalid_index(core);
    copy_past_global(core, NULL);
}

#define BREACH(kernel, fault)                                                                      \
    { {#kernel, kernel, NULL, 2, 4}, "kernel " #kernel ", " CULPRIT fault }

typedef struct {
    segsum_xpu_launch launch;
    const char *fault;
} breach;

static breach breaches[] = {
    BREACH(overflow_local,
           "local memory overflows: no room for the 193 bytes of second at address 8000 of 8192"),
    BREACH(overflow_shared, "shared memory overflows: no room for the 262145 bytes of table"),
    BREACH(take_too_many_buffers, "crumb is one buffer more than the 64"),
    BREACH(copy_past_global,
           "out of bounds: copy from global values+129, 128 bytes; values has 256"),
    BREACH(copy_before_global, "out of bounds: copy to global output-4, 8 bytes"),
    BREACH(copy_into_next_buffer, "out of bounds: copy to local tile+0, 132 bytes; tile has 128"),
    BREACH(copy_negative_size, "out of bounds: copy from global values+0, -4 bytes"),
    BREACH(copy_within_global, "copy from global values+0 to global output+48: exactly one side"),
    BREACH(write_input, "writes global values+4, which is read-only"),
    BREACH(load_global, "load from global values+0: only copies reach global memory"),
    BREACH(load_null, "load from address 0x0, which is in no buffer"),
    BREACH(load_vector_past_end, "out of bounds: load from local tile+0, 41 bytes; tile has 40"),
    BREACH(load_misaligned_vector, "misaligned 64-byte load from local tile+32"),
    BREACH(store_misaligned_vector, "misaligned 64-byte store to local tile+4"),
    BREACH(load_misaligned_scalar, "misaligned 4-byte load from local tile+62"),
    BREACH(add_halves, "the vector unit cannot calculate in float16"),
    BREACH(divide_integers, "the vector unit cannot divide int32"),
    BREACH(gather_without_a_bag, "out of bounds: copy from global gather+0, 8 bytes; gather has 0"),
    BREACH(read_before_fence, "reads local tile+72 before the fence"),
    BREACH(overwrite_before_fence, "writes local tile+4 before the fence"),
    BREACH(read_back_before_fence, "reads global output+52 before the fence"),
    BREACH(end_before_fence, "ends before the fence of its asynchronous copy at global output+48"),
    BREACH(read_unwritten, "reads local tile+63, which was never written"),
    BREACH(copy_unwritten, "reads local tile+4, which was never written"),
    BREACH(read_other_clusters_shared, "reads shared slot+0, which was never written"),
    BREACH(write_same_global,
           "race: writes global output+16, which cluster 0 core 2 writes in the same launch"),
    BREACH(write_same_global_after_barrier,
           "race: writes global output+56, which cluster 1 core 3 writes in the same launch"),
    BREACH(read_other_clusters_output,
           "race: reads global output+0, which cluster 0 core 0 writes"),
    BREACH(write_what_others_read, "race: writes global output+0, which cluster 0 core 1 reads"),
    BREACH(skip_barrier,
           "race: reads shared slots+4, which cluster 1 core 1 writes with no barrier between"),
    BREACH(share_before_fence, "race: reads shared slot+0, which cluster 1 core 0 writes"),
    BREACH(leave_barrier, "ends while core 3 waits for it at a barrier"),
    BREACH(stray_after_invalid_index, "out of bounds"),
};
enum { BREACH_COUNT = sizeof breaches / sizeof *breaches };

KERNEL(do_nothing) {
    (void)core;
}

static void ends_in_its_fault(void **state) {
    const breach *which = *state;
    test_device device;
    open_device(&device, launching_plugin(), "");
    assert_int_equal(run_launch(&device, which->launch), SEGSUM_DEVICE_FAULT);
    assert_contains(device.message, which->fault);

    assert_int_equal(run_launch(&device, (segsum_xpu_launch){"next", do_nothing}),
                     SEGSUM_DEVICE_FAULT);
    assert_int_equal(device.plugin->synchronise(device.handle, device.message),
                     SEGSUM_DEVICE_FAULT);
    assert_contains(device.message, which->fault);
    close_device(&device);
}

KERNEL(race_before_invalid_index) {
    write_same_global(core, NULL);
    if (core->cluster == 1 && core->index == 3)
        segsum_xpu_report_invalid_index(core);
}

TEST(an_invalid_index_excuses_a_race_and_leaves_the_device_usable) {
    test_device device;
    open_device(&device, launching_plugin(), "clusters=2 cores=4");
    assert_int_equal(run_launch(&device, (segsum_xpu_launch){"racy", race_before_invalid_index}),
                     SEGSUM_INVALID_INDEX);
    assert_int_equal(run_launch(&device, (segsum_xpu_launch){"next", do_nothing}), SEGSUM_OK);
    close_device(&device);
}

TEST(a_launch_must_fit_the_machine) {
    test_device device;
    open_device(&device, launching_plugin(), TINY_MACHINE);
    assert_int_equal(run_launch(&device, (segsum_xpu_launch){"wide", do_nothing, .core_count = 3}),
                     SEGSUM_DEVICE_FAULT);
    assert_contains(device.message, "launched on 1 clusters of 3 cores; the machine has 1 of 2");
    close_device(&device);
}

int main(void) {
    struct CMUnitTest tests[BREACH_COUNT + 2] = {
        cmocka_unit_test(an_invalid_index_excuses_a_race_and_leaves_the_device_usable),
        cmocka_unit_test(a_launch_must_fit_the_machine),
    };
    for (size_t i = 0; i < BREACH_COUNT; i++)
        tests[2 + i] = (struct CMUnitTest){breaches[i].launch.name, ends_in_its_fault,
                                           .initial_state = &breaches[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
