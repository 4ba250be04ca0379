/* Seeded calls on each tier that this processor has, and on `wide` (see CMakeLists.txt). */
#include "drawn_call.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { ROUNDS = 1000, ALL_KERNELS = SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_UNSORTED | SEGSUM_BAG };
enum { VALUES, INDICES, GATHER, WEIGHTS, OUTPUT, WORKSPACE, BUFFER_COUNT };

static struct {
    const char *name;
    const segsum_plugin *plugin;
} tiers[4];
static size_t tier_count;
static const segsum_plugin *serial;
static char *arenas[BUFFER_COUNT]; /* each between two guard pages */
static char expected[MAX_BYTES];

static segsum_status open_tier(size_t tier, int thread_count, void **device) {
    const segsum_option option = {"tier", tiers[tier].name};
    const segsum_open_request request = {sizeof request, 0, thread_count,
                                         &option,        1, sizeof option};
    segsum_device_info info = {sizeof info};
    char message[SEGSUM_MESSAGE_SIZE];
    return tiers[tier].plugin->open(&request, device, &info, message);
}

static const segsum_plugin *load_plugin(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    return ((const segsum_plugin *(*)(void))dlsym(library, "segsum_get_plugin"))();
}

static bool add_tier(const char *name, const segsum_plugin *plugin) {
    void *device;
    tiers[tier_count].name = name;
    tiers[tier_count].plugin = plugin;
    if (open_tier(tier_count, 1, &device) != SEGSUM_OK) {
        print_message("skipped: tier %s, which this processor cannot run\n", name);
        return false;
    }
    plugin->close(device);
    tier_count++;
    return true;
}

static int set_up(void **state) {
    (void)state;
    const segsum_plugin *openmp = load_plugin(BUILD_FOLDER "/lib/segsum/openmp.so");
    serial = load_plugin(BUILD_FOLDER "/lib/segsum/serial.so");
    assert_true(add_tier("portable", openmp));
    add_tier("avx2", openmp);
    if (!add_tier("avx512", openmp))
        assert_true(add_tier("wide", load_plugin(BUILD_FOLDER "/tests/plugins/openmp-wide.so")));
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < BUFFER_COUNT; i++) {
        char *map = mmap(NULL, MAX_BYTES + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
        arenas[i] = map + page;
        assert_int_equal(mprotect(arenas[i], MAX_BYTES, PROT_READ | PROT_WRITE), 0);
    }
    return 0;
}

/* How a call's buffers are laid out. Each is flush against a guard page: before it, or after it. */
typedef struct {
    bool at_end, has_int32_indices;
} layout;

/* Clamped, so that a bad index stays bad. */
static void narrow(int32_t *to, const int64_t *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (int32_t)MIN(MAX(from[i], INT32_MIN), INT32_MAX);
}

static segsum_status run(const segsum_plugin *plugin, void *device, layout laid,
                         segsum_buffer *output) {
    const size_t index_size = laid.has_int32_indices ? sizeof(int32_t) : sizeof(int64_t);
    const size_t element = segsum_element_size(call.dtype), row_bytes = call.width * element;
    const size_t line = SEGSUM_WORKSPACE_ALIGNMENT;
    const void *inputs[] = {values, indices, gather, weights};
    const size_t sizes[BUFFER_COUNT] = {
        [VALUES] = call.row_count * row_bytes,
        [INDICES] = index_count * index_size,
        [GATHER] = call.gather_count * index_size,
        [WEIGHTS] = weight_count * element,
        [OUTPUT] = call.segment_count * row_bytes,
        [WORKSPACE] = (plugin->workspace_size(device, &call) + line - 1) / line * line};
    segsum_buffer buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++) {
        assert_true(sizes[i] <= MAX_BYTES);
        buffers[i] = (segsum_buffer){sizeof buffers[i], arenas[i],
                                     laid.at_end ? MAX_BYTES - sizes[i] : 0, sizes[i]};
        if (laid.has_int32_indices && (i == INDICES || i == GATHER))
            narrow(segsum_address(&buffers[i]), inputs[i], sizes[i] / index_size);
        else if (i < OUTPUT)
            memcpy(segsum_address(&buffers[i]), inputs[i], sizes[i]);
        else
            memset(segsum_address(&buffers[i]), 0x7b, sizes[i]);
    }

    segsum_call placed = call;
    placed.index_dtype = laid.has_int32_indices ? SEGSUM_INT32 : SEGSUM_INT64;
    placed.values = &buffers[VALUES];
    placed.indices = &buffers[INDICES];
    placed.gather = &buffers[GATHER];
    placed.weights = &buffers[WEIGHTS];
    placed.output = &buffers[OUTPUT];
    placed.workspace = &buffers[WORKSPACE];
    *output = buffers[OUTPUT];
    char message[SEGSUM_MESSAGE_SIZE];
    return plugin->run(device, &placed, message);
}

