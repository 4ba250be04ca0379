/* Every workload in every reduction, dtype and size would be thousands. So the gate goes through
 * them in a few passes, and each pass takes one only if it differs, in the respects that the pass
 * looks at, from all that were taken before. */
#include "bench/gate/choice.h"

#include "base/list.h"
#include "core/names.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* A call of this size is quick to time, yet long beside the cost of making a call. */
enum { HANDIEST_SIZE = 256 << 10 };
/* A plugin that claims little has time to spare for more of its combinations, at modest sizes. */
enum { AMPLE_WORKLOADS = 128, LARGEST_SPARE_SIZE = 1 << 20 };
/* Above it, single numbers with drawn indices only wait for the memory, and are the dearest calls.
 */
enum { LARGEST_INDEX32_SIZE = 2 << 20 };
typedef enum {
    BY_DATA = 1 << 0,
    BY_SIZE = 1 << 1,
    BY_REDUCTION = 1 << 2,
    BY_DTYPE = 1 << 3,
    BY_ROWS = 1 << 4, /* whether they are single numbers */
    BY_CLAIMS = 1 << 5,
    BY_CONVENTION = 1 << 6,
    BY_LENGTHS = 1 << 7, /* of a plain workload's segments */
    BY_INDEX_DTYPE = 1 << 8,
    BY_WEIGHTS = 1 << 9,
} respect;

/* Takes each workload that differs in one of these respects from all that are taken. */
typedef struct {
    unsigned respects; /* besides the kernel */
    workload_need least_need;
    enum { ANY_DATA, LISTED_DATA, PLAIN_DATA } data;
    bool takes_lesser_sizes, is_spare;
    int64_t largest_size; /* 0: any */
    /* If not 0, it must also be new in these. One workload then does for two later passes. */
    unsigned other_respects;
} choosing_pass;

static const choosing_pass passes[] = {
    {BY_DATA | BY_SIZE, CLAIMED_BY_BOTH, LISTED_DATA},
    {BY_CLAIMS | BY_REDUCTION | BY_DTYPE | BY_ROWS | BY_WEIGHTS, CLAIMED_BY_CANDIDATE},
    {BY_DATA | BY_SIZE, GIVEN_BY_USER, LISTED_DATA},
    {BY_CONVENTION | BY_REDUCTION | BY_ROWS | BY_WEIGHTS, CLAIMED_BY_CANDIDATE},
    {BY_DATA, CLAIMED_BY_BOTH, PLAIN_DATA},
    {BY_LENGTHS | BY_REDUCTION, CLAIMED_BY_BOTH, .other_respects = BY_LENGTHS | BY_DTYPE},
    {BY_LENGTHS | BY_REDUCTION, CLAIMED_BY_BOTH},
    {BY_LENGTHS | BY_DTYPE, CLAIMED_BY_BOTH},
    {BY_ROWS | BY_SIZE, CLAIMED_BY_BOTH, .takes_lesser_sizes = true},
    {BY_WEIGHTS | BY_SIZE, CLAIMED_BY_BOTH, .takes_lesser_sizes = true},
    {BY_REDUCTION | BY_SIZE, CLAIMED_BY_BOTH, .other_respects = BY_DTYPE | BY_SIZE},
    {BY_REDUCTION | BY_SIZE, CLAIMED_BY_BOTH},
    {BY_DTYPE | BY_SIZE, CLAIMED_BY_BOTH},
    {BY_INDEX_DTYPE | BY_SIZE, CLAIMED_BY_BOTH, .takes_lesser_sizes = true,
     .largest_size = LARGEST_INDEX32_SIZE},
    {BY_INDEX_DTYPE, CLAIMED_BY_CANDIDATE},
    {BY_DATA | BY_REDUCTION | BY_DTYPE | BY_SIZE, CLAIMED_BY_BOTH, LISTED_DATA, .is_spare = true,
     .largest_size = LARGEST_SPARE_SIZE},
};

typedef struct {
    const workload_request *wanted;
    gate_choice *made;
    const sized_workload **taken;
    size_t taken_count;
} chooser;

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_sizes(const void *first, const void *second) {
    const sized_workload *a = first, *b = second;
    const int by_size = compare_numbers((double)a->size, (double)b->size);
    return by_size ? by_size : (a->item > b->item) - (a->item < b->item);
}

static double distance_from_handiest(const sized_workload *sized) {
    return fabs(log2((double)MAX(sized->size, 1) / HANDIEST_SIZE));
}

static int compare_handiness(const void *first, const void *second) {
    const int by_distance =
        compare_numbers(distance_from_handiest(first), distance_from_handiest(second));
    return by_distance ? by_distance : compare_sizes(first, second);
}

/* In the table, each kernel's workloads stand together. */
static int compare_places(const void *first, const void *second) {
    const sized_workload *a = first, *b = second;
    const int by_kernel = a->item->is_built_in
                              ? strcmp(*plain_tags(a->item->kernel), *plain_tags(b->item->kernel))
                              : 0;
    if (by_kernel || a->item == b->item)
        return by_kernel ? by_kernel : compare_sizes(a, b);
    return a->item < b->item ? -1 : 1;
}

