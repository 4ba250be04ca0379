/* A probe that skipped work would set a limit that no kernel can reach. */
#include "bench/limit/host_probe.h"
#include "harness/worker/protocol.h"
#include "tests/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROW_COUNT = 8 };

static cpu_set_t cpus;

TEST(the_scatter_probe_stores_each_row_where_its_id_says) {
    static const size_t row_sizes[] = {2, 4, 8, 12, 64};
    int32_t ids[ROW_COUNT] = {5, -1, 0, 7, -9, 2, 3, 6};
    char values[ROW_COUNT * 64];
    for (size_t i = 0; i < sizeof values; i++)
        values[i] = (char)(2 + i % 101);
    for (const size_t *size = row_sizes; size < row_sizes + COUNT_OF(row_sizes); size++) {
        scatter_tables tables = {0};
        scatter_tables_reserve(&tables, 2, ROW_COUNT * *size);
        const probe_target target = {{values},
                                     .row_bytes = *size,
                                     .followed =
                                         &(segsum_tensor){ids, SEGSUM_INT32, 1, {ROW_COUNT}},
                                     .tables = &tables,
                                     .cpus = &cpus};
        host_probe_time(
            &target, (probe_style){2, .indexed = {INTO_SECOND_CACHE, 2}, .shares_table = true}, 1);
        for (size_t row = 0; row < ROW_COUNT; row++)
            if (ids[row] >= 0)
                assert_memory_equal(tables.memory + ids[row] * *size, values + row * *size, *size);
        scatter_tables_free(&tables);
    }
}

/* A fresh page is in memory only once something has read or written it. */
TEST(the_bag_probe_reads_the_gathered_rows_and_no_others) {
    const size_t page_bytes = (size_t)getpagesize();
    char *table =
        mmap(NULL, 2 * ROW_COUNT * page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    _Alignas(LINE_BYTES) char output[2 * LINE_BYTES] = {0};
    int64_t gather[] = {6, 1, 1, 4};
    const probe_target target = {
        {table},        {2 * ROW_COUNT * page_bytes},
        output,         sizeof output,
        2 * page_bytes, &(segsum_tensor){gather, SEGSUM_INT64, 1, {COUNT_OF(gather)}},
        .cpus = &cpus};
    host_probe_time(&target, (probe_style){2, {1}}, 1);
    unsigned char is_in_memory[2 * ROW_COUNT];
    assert_int_equal(mincore(table, 2 * ROW_COUNT * page_bytes, is_in_memory), 0);
    for (int page = 0; page < 2 * ROW_COUNT; page++)
        assert_int_equal(is_in_memory[page] & 1, page / 2 == 1 || page / 2 == 4 || page / 2 == 6);
    assert_true(output[0] == FIRST_POISON && output[sizeof output - 1] == FIRST_POISON);
    munmap(table, 2 * ROW_COUNT * page_bytes);
}

int main(void) {
    sched_getaffinity(0, sizeof cpus, &cpus);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scatter_probe_stores_each_row_where_its_id_says),
        cmocka_unit_test(the_bag_probe_reads_the_gathered_rows_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
