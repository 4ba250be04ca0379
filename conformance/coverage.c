#include "conformance/coverage.h"

#include "core/names.h"
#include "core/request.h"
#include "harness/reference/segments.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { INDENT = 6, LINE_LENGTH = 100 };

static void set_add(number_set *set, int64_t number) {
    size_t at = 0;
    while (at < set->count && set->items[at] < number)
        at++;
    if (at < set->count && set->items[at] == number)
        return;
    LIST_APPEND(set->items, set->count) = number;
    memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof number);
    set->items[at] = number;
}

int64_t measure_longest_segment(const sum_problem *problem) {
    const segsum_request request = problem_request(problem);
    call_plan plan;
    segsum_error error;
    if (takes_axes(problem->op) || plan_make(&request, &plan, &error) != SEGSUM_OK ||
        request_scan_indices(&request, &error) != SEGSUM_OK)
        return 0;
    const segment_map map = map_segments(&request, &plan.output);
    return find_longest_segment(&map);
}

void coverage_note(coverage *tried, const trial_result *trial, int thread_count) {
    const call_plan *plan = &trial->plan;
    const flavour ran = {reduction_or_sum(plan->steps->reduction), plan->output.dtype};
    kernel_coverage *own = &tried->of[flavour_place(plan->steps->kernel, ran)];
    own->case_count++;
    own->bad_index_count += trial->was_sent_bad_index;
    own->int32_count += (trial->index_dtypes & SEGSUM_INT32) != 0;
    own->int64_count += (trial->index_dtypes & SEGSUM_INT64) != 0;
    if (thread_count > 0)
        set_add(&own->thread_counts, thread_count);
    for (const plan_step *step = plan->steps;
         step < plan->steps + plan->step_count && trial->has_valid_indices; step++) {
        own->rows = MAX(own->rows, step->row_count);
        own->segment_length =
            MAX(own->segment_length, MAX(step->segment_length, trial->longest_segment));
        own->segments = MAX(own->segments, step->segment_count);
        own->output = MAX(own->output, step->segment_count * step->width);
        set_add(&own->widths, step->width);
    }
}

/* Such as "1-20, 24, 31-33", folded into lines. */
static void print_set(FILE *stream, const char *label, const number_set *set) {
    if (set->count == 0)
        return;
    int column = fprintf(stream, "%*s%-9s", INDENT + 2, "", label);
    const int start = column;
    for (size_t first = 0, last; first < set->count; first = last + 1) {
        for (last = first; last + 1 < set->count && set->items[last + 1] == set->items[last] + 1;)
            last++;
        char run[MESSAGE_SIZE] = "";
        message_append(run, "%" PRId64, set->items[first]);
        if (last > first)
            message_append(run, "%s%" PRId64, last > first + 1 ? "-" : ", ", set->items[last]);
        if (column + (int)strlen(run) >= LINE_LENGTH)
            column = fprintf(stream, "\n%*s", start, "");
        column += fprintf(stream, " %s%s", run, last + 1 < set->count ? "," : "\n");
    }
}

static void print_kernel(FILE *stream, segsum_kernel kernel, flavour shown,
                         const kernel_coverage *own) {
    fprintf(stream, "%*s%s", INDENT, "", kernel_name(kernel));
    if (shown.reduction != SEGSUM_SUM)
        fprintf(stream, " %s", segsum_reduction_name(shown.reduction));
    fprintf(stream, " in %s: ", segsum_dtype_name(shown.dtype));
    if (own->case_count == 0) {
        fputs("claimed, but never tried\n", stream);
        return;
    }
    fprintf(stream, "%zu case%s, %zu with a bad index\n", own->case_count,
            own->case_count == 1 ? "" : "s", own->bad_index_count);
    if (own->widths.count > 0)
        fprintf(stream,
                "%*slargest   %" PRId64 " rows, %" PRId64 " in one segment, %" PRId64
                " segments, %" PRId64 " outputs\n",
                INDENT + 2, "", own->rows, own->segment_length, own->segments, own->output);
    print_set(stream, "widths", &own->widths);
    print_set(stream, "threads", &own->thread_counts);
    if (own->int32_count + own->int64_count > 0)
        fprintf(stream, "%*sindices   int32 in %zu, int64 in %zu\n", INDENT + 2, "",
                own->int32_count, own->int64_count);
}

void coverage_print(FILE *stream, const coverage *tried, const claim_list *claims) {
    for (size_t place = 0; place < FLAVOUR_PLACE_COUNT; place++) {
        const segsum_kernel kernel = kernel_at(place);
        const flavour shown = flavour_at(place);
        if (flavour_is_claimed(claims, kernel, shown))
            print_kernel(stream, kernel, shown, &tried->of[place]);
    }
}

void coverage_free(coverage *tried) {
    for (size_t place = 0; place < COUNT_OF(tried->of); place++) {
        free(tried->of[place].widths.items);
        free(tried->of[place].thread_counts.items);
    }
}