static bool are_alike(const sized_workload *a, const sized_workload *b, unsigned respects) {
    const unsigned differences =
        (a->item->data_number != b->item->data_number ? BY_DATA : 0) |
        (a->size != b->size ? BY_SIZE : 0) |
        (a->item->reduction != b->item->reduction ? BY_REDUCTION : 0) |
        (a->item->dtype != b->item->dtype ? BY_DTYPE : 0) |
        (a->item->empty != b->item->empty ? BY_CONVENTION : 0) |
        (a->item->plain.lengths != b->item->plain.lengths ? BY_LENGTHS : 0) |
        (a->item->plain.has_int32_indices != b->item->plain.has_int32_indices ? BY_INDEX_DTYPE
                                                                              : 0) |
        (a->is_wide != b->is_wide ? BY_ROWS : 0) |
        (a->is_weighted != b->is_weighted ? BY_WEIGHTS : 0) |
        (a->claims[BASELINE] != b->claims[BASELINE] || a->claims[CANDIDATE] != b->claims[CANDIDATE]
             ? BY_CLAIMS
             : 0);
    return a->item->kernel == b->item->kernel && !(differences & respects);
}

static bool is_new(const chooser *choosing, const sized_workload *next, workload_need least_need,
                   unsigned respects) {
    /* The dtypes that are named are all timed in full. */
    respects |= choosing->wanted->selection->dtypes ? BY_DTYPE : 0;
    for (size_t i = 0; i < choosing->taken_count; i++)
        if (choosing->taken[i]->need <= least_need && are_alike(choosing->taken[i], next, respects))
            return false;
    return true;
}

static bool suits(const chooser *choosing, const sized_workload *next, const choosing_pass *pass) {
    if (next->need > pass->least_need ||
        pass->data == (next->item->entry ? PLAIN_DATA : LISTED_DATA) ||
        (next->has_lesser_size && !pass->takes_lesser_sizes))
        return false;
    if ((pass->is_spare && choosing->taken_count >= AMPLE_WORKLOADS) ||
        (pass->largest_size && next->size > pass->largest_size))
        return false;
    return is_new(choosing, next, pass->least_need, pass->respects) &&
           (!pass->other_respects ||
            is_new(choosing, next, pass->least_need, pass->other_respects));
}

/* Leaves only the workloads that are taken. */
static void take_workloads(chooser *choosing) {
    sized_workload *first = choosing->made->possible.items,
                   *end = first + choosing->made->possible.count;
    qsort(first, choosing->made->possible.count, sizeof *first, compare_handiness);
    for (const choosing_pass *pass = passes; pass < passes + COUNT_OF(passes); pass++)
        for (sized_workload *next = first; next < end; next++)
            if (suits(choosing, next, pass)) {
                next->is_taken = true;
                LIST_APPEND(choosing->taken, choosing->taken_count) = next;
            }
    choosing->made->possible.count = 0;
    for (const sized_workload *next = first; next < end; next++)
        if (next->is_taken)
            first[choosing->made->possible.count++] = *next;
}

/* Shards are dealt out in the order of size, so that each gets its share of the large ones. */
static void keep_own_shard(chooser *choosing) {
    gate_choice *made = choosing->made;
    sized_workload *all = choosing->made->possible.items,
                   *own = must(calloc(choosing->made->possible.count, sizeof *own));
    size_t own_count = 0;
    qsort(all, choosing->made->possible.count, sizeof *all, compare_sizes);
    for (size_t i = 0; i < choosing->made->possible.count; i++) {
        const bool is_here = shard_has(choosing->wanted->selection->part, i);
        *(is_here ? &made->compares_here : &made->compares_elsewhere) |=
            all[i].need == CLAIMED_BY_BOTH;
        all[i].is_smallest = all[i].need <= CLAIMED_BY_CANDIDATE;
        for (size_t earlier = 0; earlier < i; earlier++)
            all[i].is_smallest &= !all[earlier].is_smallest ||
                                  !are_alike(&all[earlier], &all[i], BY_REDUCTION | BY_DTYPE);
        if (is_here)
            own[own_count++] = all[i];
    }
    qsort(own, own_count, sizeof *own, compare_places);
    made->is_smallest = must(calloc(own_count + 1, sizeof(bool)));
    for (size_t i = 0; i < own_count; i++) {
        workload sized = *own[i].item;
        sized.record.size = own[i].size;
        LIST_APPEND(made->timed.items, made->timed.count) = sized;
        made->is_smallest[i] = own[i].is_smallest;
    }
    free(own);
}

bool gate_choose(const workload_request *wanted, const claim_list *const claims[SIDES],
                 gate_choice *made, char *message) {
    if (!possible_list(wanted, claims, &made->possible, message))
        return false;
    chooser choosing = {wanted, made};
    if (made->possible.count > 0)
        take_workloads(&choosing);
    if (made->possible.count > 0)
        keep_own_shard(&choosing);
    free(choosing.taken);
    return true;
}

static bool was_any_tried(const workload_list *timed, const gate_row *rows, const workload *like) {
    for (size_t i = 0; i < timed->count; i++)
        if (timed->items[i].kernel == like->kernel && timed->items[i].dtype == like->dtype &&
            timed->items[i].reduction == like->reduction &&
            (rows[i].was_run || rows[i].decision.verdict != GATE_SKIPPED))
            return true;
    return false;
}

void add_untried_claims(const gate_choice *made, size_t first_timed, gate_results *results) {
    for (size_t i = 0; i < made->timed.count; i++) {
        const workload *chosen = &made->timed.items[i];
        if (made->is_smallest[i] &&
            !was_any_tried(&made->timed, results->rows + first_timed, chosen))
            gate_add_error(results, claims_row_name(chosen->kernel), chosen->record.dtype,
                           format_text("the candidate claims %s for the %s kernel in %s, but ran "
                                       "none of its workloads",
                                       segsum_reduction_name(chosen->reduction),
                                       kernel_name(chosen->kernel), chosen->record.dtype));
    }
}

void gate_choice_free(gate_choice *made) {
    free(made->is_smallest);
    free(made->timed.items);
    possible_free(&made->possible);
}