static segsum_status run_openmp(size_t tier, int thread_count, layout laid, segsum_buffer *output) {
    void *device;
    assert_int_equal(open_tier(tier, thread_count, &device), SEGSUM_OK);
    const segsum_status status = run(tiers[tier].plugin, device, laid, output);
    tiers[tier].plugin->close(device);
    return status;
}

/* The same bits, or else the same numbers: any NaN is as good as another, and -0 as 0. */
static bool is_expected(const segsum_buffer *output) {
    if (memcmp(segsum_address(output), expected, output->bytes) == 0)
        return true;
    if (call.dtype & (SEGSUM_INT32 | SEGSUM_INT64))
        return false;
    for (int64_t i = 0; i < call.segment_count * call.width; i++) {
        const double found = float_at(segsum_address(output), i), wanted = float_at(expected, i);
        if (found != wanted && !(isnan(found) && isnan(wanted)))
            return false;
    }
    return true;
}

static void expect_output(int seed, size_t tier, int thread_count, layout laid,
                          segsum_status expected_status) {
    segsum_buffer output;
    const segsum_status status = run_openmp(tier, thread_count, laid, &output);
    if (status != expected_status || (status == SEGSUM_OK && !is_expected(&output)))
        fail_msg("seed %d, %s, %d threads: status %d for %d; kernel %u, dtype %u, reduction %u, "
                 "%ld x %ld to %ld",
                 seed, tiers[tier].name, thread_count, status, expected_status, call.kernel,
                 call.dtype, call.reduction, call.row_count, call.width, call.segment_count);
}

static segsum_status compare_with_serial(int seed) {
    segsum_buffer output;
    const segsum_status status = run(serial, NULL, (layout){0}, &output);
    memcpy(expected, segsum_address(&output), output.bytes);
    for (size_t tier = 0; tier < tier_count; tier++) {
        expect_output(seed, tier, 1, (layout){seed & 1, seed & 2}, status);
        expect_output(seed, tier, 2 + seed % 5, (layout){~seed & 1, ~seed & 2}, status);
    }
    return status;
}

TEST(exact_results_equal_those_of_serial) {
    for (int seed = 0; seed < 2 * ROUNDS; seed++) {
        draw_call(seed, ALL_KERNELS, false);
        assert_int_equal(compare_with_serial(seed), SEGSUM_OK);
    }
}

static void damage(int64_t *list, int64_t count, int64_t limit) {
    const int64_t places[] = {0, count - 1, below(count), below(count)};
    const int64_t at = PICK(places), old = list[at];
    const int64_t damages[] = {old - 1,   old + 1,   old + 2,           -1,
                               INT64_MIN, INT64_MAX, old + (1LL << 32), limit};
    list[at] = PICK(damages);
}

TEST(damaged_indices_get_the_verdict_of_serial) {
    int invalid_count = 0;
    for (int seed = 0; seed < ROUNDS; seed++) {
        draw_call(seed, ALL_KERNELS & ~SEGSUM_AXIS, false);
        if (call.gather_count > 0 && below(3))
            damage(gather, call.gather_count, call.row_count);
        else if (index_count > 0)
            damage(indices, index_count, call.segment_count);
        invalid_count += compare_with_serial(seed) == SEGSUM_INVALID_INDEX;
    }
    assert_true(invalid_count > ROUNDS / 2);
}

