#include "bench/workload.h"

#include "base/list.h"
#include "core/request.h"

#include <linux/mempolicy.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Unless dtypes are named, a case is timed in one: float32 if it has that, or else its first. */
static bool is_default_dtype(const case_set *files, size_t index) {
    const case_entry *entry = &files->entries[index];
    if (entry->dtype == SEGSUM_FLOAT32)
        return true;
    if (index > 0 && entry[-1].json == entry->json)
        return false;
    for (size_t i = index; i < files->count && files->entries[i].json == entry->json; i++)
        if (files->entries[i].dtype == SEGSUM_FLOAT32)
            return false;
    return true;
}

static segsum_dtype *dtypes_in_whole(workload_list *list, const case_entry *entry) {
    return &list->in_whole[__builtin_ctz(operator_of(entry->op)->kernel)];
}

/* A gate that passed before these workloads and dtypes were added must still pass. */
static bool is_tagged_optional_or_half(const case_entry *entry) {
    for (const char *const *tag = entry->tags; *tag; tag++)
        if (strcmp(*tag, "optional") == 0)
            return true;
    return dtype_is_half(entry->dtype);
}

static void add_workload(workload_list *list, const case_entry *entry, int64_t size) {
    LIST_APPEND(list->items, list->count) =
        (workload){entry,
                   {entry->name, segsum_dtype_name(entry->dtype), entry->tags, size},
                   is_tagged_optional_or_half(entry)};
}

static bool add_at_own_size(workload_list *list, const case_entry *entry, size_t max_bytes,
                            char *message) {
    sum_problem problem = {0};
    if (case_build(entry, 0, max_bytes, &problem, message) == SEGSUM_BAD_ARGUMENT)
        return false;
    const segsum_tensor *values = &problem.inputs[INPUT_VALUES].view;
    add_workload(list, entry, values->rank <= SEGSUM_MAX_RANK ? tensor_count(values) : 0);
    problem_free(&problem);
    return true;
}

static bool fits_memory(const case_entry *entry, int64_t size, size_t max_bytes) {
    return (size_t)size <= max_bytes / dtype_size(entry->dtype);
}

/* `position` is the case's among those that are selected. */
static bool add_at_each_size(const workload_request *wanted, const case_entry *entry,
                             size_t position, workload_list *chosen, char *message) {
    const case_selection *selection = wanted->selection;
    if (!entry->least_size) {
        *dtypes_in_whole(chosen, entry) |= entry->dtype;
        return !shard_has(selection->part, position) ||
               add_at_own_size(chosen, entry, selection->max_bytes, message);
    }
    for (size_t s = 0; s < wanted->size_count; s++) {
        const int64_t size = wanted->sizes[s];
        if (!fits_memory(entry, size, selection->max_bytes))
            return FAIL(
                message,
                "too_large: %s elements pass the memory limit of %zu bytes (see --max-memory)",
                format_size(size).text, selection->max_bytes);
        if (size < entry->least_size)
            continue;
        *dtypes_in_whole(chosen, entry) |= entry->dtype;
        /* Along the diagonals, so that no shard gets all of the largest size. */
        if (shard_has(selection->part, position + s))
            add_workload(chosen, entry, size);
    }
    return true;
}

bool workloads_select(const workload_request *wanted, workload_list *chosen, char *message) {
    *chosen = (workload_list){0};
    size_t match_count = 0;
    for (size_t i = 0; i < wanted->files->count; i++) {
        const case_entry *entry = &wanted->files->entries[i];
        if (selection_matches(wanted->selection, entry->name, entry->dtype) &&
            (wanted->selection->dtypes || is_default_dtype(wanted->files, i)) &&
            !add_at_each_size(wanted, entry, match_count++, chosen, message))
            return false;
    }
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (chosen->in_whole[kernel])
            return true;
    return FAIL(message, "nothing ran: %s",
                match_count == 0 ? "no workload is selected"
                                 : "the sizes are below each workload's least size");
}

/* NULL if the sizes are all too small for it. A case of fixed size takes any. */
static const int64_t *least_size_reached(const workload_request *wanted, const case_entry *entry) {
    for (size_t s = 0; s < wanted->size_count; s++)
        if (wanted->sizes[s] >= entry->least_size)
            return &wanted->sizes[s];
    return NULL;
}

