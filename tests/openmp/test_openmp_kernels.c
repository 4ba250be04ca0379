/* Seeded calls, of shapes that reach every way of summing, on each tier that this processor has. */
#include "tests/unit.h"

#include <dlfcn.h>
#include <math.h>
#include <segsum/sdk/dispatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[below(COUNT(array))]

enum { ROUNDS = 800, MAX_ELEMENTS = 150000, ARENA_BYTES = 40 << 20 };
enum { VALUES, INDICES, OUTPUT, WORKSPACE, BUFFER_COUNT };

static const segsum_plugin *openmp, *serial;
static const char *tiers[] = {"portable", "avx2"};
static size_t tier_count;
static char *arenas[BUFFER_COUNT]; /* each between two guard pages */
static uint64_t random_state;

static segsum_call call;
static char values[ARENA_BYTES], expected[ARENA_BYTES];
static int64_t indices[ARENA_BYTES / sizeof(int64_t)], index_count;

static int64_t below(int64_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random_state >> 33) % limit;
}

static segsum_status open_openmp(const char *tier, int thread_count, void **device) {
    const segsum_option option = {"tier", tier};
    const segsum_open_request request = {sizeof request, 0, thread_count,
                                         &option,        1, sizeof option};
    segsum_device_info info = {sizeof info};
    char message[SEGSUM_MESSAGE_SIZE];
    return openmp->open(&request, device, &info, message);
}

static const segsum_plugin *load_plugin(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    return ((const segsum_plugin *(*)(void))dlsym(library, "segsum_get_plugin"))();
}

static int set_up(void **state) {
    (void)state;
    openmp = load_plugin(BUILD_FOLDER "/lib/segsum/openmp.so");
    serial = load_plugin(BUILD_FOLDER "/lib/segsum/serial.so");
    for (void *device; tier_count < COUNT(tiers); tier_count++) {
        if (open_openmp(tiers[tier_count], 1, &device) != SEGSUM_OK)
            break;
        openmp->close(device);
    }
    assert_true(tier_count > 0);
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < BUFFER_COUNT; i++) {
        char *map = mmap(NULL, ARENA_BYTES + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
        arenas[i] = map + page;
        assert_int_equal(mprotect(arenas[i], ARENA_BYTES, PROT_READ | PROT_WRITE), 0);
    }
    return 0;
}

/* Segments of about one length, with some share of them empty or far longer. */
static void draw_segments(int64_t budget) {
    static const int64_t lengths[] = {1, 4, 9, 18, 33, 70, 400, 5000, MAX_ELEMENTS};
    static const int64_t empty_percents[] = {0, 0, 10, 90}, long_percents[] = {0, 0, 5};
    const int64_t length = PICK(lengths), empty = PICK(empty_percents), rare = PICK(long_percents);
    call.segment_length = below(length + 1) % (budget + 1);
    indices[0] = 0;
    do {
        int64_t rows = below(100) < rare ? below(50 * length) : below(length + 1);
        rows = below(100) < empty ? 0 : rows % (budget + 1);
        if (call.kernel == SEGSUM_SORTED_NO_GAPS)
            rows++;
        if (call.kernel == SEGSUM_AXIS)
            rows = call.segment_length;
        for (int64_t row = 0; row < rows && call.kernel != SEGSUM_RAGGED; row++)
            indices[call.row_count + row] = call.segment_count;
        call.row_count += rows;
        call.segment_count++;
        if (call.kernel == SEGSUM_RAGGED)
            indices[call.segment_count] = call.row_count;
    } while (call.row_count + call.segment_count < budget);
}

/* Sums of small integers are exact in any order; with a fraction, the order shows in the bits. */
static void draw_values(bool has_fraction) {
    for (int64_t i = 0; i < call.row_count * call.width; i++) {
        const double number = (double)(below(16) - 7) * (has_fraction ? 0.1 : 1);
        if (call.dtype == SEGSUM_FLOAT32)
            ((float *)values)[i] = (float)number;
        else if (call.dtype == SEGSUM_FLOAT64)
            ((double *)values)[i] = number;
        else if (call.dtype == SEGSUM_INT32)
            ((uint32_t *)values)[i] = (uint32_t)(random_state >> 32);
        else
            ((uint64_t *)values)[i] = random_state;
    }
}

