/* Any bytes are refused with a cause, or are cases that build, and that survive being saved. */
#include "tests/cases/fuzz.h"
#include "tests/cases/round_trip.h"

#include <sys/stat.h>

static void build_and_save(const case_entry *entry, char *message) {
    sum_problem problem;
    const segsum_status status =
        case_build(entry, entry->least_size, FUZZ_MAX_BYTES, &problem, message);
    if (status != SEGSUM_OK) {
        require(status == SEGSUM_TOO_LARGE, message); /* faults are found when the file is read */
        require_named_cause(message);
        return;
    }
    mkdir("saved", 0700);
    require(case_save("saved/case.json", entry->name, NULL, &problem, message) &&
                reloads_as("saved/case.json", &problem, message),
            message);
    empty_folder("saved");
    problem_free(&problem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!write_input(data, size))
        return 0;
    char message[SEGSUM_MESSAGE_SIZE] = "";
    case_set set = {0};
    if (!case_set_add(&set, "input", message))
        require_named_cause(message);
    for (size_t i = 0; i < set.count; i++) {
        build_and_save(&set.entries[i], message);
        expectation expected;
        if (!case_expectation(&set.entries[i], FUZZ_MAX_BYTES, &expected, message))
            require_named_cause(message);
        shared_tensor_free(&expected.output);
    }
    case_set_free(&set);
    return 0;
}
