#include "conformance/suite.h"

#include "base/list.h"
#include "base/text.h"
#include "conformance/search/random_case.h"
#include "core/names.h"
#include "core/plan.h"
#include "core/request.h"
#include "harness/reference/judge.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Workloads scale; they are checked at a size that has many tiles and takes no time. */
enum { WORKLOAD_SIZE = 1 << 16 };

/* A random case that rounding its width would take past this gives way to another. */
enum { MOST_ROUNDED_ELEMENTS = 1 << 22 };

/* A check does not build a larger built-in case before its turn. */
enum { MOST_VETTED_VALUES = 1 << 16 };

/* A case of more values than the first takes long enough to keep a verdict waiting. The largest
 * sweeps have more than the second, and only --large has more than the third. */
enum { LONG_CASE = 1 << 20, LONGEST_SWEEPS = 1 << 21, HUGE_CASE = 1 << 26 };

/* One thread; a count that divides few sizes; more than a small machine has cores; more than a
 * mask has bits; and fewer than were asked for. */
const thread_team thread_teams[] = {{"on-1", 1},   {"on-3", 3},         {"on-8", 8},
                                    {"on-67", 67}, {"on-3-of-8", 8, 3}, {0}};

static bool is_in_shard(case_suite *suite) {
    return shard_has(suite->selection->part, suite->match_count++);
}

static segsum_status build_entry(const case_suite *suite, const case_entry *entry,
                                 sum_problem *built, char *message) {
    return case_build(entry, MAX(entry->least_size, WORKLOAD_SIZE), suite->selection->max_bytes,
                      built, message);
}

/* Enough of a built-in case to plan it, if it is long. Then its typed answer is not held against
 * the reference either, as it is under --cases. */
static bool outline_if_long(const case_suite *suite, const case_entry *entry,
                            sum_problem *outline) {
    if (case_outline(entry, 0, suite->selection->max_bytes, outline, (char[MESSAGE_SIZE]){0}) !=
        SEGSUM_OK)
        return false;
    const segsum_tensor *values = &outline->inputs[INPUT_VALUES].view;
    if (values->rank <= SEGSUM_MAX_RANK && tensor_count(values) > MOST_VETTED_VALUES &&
        !outline->inputs[INPUT_GATHER].view.dtype)
        return true;
    problem_free(outline);
    return false;
}

static bool expected_error_holds(const expectation *expected, const segsum_error *actual,
                                 char *message) {
    const char *name = segsum_status_name(expected->error);
    if (actual->status == SEGSUM_OK)
        return FAIL(message, "expect.error is %s, but the inputs are valid", name);
    if (actual->status != expected->error)
        return FAIL(message, "expect.error is %s, but the contract gives %s: %s", name,
                    segsum_status_name(actual->status), actual->message);
    if (expected->position >= 0 && expected->position != actual->position)
        return FAIL(message,
                    "expect.position is %" PRId64 ", but the contract gives %" PRId64 ": %s",
                    expected->position, actual->position, actual->message);
    return true;
}

static bool expected_output_holds(const segsum_tensor *typed, const segsum_request *request,
                                  const call_plan *plan, const segsum_error *actual,
                                  char *message) {
    if (actual->status != SEGSUM_OK)
        return FAIL(message, "expect.output is given, but the contract gives the error %s: %s",
                    segsum_status_name(actual->status), actual->message);
    const segsum_tensor *shape = &plan->output;
    if (typed->rank != shape->rank ||
        memcmp(typed->shape, shape->shape, (size_t)shape->rank * sizeof *shape->shape) != 0)
        return FAIL(message, "expect.output has shape %s, but the contract gives %s",
                    format_shape(typed->shape, MIN(typed->rank, SEGSUM_MAX_RANK)).text,
                    format_shape(shape->shape, shape->rank).text);
    mismatch found;
    if (plan->step_count == 0 || judge_typed_output(request, typed, &found))
        return true;
    explain_mismatch(request, typed, &found, -1, message);
    return fail_in(message, "expect.output disagrees with the reference");
}