static void draw_call(int seed, segsum_kernel kernels, bool has_fraction) {
    static const int64_t widths[] = {1, 1, 1, 1,  1,  1,  1,   2,   3,
                                     4, 7, 8, 16, 19, 50, 131, 515, 8200};
    static const int64_t sizes[] = {20, 1000, 20000, MAX_ELEMENTS, MAX_ELEMENTS};
    random_state = (uint64_t)seed * 0x9E3779B97F4A7C15U;
    call = (segsum_call){sizeof call, .index_dtype = SEGSUM_INT64, .width = PICK(widths)};
    call.dtype = has_fraction ? SEGSUM_FLOAT32 << below(2) : SEGSUM_INT32 << below(4);
    while (!(call.kernel & kernels))
        call.kernel = SEGSUM_RAGGED << below(5);

    draw_segments(PICK(sizes) / call.width + 1);
    index_count = call.kernel == SEGSUM_RAGGED ? call.segment_count + 1
                  : call.kernel == SEGSUM_AXIS ? 0
                                               : call.row_count;
    const int64_t dropped = below(2) * call.segment_count / 3;
    for (int64_t row = 0; row < call.row_count && call.kernel == SEGSUM_UNSORTED; row++)
        indices[row] = below(call.segment_count + dropped) - dropped;
    draw_values(has_fraction);
}

/* Runs the call with every buffer flush against the guard page before it, or the one after it. */
static segsum_status run(const segsum_plugin *plugin, void *device, bool at_end,
                         segsum_buffer *output) {
    const size_t row_bytes = (size_t)call.width * segsum_element_size(call.dtype);
    const size_t line = SEGSUM_WORKSPACE_ALIGNMENT;
    const size_t sizes[BUFFER_COUNT] = {
        (size_t)call.row_count * row_bytes, (size_t)index_count * sizeof *indices,
        (size_t)call.segment_count * row_bytes,
        (plugin->workspace_size(device, &call) + line - 1) / line * line};
    segsum_buffer buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++) {
        assert_true(sizes[i] <= ARENA_BYTES);
        buffers[i] = (segsum_buffer){sizeof buffers[i], arenas[i],
                                     at_end ? ARENA_BYTES - sizes[i] : 0, sizes[i]};
    }
    memcpy(segsum_address(&buffers[VALUES]), values, sizes[VALUES]);
    memcpy(segsum_address(&buffers[INDICES]), indices, sizes[INDICES]);
    memset(segsum_address(&buffers[OUTPUT]), 0xff, sizes[OUTPUT]);
    memset(segsum_address(&buffers[WORKSPACE]), 0xff, sizes[WORKSPACE]);

    segsum_call placed = call;
    placed.values = &buffers[VALUES];
    placed.indices = &buffers[INDICES];
    placed.output = &buffers[OUTPUT];
    placed.workspace = &buffers[WORKSPACE];
    *output = buffers[OUTPUT];
    char message[SEGSUM_MESSAGE_SIZE];
    return plugin->run(device, &placed, message);
}

static segsum_status run_openmp(size_t tier, int thread_count, bool at_end, segsum_buffer *output) {
    void *device;
    assert_int_equal(open_openmp(tiers[tier], thread_count, &device), SEGSUM_OK);
    const segsum_status status = run(openmp, device, at_end, output);
    openmp->close(device);
    return status;
}

static void expect_output(int seed, size_t tier, int thread_count, bool at_end,
                          segsum_status expected_status) {
    segsum_buffer output;
    const segsum_status status = run_openmp(tier, thread_count, at_end, &output);
    if (status != expected_status ||
        (status == SEGSUM_OK && memcmp(segsum_address(&output), expected, output.bytes) != 0))
        fail_msg("seed %d, %s, %d threads: status %d for %d; kernel %u, dtype %u, %ld x %ld to %ld",
                 seed, tiers[tier], thread_count, status, expected_status, call.kernel, call.dtype,
                 call.row_count, call.width, call.segment_count);
}

static segsum_status compare_with_serial(int seed) {
    segsum_buffer output;
    const segsum_status status = run(serial, NULL, false, &output);
    memcpy(expected, segsum_address(&output), output.bytes);
    for (size_t tier = 0; tier < tier_count; tier++) {
        expect_output(seed, tier, 1, false, status);
        expect_output(seed, tier, 2 + seed % 4, true, status);
    }
    return status;
}

TEST(exact_sums_equal_those_of_serial) {
    for (int seed = 0; seed < ROUNDS; seed++) {
        draw_call(seed, SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_UNSORTED, false);
        assert_int_equal(compare_with_serial(seed), SEGSUM_OK);
    }
}

TEST(damaged_indices_get_the_verdict_of_serial) {
    int invalid_count = 0;
    for (int seed = 0; seed < ROUNDS; seed++) {
        draw_call(seed, ~(segsum_kernel)SEGSUM_AXIS, false);
        if (index_count == 0)
            continue;
        const int64_t places[] = {0, index_count - 1, below(index_count), below(index_count)};
        const int64_t at = PICK(places), old = indices[at];
        const int64_t damages[] = {old - 1,   old + 1,   old + 2,           -1,
                                   INT64_MIN, INT64_MAX, old + (1LL << 32), call.segment_count};
        indices[at] = PICK(damages);
        invalid_count += compare_with_serial(seed) == SEGSUM_INVALID_INDEX;
    }
    assert_true(invalid_count > ROUNDS / 2);
}