TEST(threads_alignment_and_index_dtype_change_no_bit) {
    for (int seed = 0; seed < ROUNDS / 2; seed++) {
        draw_call(seed, SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_BAG, true);
        for (size_t tier = 0; tier < tier_count; tier++) {
            segsum_buffer output;
            assert_int_equal(run_openmp(tier, 1, (layout){0}, &output), SEGSUM_OK);
            memcpy(expected, segsum_address(&output), output.bytes);
            expect_output(seed, tier, 2 + seed % 6, (layout){true, true}, SEGSUM_OK);
        }
    }
}

static void set_axis(segsum_dtype dtype, int64_t outer, int64_t length, int64_t inner) {
    call = (segsum_call){sizeof call,
                         SEGSUM_AXIS,
                         dtype,
                         SEGSUM_INT64,
                         .row_count = outer * length,
                         .width = inner,
                         .segment_count = outer,
                         .segment_length = length,
                         .reduction = SEGSUM_SUM,
                         .empty = SEGSUM_EMPTY_ZERO};
    index_count = weight_count = 0;
}

/* Each of the 65,536 is widened alone, and then a mean with its neighbour makes ties to round. */
TEST(every_half_converts_as_in_serial) {
    enum { HALVES = 1 << 16 };
    for (int i = 0; i < 4; i++) {
        set_axis(SEGSUM_FLOAT16 << i % 2, 1, 1 + i / 2, HALVES);
        call.reduction = SEGSUM_MEAN;
        for (int64_t at = 0; at < call.row_count * HALVES; at++) {
            const uint16_t bits = (uint16_t)(at + at / HALVES);
            memcpy(values + at * sizeof bits, &bits, sizeof bits);
        }
        assert_int_equal(compare_with_serial(i), SEGSUM_OK);
    }
}

TEST(short_axes_equal_serial) {
    for (int i = 0; i < 6 * 18 * 6; i++) {
        set_axis(SEGSUM_INT32 << i % 6, 1 + below(below(3) ? 40 : 10000), i / 6 % 18, 1);
        draw_reduction();
        draw_values(false);
        assert_int_equal(compare_with_serial(i), SEGSUM_OK);
    }
}

TEST(a_gap_is_found_wherever_tiles_and_parts_meet) {
    enum { ROWS = 2100 }; /* enough for two parts */
    set_axis(SEGSUM_INT32, ROWS, 1, 1);
    call.kernel = SEGSUM_SORTED_NO_GAPS;
    call.segment_count++;
    for (int gap = 1; gap < ROWS; gap++) {
        for (index_count = 0; index_count < ROWS; index_count++)
            indices[index_count] = index_count + (index_count >= gap);
        assert_int_equal(compare_with_serial(gap), SEGSUM_INVALID_INDEX);
    }
}

TEST(shuffled_indices_are_invalid) {
    for (int seed = 0; seed < ROUNDS / 4; seed++) {
        draw_call(seed, SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_BAG, false);
        if (index_count < 4)
            continue;
        for (int64_t i = 1; i < index_count - 1; i++)
            indices[i] = below(indices[index_count - 1] + 1);
        indices[1] = indices[2] + 1;
        assert_int_equal(compare_with_serial(seed), SEGSUM_INVALID_INDEX);
    }
}

/* Parts long enough to be read as streams, and an output large enough to bypass the cache. */
TEST(large_calls_equal_serial) {
    static const int64_t shapes[][3] = {
        {1, 2500007, 1}, {1, 500009, 3}, {2, 701, 1101}, {(16 << 20) + 24, 1, 1}};
    for (int i = 0; i < 6 * (int)COUNT(shapes); i++) {
        const int64_t *shape = shapes[i / 6];
        const segsum_dtype dtype = SEGSUM_INT32 << i % 6;
        const int64_t size = (int64_t)segsum_element_size(dtype);
        set_axis(dtype, shape[1] > 1 ? shape[0] : shape[0] / size, shape[1], shape[2]);
        draw_reduction();
        draw_values(false);
        assert_int_equal(compare_with_serial(i), SEGSUM_OK);
    }
}