static size_t request_bytes(const segsum_request *request, const call_plan *plan) {
    size_t bytes = tensor_bytes(&plan->output);
    for (input_role role = 0; role < INPUT_COUNT; role++)
        bytes +=
            request_input(request, role)->dtype ? tensor_bytes(request_input(request, role)) : 0;
    return bytes;
}

/* `actual` comes with whatever building the inputs found. */
static bool vet(suite_case *added, const sum_problem *problem, const expectation *expected,
                segsum_error *actual, char *message) {
    const segsum_request request = problem_request(problem);
    call_plan plan = {0};
    if (actual->status == SEGSUM_OK && plan_make(&request, &plan, actual) == SEGSUM_OK) {
        added->reaches_kernel = plan.step_count > 0;
        added->size = tensor_count(&request.values);
        added->bytes = request_bytes(&request, &plan);
        added->plan = memcpy(must(malloc(sizeof plan)), &plan, sizeof plan);
        if (request_scan_indices(&request, actual) == SEGSUM_OK &&
            !has_contract_shape(&request, &plan.output))
            return FAIL(message, "segsum itself is wrong: its plan and its reference disagree "
                                 "on the shape of the output");
    }
    /* Nobody can mend a built-in case, so one that does not fit is no reason to stop. */
    if (actual->status == SEGSUM_TOO_LARGE && expected->error != SEGSUM_TOO_LARGE &&
        !added->is_users_own) {
        added->reaches_kernel = true;
        return true;
    }
    if (expected->error)
        return expected_error_holds(expected, actual, message);
    if (actual->status == SEGSUM_TOO_LARGE)
        return FAIL(message, "too_large: %s (see --max-memory)", actual->message);
    if (expected->output.view.dtype)
        return expected_output_holds(&expected->output.view, &request, &plan, actual, message);
    if (!added->reaches_kernel) {
        added->core_verdict = VERDICT_SKIP;
        added->core_message = format_text("it reaches no kernel and has no `expect`: %s",
                                          actual->status ? actual->message : "the output is empty");
    }
    return true;
}

static bool add_entry(case_suite *suite, const case_entry *entry, bool is_users_own,
                      char *message) {
    sum_problem problem = {0};
    segsum_error actual = {.position = -1};
    const bool is_outline = !is_users_own && outline_if_long(suite, entry, &problem);
    actual.status = is_outline ? SEGSUM_OK : build_entry(suite, entry, &problem, actual.message);
    if (actual.status != SEGSUM_OK && actual.status != SEGSUM_TOO_LARGE)
        return FAIL(message, "%s", actual.message);

    suite_case *added = &LIST_APPEND(suite->cases, suite->count);
    *added = (suite_case){.entry = entry,
                          .tags = entry->tags,
                          .kernel = operator_of(entry->op)->kernel,
                          .reduction = entry->reduction,
                          .dtype = entry->dtype,
                          .name = entry->name,
                          .is_users_own = is_users_own};
    expectation expected = {0};
    bool holds =
        is_outline || case_expectation(entry, is_users_own ? suite->selection->max_bytes : SIZE_MAX,
                                       &expected, message);
    if (holds && actual.status == SEGSUM_TOO_LARGE && !expected.error && is_users_own)
        holds = FAIL(message, "%s (too_large)", actual.message);
    else if (holds && !vet(added, &problem, &expected, &actual, message))
        holds = fail_in(message, "%s: case '%s' (%s)", entry->path, entry->name,
                        segsum_dtype_name(entry->dtype));
    shared_tensor_free(&expected.output);
    problem_free(&problem);
    return holds;
}

bool suite_add_files(case_suite *suite, const case_set *files, char *message) {
    for (size_t i = 0; i < files->count; i++) {
        const case_entry *entry = &files->entries[i];
        if (selection_matches(suite->selection, entry->name, entry->dtype) && is_in_shard(suite) &&
            !add_entry(suite, entry, i < suite->own_entry_count, message))
            return false;
    }
    return true;
}

