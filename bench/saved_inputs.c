#include "bench/saved_inputs.h"

#include "base/list.h"

#include <string.h>

/* Two copies of a small tensor can differ in speed by several percent, by where their pages lie. So
 * it is copied to other pages in each round. A large one is lent, and holds a descriptor. */
enum { LEAST_LENT_BYTES = 32 << 20, MOST_LENT_TENSORS = 96 };

static bool is_lent(const shared_tensor *tensor) {
    return tensor->bytes >= LEAST_LENT_BYTES;
}

/* It may go on past the tensor's end. NULL if there is no room for it. */
static const shared_tensor *find_original(saved_inputs *store, const shared_tensor *tensor) {
    for (const shared_tensor *kept = store->originals; kept < store->originals + store->count;
         kept++)
        if (kept->bytes >= tensor->bytes &&
            memcmp(kept->view.data, tensor->view.data, tensor->bytes) == 0)
            return kept;
    if (store->bytes + tensor->bytes > store->max_bytes ||
        (is_lent(tensor) && store->shared_count == MOST_LENT_TENSORS))
        return NULL;
    shared_tensor copy = {tensor->view, tensor->bytes};
    if (is_lent(tensor))
        shared_tensor_copy(&copy, &tensor->view);
    else
        copy.view.data = memcpy(must(malloc(tensor->bytes + 1)), tensor->view.data, tensor->bytes);
    store->bytes += tensor->bytes;
    store->shared_count += is_lent(tensor);
    LIST_APPEND(store->originals, store->count) = copy;
    return &store->originals[store->count - 1];
}

built_workload inputs_save(saved_inputs *store, const built_workload *built) {
    built_workload saved = *built;
    saved.output = (shared_tensor){0};
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        shared_tensor *input = &saved.problem.inputs[role];
        if (!input->view.data)
            continue;
        const shared_tensor *original = find_original(store, input);
        if (!original)
            return (built_workload){0};
        input->view.data = original->view.data;
        input->descriptor = original->descriptor;
        input->is_borrowed = true;
    }
    return saved;
}

built_workload inputs_restore(const built_workload *saved, bool may_be_overwritten) {
    built_workload built = *saved;
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const shared_tensor *input = &saved->problem.inputs[role];
        if (!is_lent(input) || may_be_overwritten)
            shared_tensor_copy(&built.problem.inputs[role], &input->view);
    }
    shared_tensor_copy(&built.output, &built.plan.output);
    return built;
}

void inputs_free(saved_inputs *store) {
    for (shared_tensor *kept = store->originals; kept < store->originals + store->count; kept++)
        if (is_lent(kept))
            shared_tensor_free(kept);
        else
            free(kept->view.data);
    free(store->originals);
}