TEST(thread_count_and_alignment_change_no_bit) {
    for (int seed = 0; seed < ROUNDS / 2; seed++) {
        draw_call(seed, SEGSUM_CONTIGUOUS_KERNELS, true);
        for (size_t tier = 0; tier < tier_count; tier++) {
            segsum_buffer output;
            assert_int_equal(run_openmp(tier, 1, false, &output), SEGSUM_OK);
            memcpy(expected, segsum_address(&output), output.bytes);
            expect_output(seed, tier, 2, true, SEGSUM_OK);
            expect_output(seed, tier, 3 + seed % 5, seed % 2, SEGSUM_OK);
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
                         .segment_length = length};
    index_count = 0;
}

TEST(short_axes_equal_serial) {
    for (int i = 0; i < 4 * 18 * 8; i++) {
        set_axis(SEGSUM_INT32 << i % 4, 1 + below(i % 3 ? 40 : 10000), i / 4 % 18, 1);
        draw_values(false);
        assert_int_equal(compare_with_serial(i), SEGSUM_OK);
    }
}

TEST(a_gap_is_found_wherever_tiles_and_parts_meet) {
    enum { ROWS = 2100 }; /* enough for two parts */
    call = (segsum_call){
        sizeof call, SEGSUM_SORTED_NO_GAPS,    SEGSUM_INT32, SEGSUM_INT64, .row_count = ROWS,
        .width = 1,  .segment_count = ROWS + 1};
    for (int gap = 1; gap < ROWS; gap++) {
        for (index_count = 0; index_count < ROWS; index_count++)
            indices[index_count] = index_count + (index_count >= gap);
        assert_int_equal(compare_with_serial(gap), SEGSUM_INVALID_INDEX);
    }
}

TEST(shuffled_indices_are_invalid) {
    for (int seed = 0; seed < ROUNDS / 4; seed++) {
        draw_call(seed, SEGSUM_RAGGED | SEGSUM_SORTED, false);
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
        {1, 1500007, 1}, {1, 500009, 3}, {2, 1301, 601}, {(4 << 20) + 3, 1, 1}};
    for (int i = 0; i < 4 * (int)COUNT(shapes); i++) {
        const int64_t *shape = shapes[i / 4];
        set_axis(SEGSUM_INT32 << i % 4, shape[0], shape[1], shape[2]);
        draw_values(false);
        assert_int_equal(compare_with_serial(i), SEGSUM_OK);
    }
}

/* Equal terms round the same way again and again, so a long chain of plain additions shows. */
TEST(long_sums_keep_the_error_bound) {
    static const int64_t widths[] = {1, 2, 3, 8, 16, 100, 300, 600};
    const float term = 0.1F;
    for (int64_t i = 0; i < 2 << 20; i++)
        ((float *)values)[i] = term;
    for (const int64_t *width = widths; width < widths + COUNT(widths); width++)
        for (int64_t length = 129; length * *width <= 2 << 20; length *= 5)
            for (size_t tier = 0; tier < tier_count; tier++) {
                segsum_buffer output;
                set_axis(SEGSUM_FLOAT32, 1, length, *width);
                assert_int_equal(run_openmp(tier, 2, true, &output), SEGSUM_OK);
                const double exact = (double)length * term;
                const float *sums = segsum_address(&output);
                for (int64_t column = 0; column < *width; column++)
                    if (!(fabs(sums[column] - exact) <= 256 * 0x1p-24 * exact))
                        fail_msg("%s, %ld x %ld: %.9g for %.9g", tiers[tier], length, *width,
                                 sums[column], exact);
            }
}

int main(void) {
    /* There may be more threads than cores, and then a spinning one only delays the others. */
    setenv("OMP_WAIT_POLICY", "passive", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_sums_equal_those_of_serial),
        cmocka_unit_test(damaged_indices_get_the_verdict_of_serial),
        cmocka_unit_test(thread_count_and_alignment_change_no_bit),
        cmocka_unit_test(short_axes_equal_serial),
        cmocka_unit_test(a_gap_is_found_wherever_tiles_and_parts_meet),
        cmocka_unit_test(shuffled_indices_are_invalid),
        cmocka_unit_test(large_calls_equal_serial),
        cmocka_unit_test(long_sums_keep_the_error_bound),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
