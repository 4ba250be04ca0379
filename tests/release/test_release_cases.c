/* A saved result or rerun line names a built-in case, so those of the first release must keep their
 * names, dtypes and data. The counts and checksums were made by that release's own reader. */
#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "harness/cases/case_file.h"
#include "tests/unit.h"

#include <string.h>
#include <sys/param.h>

/* A count is of cases times their dtypes. Later cases may follow them in the file. */
static const struct {
    const char *name;
    size_t count;
    uint64_t checksum;
} files[] = {
    {"axes", 96, 0x9086644552914836},
    {"basics", 58, 0x58ff8b30fea49c7a},
    {"empty-input", 66, 0xe4b4ff4a17bc93cb},
    {"empty-segments", 72, 0x0d1c54878f3cc02d},
    {"inner-dimensions", 101, 0x3828724684ab78ad},
    {"integers", 26, 0xc4ab7a8616181409},
    {"invalid-ids", 127, 0x6eba11e287b10076},
    {"invalid-requests", 43, 0x47a0598fbe9eaa97},
    {"invalid-splits", 87, 0x637544efbe46af55},
    {"large", 25, 0x8ae750445b5847eb},
    {"non-finite", 56, 0x50b9ebfb76caee13},
    {"rounding", 74, 0x2d3ef168f265f0d0},
    {"skew", 64, 0x7b520fe1e82f9832},
    {"tile-edges", 122, 0xc9da70a4d94edaf1},
};

static void mix(random_stream *checksum, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, MIN(bytes - done, sizeof word));
        checksum->state = random_next(checksum) ^ word;
    }
}

static void mix_case(random_stream *checksum, const case_entry *entry) {
    sum_problem problem;
    char message[SEGSUM_MESSAGE_SIZE];
    mix(checksum, entry->name, strlen(entry->name));
    if (case_build(entry, 0, 1 << 30, &problem, message) != SEGSUM_OK)
        return;
    const attributes *attrs = &problem.attrs;
    const int64_t numbers[] = {problem.op,         entry->dtype,      attrs->has_dim,
                               attrs->keep_dim,    attrs->reduce_all, attrs->has_num_segments,
                               attrs->num_segments};
    mix(checksum, numbers, sizeof numbers);
    mix(checksum, attrs->dim, attrs->dim_count * sizeof *attrs->dim);
    for (input_role role = INPUT_VALUES; role <= INPUT_INDICES; role++) {
        const shared_tensor *input = &problem.inputs[role];
        mix(checksum, input->view.shape, sizeof input->view.shape);
        mix(checksum, input->view.data, input->bytes);
    }
    problem_free(&problem);
}

TEST(the_built_in_cases_are_as_they_were_released) {
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        case_set set = {0};
        char message[SEGSUM_MESSAGE_SIZE];
        char *path = format_text("%s/share/segsum/cases/%s.json", BUILD_FOLDER, files[i].name);
        assert_true(case_set_add(&set, path, message));
        assert_true(set.count >= files[i].count);
        random_stream checksum = {0};
        for (size_t at = 0; at < files[i].count; at++)
            mix_case(&checksum, &set.entries[at]);
        if (checksum.state != files[i].checksum)
            fail_msg("%s has changed", path);
        case_set_free(&set);
        free(path);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_cases_are_as_they_were_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
