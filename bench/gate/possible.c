#include "bench/gate/possible.h"

#include "base/list.h"

#include <sys/param.h>

/* Where kernels often have code of their own. The first also suits a claim of very few elements. */
static const int64_t other_widths[] = {4, 2, 3, 8, 16, 32, 100, 256};
/* Below and between the default sizes, where kernels change their method or start their threads. */
static const int64_t lesser_sizes[] = {256, 32 << 10, 2 << 20};

typedef struct {
    const workload_request *wanted;
    const claim_list *const *claims;
    possible_workloads *made;
} lister;

/* At its limits a claim gets its largest workload, and just past them the next claim's begin. */
static void add_limits(const claim_list *list, int64_t largest_size, number_list *widths,
                       number_list *sizes) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (claim->max_width > 0 && claim->max_width < largest_size) {
            number_list_add(widths, claim->max_width);
            number_list_add(widths, claim->max_width + 1);
        }
        if (claim->max_elements < largest_size)
            number_list_add(sizes, claim->max_elements);
    }
}

/* A claim of multiples gets each width rounded, and whatever claim takes the others one of those.
 */
static void add_multiples(const claim_list *list, number_list *widths) {
    const size_t count = widths->count;
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (claim->width_multiple <= 1)
            continue;
        number_list_add(widths, claim_round_width(claim, USUAL_WIDE_ROW));
        number_list_add(widths, claim_round_width(claim, USUAL_WIDE_ROW) + 1);
        number_list_add(widths, claim->width_multiple);
        for (size_t i = 0; i < count; i++)
            number_list_add(widths, claim_round_width(claim, widths->items[i]));
    }
}

static bool names(const claim_list *list, const workload *item) {
    return claims_name_reduction(list, item->kernel, item->dtype, item->reduction);
}

/* One that cannot be planned goes by its name, so that it is listed as skipped. */
static sized_workload size_up(const lister *listing, const workload *item, int64_t size,
                              const sum_problem *outline) {
    sized_workload made = {item, size, .is_weighted = outline->inputs[INPUT_WEIGHTS].view.dtype};
    call_plan plan;
    const bool is_planned = workload_plan(item, outline, &plan);
    bool is_claimed[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const claim_list *list = listing->claims[side];
        char ignored[MESSAGE_SIZE];
        segsum_claim terms;
        is_claimed[side] = is_planned ? claims_cover(list, &plan, &terms, ignored) == SEGSUM_OK &&
                                            workload_suits(item, &terms)
                                      : names(list, item);
        if (is_planned && is_claimed[side])
            made.claims[side] = claims_find(list, item->dtype, plan.steps);
    }
    int64_t width = 1;
    for (int step = 0; is_planned && step < plan.step_count; step++)
        width = MAX(width, plan.steps[step].width);
    int64_t *widest = &WIDEST(&listing->made->selected, item->kernel, item->reduction, item->dtype);
    *widest = MAX(*widest, width);
    made.is_wide = is_planned && plan.steps->width > 1;
    made.need = !is_claimed[CANDIDATE] ? (item->is_built_in ? LEFT_OUT : GIVEN_BY_USER)
                : is_claimed[BASELINE] ? CLAIMED_BY_BOTH
                                       : CLAIMED_BY_CANDIDATE;
    return made;
}

/* A size that was not asked for is only for the claim that ends there. */
static bool has_wanted_size(const lister *listing, const sized_workload *sized) {
    bool is_wanted = list_has(listing->wanted->sizes, listing->wanted->size_count, sized->size);
    for (int side = 0; side < SIDES; side++)
        is_wanted |= sized->claims[side] && sized->claims[side]->max_elements == sized->size;
    return is_wanted;
}

/* The items have the same data, so one outline serves them all. */
static bool add_at_size(lister *listing, const workload *first, const workload *end, int64_t size,
                        char *message) {
    sum_problem outline = {0};
    bool is_outlined = false;
    for (const workload *item = first; item < end; item++) {
        if (item->is_built_in && !names(listing->claims[BASELINE], item) &&
            !names(listing->claims[CANDIDATE], item))
            continue;
        workload sized = *item;
        sized.record.size = size;
        if (!is_outlined &&
            workload_inputs(&sized, case_outline, listing->wanted->selection->max_bytes, &outline,
                            message) == SEGSUM_BAD_ARGUMENT)
            return false;
        is_outlined = true;
        sized_workload made = size_up(listing, item, size, &outline);
        if (!workload_least_size(item))
            made.size = problem_size(&outline);
        made.has_lesser_size = workload_least_size(item) && !has_wanted_size(listing, &made);
        if (!made.has_lesser_size || (listing->wanted->has_default_sizes &&
                                      list_has(lesser_sizes, COUNT_OF(lesser_sizes), size)))
            LIST_APPEND(listing->made->items, listing->made->count) = made;
    }
    problem_free(&outline);
    return true;
}

static bool add_all(lister *listing, const number_list *sizes, char *message) {
    const workload_list *catalogue = &listing->made->catalogue;
    const workload *last = catalogue->items + catalogue->count;
    for (const workload *first = catalogue->items, *end = first; first < last; first = end) {
        while (end < last && end->data_number == first->data_number)
            end++;
        const int64_t least = workload_least_size(first);
        for (size_t s = 0; s < sizes->count && (least || s == 0); s++)
            if (sizes->items[s] >= least &&
                !add_at_size(listing, first, end, sizes->items[s], message))
                return false;
    }
    return true;
}

bool possible_list(const workload_request *wanted, const claim_list *const claims[SIDES],
                   possible_workloads *made, char *message) {
    number_list widths = {0}, sizes = {0};
    for (size_t s = 0; s < wanted->size_count; s++)
        number_list_add(&sizes, wanted->sizes[s]);
    for (int side = 0; side < SIDES; side++)
        add_limits(claims[side], wanted->sizes[wanted->size_count - 1], &widths, &sizes);
    for (size_t s = 0; s < COUNT_OF(lesser_sizes) && wanted->has_default_sizes; s++)
        number_list_add(&sizes, lesser_sizes[s]);
    for (size_t i = 0; i < COUNT_OF(other_widths); i++)
        number_list_add(&widths, other_widths[i]);
    for (int side = 0; side < SIDES; side++)
        add_multiples(claims[side], &widths);
    made->catalogue = catalogue_make(wanted, widths.items, widths.count);

    const bool is_sound = catalogue_check(&made->catalogue, wanted, message) &&
                          add_all(&(lister){wanted, claims, made}, &sizes, message);
    free(sizes.items);
    free(widths.items);
    return is_sound;
}

void possible_free(possible_workloads *made) {
    free(made->items);
    catalogue_free(&made->catalogue);
}