/* At the end of its arena the output starts within a cache line, and at the start it does not. */
TEST(even_segments_with_a_large_output_equal_serial) {
    set_axis(SEGSUM_FLOAT64, (2 << 20) + 3, 1, 1);
    call.kernel = SEGSUM_RAGGED;
    for (index_count = 0; index_count <= call.segment_count; index_count++)
        indices[index_count] = index_count;
    indices[call.segment_count / 2]++;
    draw_values(false);
    assert_int_equal(compare_with_serial(0), SEGSUM_OK);
}

TEST(no_index_is_valid_in_a_table_without_rows) {
    set_axis(SEGSUM_FLOAT32, 1, 0, 16);
    call.kernel = SEGSUM_BAG;
    call.gather_count = indices[1] = 1;
    indices[0] = gather[0] = 0;
    index_count = 2;
    assert_int_equal(compare_with_serial(1), SEGSUM_INVALID_INDEX);
}

/* These rows have three columns more than 31 slabs hold: less than any vector. */
TEST(a_slab_spoils_no_other) {
    enum { BAGS = 60, WIDTH = 31 * 512 + 3 };
    set_axis(SEGSUM_FLOAT32, BAGS, 1, WIDTH);
    call.kernel = SEGSUM_BAG;
    call.gather_count = BAGS;
    for (index_count = 0; index_count <= BAGS; index_count++)
        indices[index_count] = gather[index_count] = index_count;
    draw_values(false);
    assert_int_equal(compare_with_serial(0), SEGSUM_OK);
}

static void expect_bounded_sum(int64_t length, float term) {
    for (size_t tier = 0; tier < tier_count; tier++) {
        segsum_buffer output;
        assert_int_equal(run_openmp(tier, 2, (layout){.at_end = true}, &output), SEGSUM_OK);
        const double exact = (double)length * term;
        const float *sums = segsum_address(&output);
        for (int64_t column = 0; column < call.width; column++)
            if (!(fabs(sums[column] - exact) <= 256 * 0x1p-24 * exact))
                fail_msg("%s, kernel %u, %ld x %ld: %.9g for %.9g", tiers[tier].name, call.kernel,
                         length, call.width, sums[column], exact);
    }
}

/* Equal terms round the same way again and again, so a long chain of plain additions shows. */
TEST(long_sums_keep_the_error_bound) {
    enum { MOST = 2 << 20 };
    static const int64_t widths[] = {1, 2, 3, 8, 16, 100, 300, 600};
    const float term = 0.1F;
    for (int64_t i = 0; i < MOST; i++)
        ((float *)values)[i] = term;
    memset(gather, 0, MOST * sizeof *gather);
    memset(indices, 0, MOST * sizeof *indices);
    for (const int64_t *width = widths; width < widths + COUNT(widths); width++)
        for (int64_t length = 129; length * *width <= MOST; length *= 5) {
            set_axis(SEGSUM_FLOAT32, 1, length, *width);
            expect_bounded_sum(length, term);
            call.kernel = SEGSUM_BAG;
            call.gather_count = indices[1] = length;
            indices[0] = 0;
            index_count = 2;
            expect_bounded_sum(length, term);
            call.kernel = SEGSUM_UNSORTED;
            call.gather_count = indices[1] = 0;
            index_count = length;
            expect_bounded_sum(length, term);
        }
}

int main(void) {
    /* There may be more threads than cores, and then a spinning one only delays the others. */
    setenv("OMP_WAIT_POLICY", "passive", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_results_equal_those_of_serial),
        cmocka_unit_test(damaged_indices_get_the_verdict_of_serial),
        cmocka_unit_test(threads_alignment_and_index_dtype_change_no_bit),
        cmocka_unit_test(every_half_converts_as_in_serial),
        cmocka_unit_test(short_axes_equal_serial),
        cmocka_unit_test(a_gap_is_found_wherever_tiles_and_parts_meet),
        cmocka_unit_test(shuffled_indices_are_invalid),
        cmocka_unit_test(large_calls_equal_serial),
        cmocka_unit_test(even_segments_with_a_large_output_equal_serial),
        cmocka_unit_test(no_index_is_valid_in_a_table_without_rows),
        cmocka_unit_test(a_slab_spoils_no_other),
        cmocka_unit_test(long_sums_keep_the_error_bound),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
