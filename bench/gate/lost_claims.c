#include "bench/gate/lost_claims.h"

#include "base/text.h"
#include "core/dtypes.h"
#include "core/names.h"
#include "core/operators.h"

#include <inttypes.h>
#include <sys/param.h>

/* Which claim applies to a call changes only just past a limit of one of them. */
typedef struct {
    int64_t items[1 + 2 * MAX_CLAIMS];
    size_t count;
} size_marks;

static void add_mark(size_marks *marks, int64_t limit) {
    for (size_t i = 0; i < marks->count; i++)
        if (marks->items[i] - 1 == limit)
            return;
    if (limit >= 0 && limit < INT64_MAX / 2)
        marks->items[marks->count++] = limit + 1;
}

static void add_marks(const claim_list *list, size_marks *widths, size_marks *element_counts) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        add_mark(widths, claim->max_width);
        add_mark(element_counts, claim->max_elements);
    }
}

/* What the second lacks of the first, or NULL. What the host makes up for is no loss. */
static const char *find_lost_promise(const segsum_claim *before, const segsum_claim *now,
                                     segsum_kernel kernel, segsum_dtype dtype) {
    const uint32_t dropped = before->flags & ~now->flags, added = now->flags & ~before->flags;
    if (dtype_is_float(dtype) && now->accuracy < MIN(before->accuracy, SEGSUM_BOUNDED))
        return "no longer promises a bounded error";
    if (dtype_is_float(dtype) && (dropped & SEGSUM_DETERMINISTIC))
        return "no longer promises to be deterministic";
    if (dtype_is_float(dtype) && (added & SEGSUM_FLUSHES_SUBNORMALS))
        return "now flushes subnormals";
    if (kernel != SEGSUM_AXIS && (dropped & SEGSUM_VALIDATES_INDICES))
        return "no longer validates indices";
    if (kernel == SEGSUM_UNSORTED && (added & SEGSUM_NEEDS_NON_NEGATIVE_IDS))
        return "now needs non-negative ids";
    return NULL;
}

/* The caller frees it. NULL if nothing is lost. */
static char *describe_loss(const claim_list *baseline, const claim_list *candidate,
                           segsum_kernel kernel, segsum_dtype dtype) {
    if (claims_name(baseline, kernel, dtype) && !claims_name(candidate, kernel, dtype))
        return format_text("the candidate no longer claims the %s kernel in %s",
                           kernel_name(kernel), segsum_dtype_name(dtype));
    size_marks widths = {{1}, 1}, element_counts = {{1}, 1};
    add_marks(baseline, &widths, &element_counts);
    add_marks(candidate, &widths, &element_counts);
    for (size_t i = 0; i < widths.count * element_counts.count; i++) {
        const int64_t width = widths.items[i % widths.count];
        const plan_step step = {kernel, howmany(element_counts.items[i / widths.count], width),
                                width, 1};
        const segsum_claim *before = claims_find(baseline, dtype, &step),
                           *now = claims_find(candidate, dtype, &step);
        if (before && !now)
            return format_text("the candidate no longer claims a call on %" PRId64
                               " rows of width %" PRId64,
                               step.row_count, width);
        const char *lost = before ? find_lost_promise(before, now, kernel, dtype) : NULL;
        if (lost)
            return format_text("the candidate %s", lost);
    }
    return NULL;
}

void add_lost_claims(const claim_list *baseline, const claim_list *candidate,
                     gate_results *results) {
    static char names[KERNEL_COUNT][32]; /* a row does not own its name */
    for (int place = 0; place < KERNEL_COUNT; place++) {
        const segsum_kernel kernel = 1U << place;
        snprintf(names[place], sizeof names[place], "claims/%s", kernel_name(kernel));
        for (segsum_dtype dtype = 1; dtype & ALL_DTYPES; dtype *= 2) {
            char *loss = describe_loss(baseline, candidate, kernel, dtype);
            if (loss)
                gate_add_error(results, names[place], segsum_dtype_name(dtype), loss);
        }
    }
}
