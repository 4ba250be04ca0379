#include "bench/catalogue.h"

#include "base/list.h"
#include "core/names.h"

#include <inttypes.h>
#include <string.h>

/* Kernels have other code for single numbers than for rows of several vectors. */
static const int64_t usual_widths[] = {USUAL_WIDE_ROW, 1};

/* Of a case's dtypes, a run takes the first in this order that it can. */
static const segsum_dtype dtype_order[] = {SEGSUM_FLOAT32,  SEGSUM_FLOAT64, SEGSUM_FLOAT16,
                                           SEGSUM_BFLOAT16, SEGSUM_INT32,   SEGSUM_INT64};

typedef struct {
    const workload_request *wanted;
    workload_list list;
    size_t data_count;
} catalogue_draft;

/* "ragged/zipf" under min is "ragged/min-zipf", and with a convention "ragged/min-zero-zipf". */
static char *name_under(const char *name, segsum_reduction reduction, segsum_empty empty) {
    const int family_length = (int)strcspn(name, "/") + 1;
    return format_text("%.*s%s-%s%s%s", family_length, name, segsum_reduction_name(reduction),
                       empty ? segsum_empty_name(empty) : "", empty ? "-" : "",
                       name + family_length);
}

static bool is_listed(const case_set *files, const char *name) {
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->entries[i].name, name) == 0)
            return true;
    return false;
}

static void add_if_selected(catalogue_draft *draft, workload item, const char *name) {
    if (!selection_matches(draft->wanted->selection, name, item.dtype))
        return;
    item.data_number = draft->data_count;
    item.is_built_in = draft->wanted->is_built_in;
    item.record.name = must(strdup(name));
    item.record.dtype = segsum_dtype_name(item.dtype);
    LIST_APPEND(draft->list.items, draft->list.count) = item;
}

/* `variants` are one workload in each of its dtypes. */
static void add_under(catalogue_draft *draft, const workload *variants, size_t count,
                      const char *name, segsum_reduction reduction, segsum_empty empty) {
    char *derived_name = name_under(name, reduction, empty);
    const bool is_new = !is_listed(draft->wanted->files, derived_name);
    for (size_t i = 0; i < count && is_new; i++) {
        workload derived = variants[i];
        derived.reduction = reduction;
        derived.empty = empty;
        if (call_exists(derived.kernel, derived.dtype, reduction))
            add_if_selected(draft, derived, derived_name);
    }
    free(derived_name);
}

static void add_with_reductions(catalogue_draft *draft, const workload *variants, size_t count,
                                const char *name, bool is_weighted) {
    for (size_t i = 0; i < count; i++)
        add_if_selected(draft, variants[i], name);
    const bool derives =
        draft->wanted->is_built_in && variants->reduction == SEGSUM_SUM && !is_weighted;
    for (segsum_reduction other = SEGSUM_MEAN; derives && (other & ALL_REDUCTIONS); other *= 2) {
        add_under(draft, variants, count, name, other, 0);
        for (segsum_empty empty = 2 * SEGSUM_EMPTY_IDENTITY;
             (empty & ALL_EMPTIES) && empty_matters(variants->kernel, other); empty *= 2)
            add_under(draft, variants, count, name, other, empty);
    }
    draft->data_count++;
}

static void add_plain(catalogue_draft *draft, segsum_kernel kernel, plain_shape shape) {
    workload variants[COUNT_OF(dtype_order)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(dtype_order); i++)
        if (call_exists(kernel, dtype_order[i], SEGSUM_SUM))
            variants[count++] = (workload){
                NULL, shape, kernel, dtype_order[i], SEGSUM_SUM, .record.tags = plain_tags(kernel)};
    static const char *const titles[] = {
        [USUAL_SEGMENTS] = "plain", [LONG_SEGMENTS] = "long", [SPARSE_SEGMENTS] = "sparse"};
    char *name = format_text("%s/%s-w%" PRId64 "%s%s", *plain_tags(kernel), titles[shape.lengths],
                             shape.width, shape.is_weighted ? "-weighted" : "",
                             shape.has_int32_indices ? "-index32" : "");
    add_with_reductions(draft, variants, count, name, shape.is_weighted);
    free(name);
}

static void add_plain_widths(catalogue_draft *draft, const int64_t *others, size_t other_count) {
    int64_t *widths = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(usual_widths) + other_count; i++) {
        const int64_t width =
            i < COUNT_OF(usual_widths) ? usual_widths[i] : others[i - COUNT_OF(usual_widths)];
        if (!list_has(widths, count, width))
            LIST_APPEND(widths, count) = width;
    }
    for (segsum_kernel kernel = 1; kernel & ALL_KERNELS; kernel *= 2) {
        for (size_t i = 0; i < count; i++) {
            add_plain(draft, kernel, (plain_shape){widths[i]});
            if (kernel == SEGSUM_BAG)
                add_plain(draft, kernel, (plain_shape){widths[i], .is_weighted = true});
        }
        /* Single numbers first: few wide rows make few long segments. */
        for (size_t i = COUNT_OF(usual_widths); i-- > 0;) {
            add_plain(draft, kernel, (plain_shape){usual_widths[i], LONG_SEGMENTS});
            if (kernel != SEGSUM_AXIS && kernel != SEGSUM_SORTED_NO_GAPS)
                add_plain(draft, kernel, (plain_shape){usual_widths[i], SPARSE_SEGMENTS});
            if (plain_takes_int32_indices(kernel))
                add_plain(draft, kernel, (plain_shape){usual_widths[i], .has_int32_indices = true});
        }
    }
    free(widths);
}