case_name suite_name(const case_suite *suite, const suite_case *made, segsum_reduction reduction) {
    if (made->sweep)
        return sweep_name(made->sweep, reduction, made->team ? made->team->name : NULL);
    case_name name;
    snprintf(name.text, sizeof name.text, "random/%s%s%" PRIu64 "/%" PRId64,
             made->choices ? segsum_reduction_name(reduction) : "", made->choices ? "/" : "",
             suite->seed, made->random_index);
    return name;
}

flavour_set suite_select(const case_suite *suite, const suite_case *made) {
    const segsum_dtype dtypes = suite->selection->dtypes ? suite->selection->dtypes : ALL_DTYPES;
    flavour_set selected = 0;
    for (segsum_reduction reduction = 1; reduction & ALL_REDUCTIONS; reduction <<= 1) {
        const flavour_set some = made->choices & FLAVOURS(reduction, dtypes);
        if (some &&
            selection_matches(suite->selection, suite_name(suite, made, reduction).text, dtypes))
            selected |= some;
    }
    return selected;
}

static void add_with_choices(case_suite *suite, suite_case made) {
    made.reaches_kernel = true;
    if (suite_select(suite, &made) && is_in_shard(suite))
        LIST_APPEND(suite->cases, suite->count) = made;
}

static void add_sweep(case_suite *suite, const sweep_case *sweep, const thread_team *team) {
    for (const flavour_set *run = sweep->runs; *run; run++)
        add_with_choices(suite, (suite_case){.sweep = sweep,
                                             .team = team,
                                             .tags = sweep->tags,
                                             .kernel = sweep->sizes.kernel,
                                             .choices = *run & sweep->flavours});
}

static sweep_case small_case(segsum_kernel kernel) {
    static const char *const tags[] = {"small", NULL};
    sweep_case made = {.tags = tags, .sizes = sweep_sizes(kernel, 20, 3, 5), .fit = FIT_IF_NEEDED};
    made.kernel_name_end =
        snprintf(made.name.text, sizeof made.name, "small/%s", kernel_name(kernel));
    return made;
}

void suite_add_small_cases(case_suite *suite) {
    for (size_t place = 0; place < FLAVOUR_PLACE_COUNT; place++) {
        const segsum_kernel kernel = kernel_at(place);
        const flavour only = flavour_at(place);
        sweep_case *small = &suite->small_cases[__builtin_ctz(kernel)];
        *small = small_case(kernel);
        const suite_case made = {.sweep = small,
                                 .tags = small->tags,
                                 .kernel = kernel,
                                 .choices = FLAVOURS(only.reduction, only.dtype) &
                                            flavours_of_kernel(kernel)};
        suite->has_small_case[place] = suite_select(suite, &made);
        add_with_choices(suite, made);
    }
}

size_t suite_case_bytes(const suite_case *sized) {
    if (sized->sweep)
        return sweep_bytes(sized->sweep, sized->dtype ? sized->dtype : SEGSUM_FLOAT64);
    if (!sized->built)
        return sized->bytes;
    const segsum_request request = problem_request(sized->built);
    call_plan plan;
    return plan_make(&request, &plan, &(segsum_error){0}) == SEGSUM_OK
               ? request_bytes(&request, &plan)
               : 0;
}

/* A shard may happen to hold only cases that a right plugin cannot run. So the one with the small
 * case answers for all; without that case, each answers for what is claimed in it. */
bool suite_answers_for(const case_suite *suite, const suite_case *chosen, bool is_unclaimed) {
    if (suite->selection->part.count <= 1)
        return true;
    const flavour own = {chosen->reduction, chosen->dtype};
    return suite->has_small_case[flavour_place(chosen->kernel, own)]
               ? chosen->tags == suite->small_cases->tags
               : !is_unclaimed;
}

