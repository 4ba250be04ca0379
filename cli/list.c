#include "cli/commands.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/session.h"
#include "core/names.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 13 };

static void print_field(const char *label, const char *text) {
    if (!*text)
        return;
    printf("  %-*s", LABEL_WIDTH - 2, label);
    write_indented(stdout, text, LABEL_WIDTH);
    putchar('\n');
}

static void append_names(char *line, uint32_t bits, const char *name_of(uint32_t)) {
    for (; bits; bits &= bits - 1)
        message_append(line, "%s%s", name_of(bits & -bits), bits & (bits - 1) ? ", " : "");
}

static void print_claim(const segsum_claim *claim) {
    static const struct {
        uint32_t flag;
        const char *text;
    } promises[] = {{SEGSUM_DETERMINISTIC, "deterministic"},
                    {SEGSUM_BATCH_INVARIANT, "batch-invariant"},
                    {SEGSUM_VALIDATES_INDICES, "validates indices"},
                    {SEGSUM_INT32_INDICES, "int32 indices"},
                    {SEGSUM_EITHER_INDICES, "int32 or int64 indices"},
                    {SEGSUM_NEEDS_ZEROED_OUTPUT, "needs a zeroed output"},
                    {SEGSUM_FLUSHES_SUBNORMALS, "flushes subnormals"},
                    {SEGSUM_NEEDS_NON_NEGATIVE_IDS, "needs non-negative ids"},
                    {SEGSUM_NEEDS_NO_NAN, "needs no NaN in a max or min"},
                    {SEGSUM_NARROW_ACCUMULATOR, "adds halves in half precision"}};
    char line[SEGSUM_MESSAGE_SIZE] = "";
    append_names(line, claim->kernels, kernel_name);
    message_append(line, " in ");
    append_names(line, claim->dtypes, segsum_dtype_name);
    message_append(line, ":\n  ");
    if (claim->reductions & ~SEGSUM_SUM) {
        append_names(line, claim->reductions, segsum_reduction_name);
        message_append(line, "%s", claim_has_conventions(claim) ? "; empty segments as " : "");
        append_names(line, claim_has_conventions(claim) ? claim_empties(claim) : 0,
                     segsum_empty_name);
        message_append(line, ";\n  ");
    }
    message_append(line, "%s", claim->accuracy >= SEGSUM_BOUNDED ? "bounded" : "any order");
    for (size_t i = 0; i < COUNT_OF(promises); i++)
        if (claim->flags & promises[i].flag)
            message_append(line, ", %s", promises[i].text);
    if (claim->alignment)
        message_append(line, ", needs %" PRId64 "-byte alignment", claim->alignment);
    if (claim->width_multiple > 1)
        message_append(line, ", width a multiple of %" PRId64, claim->width_multiple);
    if (claim->max_width)
        message_append(line, ", width up to %" PRId64, claim->max_width);
    if (claim->max_elements)
        message_append(line, ", up to %" PRId64 " elements", claim->max_elements);
    print_field("claims", line);
}

static void print_other_devices(const implementation *impl) {
    for (int32_t index = 0; index < impl->facts.device_count; index++) {
        if (index == impl->settings->device_index)
            continue;
        worker_settings settings = *impl->settings;
        settings.device_index = index;
        implementation other = {.settings = &settings};
        snprintf(other.path, sizeof other.path, "%s", impl->path);
        const bool opened = implementation_start(&other) == VERDICT_PASS;
        char line[SEGSUM_MESSAGE_SIZE];
        snprintf(line, sizeof line, "--device %d: %s", index,
                 opened ? other.facts.device : other.opening_message);
        print_field("also", line);
        implementation_stop(&other, line);
    }
}

static const char *kind_name(segsum_device_kind kind) {
    static const char *const names[] = {"", "CPU", "GPU", "accelerator", "simulated"};
    return names[kind < COUNT_OF(names) ? kind : SEGSUM_KIND_UNKNOWN];
}

static void print_implementation(const implementation *impl) {
    write_padded(stdout, impl->name, 0);
    fputs(*impl->facts.description ? ": " : "", stdout);
    write_padded(stdout, impl->facts.description, 0);
    putchar('\n');
    if (impl->opening != VERDICT_PASS) {
        char reason[SEGSUM_MESSAGE_SIZE];
        snprintf(reason, sizeof reason, "%s", impl->opening_message);
        implementation_append_printed(impl, reason);
        fail_in(reason, "unavailable");
        print_field("status", reason);
    } else {
        print_field("device", impl->record->device);
        print_field("kind", kind_name(impl->facts.kind));
        print_field("driver", impl->record->driver);
        print_field("set-up", impl->record->configuration);
        print_field("clock", impl->record->clock);
        for (size_t i = 0; i < impl->facts.claims.count; i++)
            print_claim(&impl->facts.claims.rows[i]);
    }
    print_other_devices(impl);
}

exit_status command_list(const command_options *options, char *message) {
    session current;
    session_open(&current, options, FOR_CHECKING);
    exit_status status = STATUS_BAD_INPUT;
    if (session_start(&current, options->impls, message)) {
        status = session_require_named(&current, message) ? STATUS_PASSED : STATUS_BAD_INPUT;
        for (size_t i = 0; i < current.impl_count; i++) {
            const implementation *impl = &current.impls[i];
            fputs(i ? "\n" : "", stdout);
            print_implementation(impl);
            if ((impl->named || !session_has_built_in(&current, impl)) &&
                verdict_is_failure(impl->opening) && status == STATUS_PASSED)
                status = STATUS_FAILED;
        }
    }
    session_close(&current);
    return status;
}