/* Returns the entry that follows the case. float32 goes first, then the file's order holds. */
static const case_entry *add_case(catalogue_draft *draft, const case_entry *first) {
    const case_set *files = draft->wanted->files;
    workload variants[COUNT_OF(dtype_order)];
    size_t count = 0;
    const case_entry *entry = first;
    for (; entry < files->entries + files->count && entry->json == first->json; entry++) {
        const size_t place = entry->dtype == SEGSUM_FLOAT32 ? 0 : count;
        memmove(variants + place + 1, variants + place, (count++ - place) * sizeof *variants);
        variants[place] = (workload){entry, .kernel = operator_of(entry->op)->kernel, entry->dtype,
                                     entry->reduction, .record.tags = entry->tags};
    }
    add_with_reductions(draft, variants, count, first->name, first->is_weighted);
    return entry;
}

workload_list catalogue_make(const workload_request *wanted, const int64_t *other_widths,
                             size_t other_count) {
    catalogue_draft draft = {wanted};
    if (wanted->is_built_in)
        add_plain_widths(&draft, other_widths, other_count);
    const case_set *files = wanted->files;
    for (const case_entry *entry = files->entries; entry < files->entries + files->count;)
        entry = add_case(&draft, entry);
    return draft.list;
}

void catalogue_free(workload_list *catalogue) {
    for (size_t i = 0; i < catalogue->count; i++)
        free((char *)catalogue->items[i].record.name);
    free(catalogue->items);
}

static bool is_first_of_name(const workload_list *catalogue, const workload *item) {
    return item == catalogue->items || strcmp(item[-1].record.name, item->record.name) != 0;
}

static bool has_listed(const workload_list *catalogue) {
    for (size_t i = 0; i < catalogue->count; i++)
        if (workload_is_listed(&catalogue->items[i]))
            return true;
    return false;
}

bool catalogue_check(const workload_list *catalogue, const workload_request *wanted,
                     char *message) {
    const size_t max_bytes = wanted->selection->max_bytes;
    const int64_t largest = wanted->sizes[wanted->size_count - 1];
    const bool any_is_listed = has_listed(catalogue);
    bool is_reached = false;
    for (const workload *item = catalogue->items; item < catalogue->items + catalogue->count;
         item++) {
        const bool is_due = wanted->selection->dtypes || is_first_of_name(catalogue, item);
        if (is_due && workload_least_size(item) &&
            (size_t)largest > max_bytes / dtype_size(item->dtype))
            return FAIL(
                message,
                "too_large: %s elements pass the memory limit of %zu bytes (see --max-memory)",
                format_size(largest).text, max_bytes);
        is_reached |=
            workload_is_listed(item) == any_is_listed && largest >= workload_least_size(item);
    }
    return is_reached ||
           FAIL(message, "nothing ran: %s",
                catalogue->count == 0 ? "no workload is selected"
                                      : "the sizes are below each workload's least size");
}

static bool add_at_size(workload_list *list, const workload *item, int64_t size, size_t max_bytes,
                        char *message) {
    workload sized = *item;
    sized.record.size = size;
    if (!workload_least_size(item)) {
        sum_problem outline;
        if (workload_inputs(item, case_outline, max_bytes, &outline, message) ==
            SEGSUM_BAD_ARGUMENT)
            return false;
        sized.record.size = problem_size(&outline);
        problem_free(&outline);
    }
    LIST_APPEND(list->items, list->count) = sized;
    return true;
}

bool workloads_for_bench(const workload_list *catalogue, const workload_request *wanted,
                         workload_list *chosen, char *message) {
    const case_selection *selection = wanted->selection;
    const workload *end = catalogue->items + catalogue->count;
    const bool any_is_listed = has_listed(catalogue);
    size_t position = 0;
    for (const workload *item = catalogue->items; item < end; item++) {
        if (workload_is_listed(item) != any_is_listed ||
            !(selection->dtypes || is_first_of_name(catalogue, item)))
            continue;
        const int64_t least = workload_least_size(item);
        /* Along the diagonals, so that no shard gets all of the largest size. */
        for (size_t s = 0; s < (least ? wanted->size_count : 1); s++)
            if (wanted->sizes[s] >= least && shard_has(selection->part, position + s) &&
                !add_at_size(chosen, item, wanted->sizes[s], selection->max_bytes, message))
                return false;
        position++;
    }
    return true;
}