void suite_add_sweeps(case_suite *suite, bool large, bool on_teams) {
    size_t count;
    suite->sweeps = sweeps_list(large, &count);
    for (size_t i = 0; i < count; i++)
        add_sweep(suite, &suite->sweeps[i], NULL);
    for (const thread_team *team = thread_teams; on_teams && team->count; team++)
        for (size_t i = 0; i < count; i++)
            if (suite->sweeps[i].varies_threads)
                add_sweep(suite, &suite->sweeps[i], team);
}

/* A long case from a file comes before the longest sweeps, so that other jobs can run those
 * meanwhile. */
static int turn_of(const suite_case *own) {
    if (!own->sweep)
        return own->size > HUGE_CASE ? 3 : own->size > LONG_CASE;
    const plan_step used = sweep_sizes_in_use(own->sweep);
    return MAX(used.row_count, used.segment_count) * used.width > LONGEST_SWEEPS ? 2 : 0;
}

void suite_put_long_cases_last(case_suite *suite) {
    suite_case *sorted = NULL;
    size_t count = 0;
    for (int turn = 0; count < suite->count; turn++)
        for (size_t i = 0; i < suite->count; i++)
            if (turn_of(&suite->cases[i]) == turn)
                LIST_APPEND(sorted, count) = suite->cases[i];
    free(suite->cases);
    suite->cases = sorted;
}

void suite_add_random(case_suite *suite, int64_t count) {
    static const char *const tags[] = {"random", NULL};
    suite->random_count = count;
    for (int64_t index = 0; index < count; index++) {
        const suite_case sum = {.random_index = index, .tags = tags, .reaches_kernel = true};
        if (selection_matches(suite->selection, suite_name(suite, &sum, SEGSUM_SUM).text,
                              random_sum_dtype(suite->seed, index)) &&
            is_in_shard(suite))
            LIST_APPEND(suite->cases, suite->count) = sum;
    }
    for (int64_t index = 0; index < count; index++)
        add_with_choices(
            suite, (suite_case){.random_index = index, .tags = tags, .choices = ALL_FLAVOURS});
}

void suite_free(case_suite *suite) {
    for (size_t i = 0; i < suite->count; i++) {
        free(suite->cases[i].plan);
        free(suite->cases[i].core_message);
    }
    free(suite->cases);
    free(suite->sweeps);
}

static void round_width(const claim_list *claims, sum_problem *built) {
    const segsum_request request = problem_request(built);
    call_plan plan;
    if (plan_make(&request, &plan, &(segsum_error){0}) != SEGSUM_OK)
        return;
    const plan_step *step = plan.steps;
    const int64_t width = claims_round_width(claims, request.values.dtype, step);
    if (width != step->width &&
        MAX(step->row_count, step->segment_count) * width <= MOST_ROUNDED_ELEMENTS)
        random_case_set_width(built, step, width);
}

static bool build_anew(const case_suite *suite, const suite_case *chosen, sum_problem *built,
                       char *message) {
    if (chosen->entry)
        return build_entry(suite, chosen->entry, built, message) == SEGSUM_OK;
    if (chosen->sweep)
        sweep_build(chosen->sweep, chosen->dtype, built);
    else if (chosen->choices)
        random_reduction_build(suite->seed, chosen->random_index, chosen->reduction, chosen->dtype,
                               built);
    else
        random_sum_build(suite->seed, chosen->random_index, built);
    if (chosen->claims)
        round_width(chosen->claims, built);
    return true;
}

bool suite_build(const case_suite *suite, suite_case *chosen, sum_problem *built, char *message) {
    if (chosen->built) {
        *built = *chosen->built;
        *chosen->built = (sum_problem){0};
        chosen->built = NULL;
    } else if (!build_anew(suite, chosen, built, message)) {
        return false;
    }
    chosen->size = tensor_count(&built->inputs[INPUT_VALUES].view);
    return true;
}