bool workloads_add_other_dtypes(const workload_request *wanted, const claim_list *first,
                                const claim_list *second, workload_list *chosen, char *message) {
    const size_t first_extra = chosen->count;
    size_t position = 0;
    for (size_t i = 0; i < wanted->files->count; i++) {
        const case_entry *entry = &wanted->files->entries[i];
        const segsum_kernel kernel = operator_of(entry->op)->kernel;
        const int64_t *size = least_size_reached(wanted, entry);
        if (!size || (*dtypes_in_whole(chosen, entry) & entry->dtype) ||
            !selection_matches(wanted->selection, entry->name, entry->dtype) ||
            !claims_name_reduction(first, kernel, entry->dtype, entry->reduction) ||
            !claims_name_reduction(second, kernel, entry->dtype, entry->reduction) ||
            (entry->least_size && !fits_memory(entry, *size, wanted->selection->max_bytes)))
            continue;
        const workload_request one_size = {wanted->files, wanted->selection, size, 1};
        if (!add_at_each_size(&one_size, entry, position++, chosen, message))
            return false;
    }
    for (size_t i = first_extra; i < chosen->count; i++)
        chosen->items[i].is_optional = true;
    return true;
}

const char *workloads_spread_memory(void) {
    const unsigned long every_node = ~0UL;
    return syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &every_node, 8 * sizeof every_node) == 0
               ? "interleaved over nodes"
               : "first touched by one thread";
}

verdict workload_build(const workload *chosen, size_t max_bytes, built_workload *built,
                       char *message) {
    *built = (built_workload){0};
    const segsum_status status =
        case_build(chosen->entry, chosen->record.size, max_bytes, &built->problem, message);
    if (status != SEGSUM_OK)
        return status == SEGSUM_TOO_LARGE ? VERDICT_SKIP : VERDICT_FAIL;

    const segsum_request request = problem_request(&built->problem);
    segsum_error error;
    if (plan_make(&request, &built->plan, &error) != SEGSUM_OK ||
        request_scan_indices(&request, &error) != SEGSUM_OK) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "%s: %s", segsum_status_name(error.status),
                 error.message);
        return VERDICT_SKIP;
    }
    if (built->plan.step_count == 0) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "its output is empty, so it reaches no kernel");
        return VERDICT_SKIP;
    }
    shared_tensor_copy(&built->output, &built->plan.output);
    built->bytes = problem_bytes(&built->problem) + built->output.bytes;
    if (takes_gather(request.op))
        built->bytes += (size_t)plan_gathered_bytes(&built->plan) - tensor_bytes(&request.values);
    return VERDICT_PASS;
}

void workload_free(built_workload *built) {
    problem_free(&built->problem);
    shared_tensor_free(&built->output);
    built->bytes = 0;
}

segsum_claim terms_for(const implementation *impl, const built_workload *built) {
    segsum_claim terms = {0};
    char ignored[MESSAGE_SIZE];
    claims_cover(&impl->facts.claims, &built->plan, &terms, ignored);
    return terms;
}

bool workload_is_claimed(const workload *chosen, size_t max_bytes, const claim_list *claims) {
    const case_entry *entry = chosen->entry;
    if (!claims_name_reduction(claims, operator_of(entry->op)->kernel, entry->dtype,
                               entry->reduction))
        return false;
    built_workload built;
    char ignored[MESSAGE_SIZE];
    bool is_claimed = workload_build(chosen, max_bytes, &built, ignored) == VERDICT_PASS;
    const segsum_request request = problem_request(&built.problem);
    is_claimed = is_claimed && claims_accept(claims, &request, &built.plan, &(segsum_claim){0},
                                             ignored) == SEGSUM_OK;
    workload_free(&built);
    return is_claimed;
}

const char *reason_not_to_time(const implementation *impl) {
    if (impl->facts.clock >= SEGSUM_CLOCK_NONE)
        return "it has no clock, and is never timed";
    if (impl->facts.clock == SEGSUM_CLOCK_MODELLED && !impl->named)
        return "its times are modelled: name it with --impl to have them";
    return NULL;
}
