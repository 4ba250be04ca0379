#include "conformance/trial.h"

#include "base/clock.h"
#include "base/judged.h"
#include "base/pages.h"
#include "conformance/cause.h"
#include "conformance/changes.h"
#include "conformance/neighbours.h"
#include "conformance/patterns.h"
#include "core/request.h"
#include "harness/reference/exact_values.h"
#include "harness/reference/judge.h"
#include "harness/reference/plain_sums.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

/* In elements of values and output. Small cases are cheap to repeat. Long ones are there for their
 * length, and get only the calls that need it. Huge ones are not copied between guard pages. */
enum { SMALL_ELEMENTS = 1 << 12, LONG_ELEMENTS = 1 << 20, HUGE_BYTES = 256 << 20 };
enum { SMALL_REPEATS = 36 };
static const double small_repeat_seconds = 0.005;

/* The workspace has a byte of its own, so that a copy of it is not taken for an unwritten output.
 */
static const call_filling first_poison = {FIRST_POISON, FIRST_POISON + 1},
                          second_poison = {SECOND_POISON, SECOND_POISON},
                          zeroed_workspace = {FIRST_POISON, 0},
                          kept_workspace = {FIRST_POISON, LEAVE_AS_IT_IS};
/* A sweep may make no call but that with new values, and the first poison vanishes if it is added
 * to a float64. */
static const call_filling other_output_poison = {SECOND_POISON, LEAVE_AS_IT_IS};

typedef struct {
    implementation *impl;
    sum_problem *problem;
    trial_rules rules;
    trial_result *result;
    segsum_request request;
    const plan_step *step; /* the first, and the only one if there are indices */
    segsum_claim terms;
    bool is_small, is_long, has_exact_values;
    random_stream random;
    shared_tensor output;
    void *right_output;  /* the last that was judged right */
    bool inputs_are_new; /* since then */
    load_request loaded;
    worker_reply reply;
} trial;

/* Each step returns whether the trial goes on. */
static bool note(trial *t, verdict outcome) {
    t->result->outcome = outcome;
    return outcome == VERDICT_PASS;
}

static bool load_aligning(trial *t, placement where, uint32_t aligned_roles) {
    if (step_index_count(t->step) > 0)
        t->result->index_dtypes |=
            t->terms.flags & SEGSUM_INT32_INDICES ? SEGSUM_INT32 : SEGSUM_INT64;
    t->loaded = (load_request){t->problem,   &t->result->plan,       &t->output,
                               where,        t->rules.max_workspace, t->rules.jostles,
                               aligned_roles};
    return note(t, implementation_load(t->impl, &t->loaded, &t->reply));
}

static bool load(trial *t, placement where) {
    return load_aligning(t, where, 0);
}

static bool wants(const trial *t, uint32_t call) {
    return t->rules.calls & call;
}

static bool output_is_as_before(const trial *t) {
    return !t->inputs_are_new && memcmp(t->right_output, t->output.view.data, t->output.bytes) == 0;
}

static bool keeps_determinism_claim(trial *t) {
    if (!(t->terms.flags & SEGSUM_DETERMINISTIC) || t->inputs_are_new)
        return true;
    segsum_tensor before = t->output.view;
    before.data = t->right_output;
    size_t byte = 0;
    while (((char *)before.data)[byte] == ((char *)t->output.view.data)[byte])
        byte++;
    const int64_t i = (int64_t)(byte / dtype_size(before.dtype));
    return note(t, VERDICT_FAIL) ||
           FAIL(t->reply.message,
                "claims to be deterministic, but the same call gave %s and then %s for element "
                "%" PRId64 " of the output",
                format_element(&before, i).text, format_element(&t->output.view, i).text, i);
}

static bool judge_call(trial *t, call_filling filling) {
    mismatch found;
    if (output_is_plainly_right(&t->request, &t->output.view, &t->terms, t->has_exact_values) ||
        judge_output(&t->request, &t->output.view, &t->terms, &found))
        return true;
    explain_mismatch(&t->request, &t->output.view, &found, filling.output, t->reply.message);
    if (!t->is_long)
        append_cause(
            &(wrong_call){t->impl, &t->request, &t->output.view, &t->terms, filling, &found},
            t->reply.message);
    return note(t, VERDICT_FAIL);
}

typedef enum { ANY_RIGHT_ANSWER, THE_SAME_BITS } demand;

/* `occasion`, if not NULL, is what sets this call apart from the first. */
static bool call(trial *t, call_filling filling, demand wanted, const char *occasion) {
    const double start = clock_seconds();
    const bool has_output = note(t, implementation_run(t->impl, filling, &t->reply));
    t->result->judged |= has_output ? t->reply.judged : t->reply.judged & ~JUDGED_FORWARD;
    if (has_output) {
        t->result->call_seconds = fmin(t->result->call_seconds, clock_seconds() - start);
        t->result->touched_bytes = t->reply.touched_bytes;
        t->result->budget_share = fmax(t->result->budget_share, t->reply.simulation.budget_share);
        if (output_is_as_before(t))
            return true;
        if (judge_call(t, filling)) {
            if (wanted == THE_SAME_BITS && !keeps_determinism_claim(t))
                return false;
            memcpy(t->right_output, t->output.view.data, t->output.bytes);
            t->inputs_are_new = false;
            return true;
        }
    }
    return occasion && fail_in(t->reply.message, "%s", occasion);
}

/* New inputs meet the workspace as the last call left it: poison would erase a stale flag. */
static bool call_changed(trial *t, input_change *change, const char *occasion) {
    if (!change(&t->request, t->step, &t->random))
        return true;
    t->inputs_are_new = true;
    return call(t, kept_workspace, ANY_RIGHT_ANSWER, occasion);
}

static bool call_and_expect_refusal(trial *t) {
    t->result->was_sent_bad_index = true;
    const bool answered = note(t, implementation_run(t->impl, first_poison, &t->reply));
    if (t->reply.status == SEGSUM_INVALID_INDEX && !t->reply.traps)
        return note(t, VERDICT_PASS);
    if (answered) {
        note(t, VERDICT_FAIL);
        snprintf(t->reply.message, sizeof t->reply.message,
                 "accepted invalid indices, though it claims to validate them");
    }
    segsum_error fault;
    request_scan_indices(&t->request, &fault);
    message_append(t->reply.message, " (%s: %s)", segsum_status_name(fault.status), fault.message);
    return false;
}

static bool call_after_refusal(trial *t) {
    return call(t, kept_workspace, ANY_RIGHT_ANSWER,
                "with valid indices, after a call with invalid ones");
}

static bool takes_bad_index(const trial *t, uint32_t call) {
    return wants(t, call) && (t->terms.flags & SEGSUM_VALIDATES_INDICES) &&
           step_index_count(t->step) > 0;
}

/* Puts the indices back afterwards. */
static bool call_with_flaw(trial *t, int64_t position, index_flaw flaw) {
    const shared_tensor *indices =
        &t->problem->inputs[flaw == FLAW_GATHER ? INPUT_GATHER : INPUT_INDICES];
    void *valid = memcpy(must(malloc(indices->bytes)), indices->view.data, indices->bytes);
    const bool passed = !spoil_index_at(&t->request, t->step, position, flaw) ||
                        call_and_expect_refusal(t) ||
                        fail_in(t->reply.message, "with one index made bad in the same buffers");
    memcpy(indices->view.data, valid, indices->bytes);
    free(valid);
    return passed;
}

static bool try_one_bad_index(trial *t) {
    if (!takes_bad_index(t, CALL_WITH_BAD_INDEX))
        return true;
    const int64_t position = random_below(&t->random, step_index_count(t->step));
    const index_flaw flaw = FLAW_DECREASE + (index_flaw)random_below(&t->random, FLAW_GAP);
    const int64_t gather_count = t->step->gather_count;
    return call_with_flaw(t, position, flaw) &&
           (gather_count == 0 ||
            call_with_flaw(t, random_below(&t->random, gather_count), FLAW_GATHER)) &&
           call_after_refusal(t);
}

/* Where one share of the indices ends and the next begins, nobody may compare the two. Some kernels
 * count their shares from index 1. */
static bool try_seam(trial *t, int64_t share) {
    for (int64_t position = share; position <= share + 1 && position < step_index_count(t->step);
         position++)
        if (!call_with_flaw(t, position, FLAW_DECREASE) ||
            (t->step->kernel == SEGSUM_SORTED_NO_GAPS && !call_with_flaw(t, position, FLAW_GAP)))
            return false;
    return true;
}

static bool try_seams(trial *t) {
    if (!takes_bad_index(t, CALL_WITH_BAD_INDEX_AT_SEAMS))
        return true;
    /* Of each thread's share, and of tiles of every power of two up to 2^15. */
    const int64_t count = step_index_count(t->step), threads = t->impl->facts.thread_count;
    return try_seam(t, count / (threads > 1 ? threads : 2)) && try_seam(t, 1 << 15) &&
           call_after_refusal(t);
}

/* A kernel may test one buffer's address, and then trust another's. A long case has time only for
 * the two large buffers. */
static bool try_each_unaligned(trial *t) {
    static const char *const occasions[SHARED_TENSORS] = {
        "with only its values unaligned", "with only its indices unaligned",
        "with only its gather indices unaligned", "with only its weights unaligned",
        "with only its output unaligned"};
    for (int role = 0; role < SHARED_TENSORS && t->rules.unaligns_each; role++)
        if ((role == INPUT_COUNT ||
             (t->problem->inputs[role].bytes > 0 && (role == INPUT_VALUES || !t->is_long))) &&
            !(load_aligning(t, PLACE_UNALIGNED, ~(1U << role)) &&
              call(t, second_poison, ANY_RIGHT_ANSWER, occasions[role])))
            return false;
    return true;
}

static bool try_placements(trial *t) {
    if (!try_each_unaligned(t))
        return false;
    if (wants(t, CALL_AT_FRONT) &&
        !(load(t, PLACE_AT_FRONT) &&
          call(t, zeroed_workspace, ANY_RIGHT_ANSWER, "with nothing in front of its buffers")))
        return false;
    /* On a device, the first call's buffers were no better aligned. */
    return !wants(t, CALL_UNALIGNED) || t->impl->facts.has_own_memory ||
           (load(t, PLACE_UNALIGNED) &&
            call(t, first_poison, ANY_RIGHT_ANSWER,
                 t->terms.alignment ? "with buffers aligned only as its claim asks"
                                    : "with buffers aligned only to their element"));
}

static int count_repeats(const trial *t) {
    return (int)fmin(t->rules.repeat_count, t->rules.repeat_seconds / t->result->call_seconds);
}

static bool repeat_the_call(trial *t) {
    const int count = count_repeats(t);
    for (int i = 1; i <= count; i++)
        if (!call(t, kept_workspace, THE_SAME_BITS, NULL))
            return fail_in(t->reply.message, "in repeat %d of %d of the same call", i, count);
    return true;
}

static bool try_single_changes(trial *t) {
    if (!wants(t, CALL_WITH_SINGLE_CHANGES))
        return true;
    const int round_count = 1 + (t->is_small ? count_repeats(t) / 8 : 0);
    for (int round = 0; round < round_count; round++)
        if (!call_changed(t, change_one_value, "with one value changed in the same buffers") ||
            !call_changed(t, change_one_index, "with one index changed in the same buffers") ||
            !call_changed(t, change_one_gather_index,
                          "with one gather index changed in the same buffers") ||
            !call_changed(t, change_one_weight, "with one weight changed in the same buffers") ||
            !call_changed(t, swap_two_values, "with two values swapped in the same buffers") ||
            (round > 0 && !try_one_bad_index(t)))
            return false;
    return true;
}

static void use_exact_values(trial *t) {
    write_exact_values(&t->request, &t->output.view, t->terms.flags, 1 + t->has_exact_values);
    t->inputs_are_new = t->has_exact_values = true;
}

static bool wants_close_values(const trial *t) {
    return wants(t, CALL_WITH_NEW_VALUES) && is_extreme(t->request.reduction) && !t->is_long;
}

static bool try_close_values(trial *t) {
    if (!wants_close_values(t))
        return true;
    write_close_values(&t->request, &t->output.view);
    t->inputs_are_new = true;
    return call(t, other_output_poison, ANY_RIGHT_ANSWER,
                "with new values (close to each other) in the same buffers");
}

static bool try_new_values(trial *t) {
    /* Close values show a lost row as well, but the calls that change an input need small ones. */
    if (!wants(t, CALL_WITH_NEW_VALUES) ||
        (wants_close_values(t) && !wants(t, CALL_WITH_NEW_INDICES | CALL_WITH_SINGLE_CHANGES)))
        return true;
    use_exact_values(t);
    return call(t, other_output_poison, ANY_RIGHT_ANSWER,
                "with new values (small integers) in the same buffers");
}

static bool try_new_indices(trial *t) {
    return !wants(t, CALL_WITH_NEW_INDICES) ||
           (call_changed(t, mirror_indices, "with new indices (mirrored) in the same buffers") &&
            ((t->terms.flags & SEGSUM_NEEDS_NON_NEGATIVE_IDS) ||
             call_changed(t, drop_some_rows, "with some ids made negative in the same buffers")));
}

static bool call_on_pattern(void *context, const char *occasion) {
    trial *t = context;
    t->inputs_are_new = true;
    return call(t, kept_workspace, ANY_RIGHT_ANSWER, occasion);
}

static bool try_patterns(trial *t) {
    if (!wants(t, CALL_WITH_PATTERNS))
        return true;
    use_exact_values(t);
    return visit_patterns(&t->request, t->step, t->terms.flags, t->is_small, call_on_pattern, t);
}

/* It loads another call, so it comes last. */
static bool try_other_neighbours(trial *t) {
    return !(t->terms.flags & SEGSUM_BATCH_INVARIANT) || t->loaded.where == PLACE_HOLLOW ||
           note(t, try_moving_a_segment(t->impl, &t->loaded, &t->reply));
}

/* Changes come after the repeats, to meet whatever a kernel does once it has warmed up. */
static bool try_valid_indices(trial *t) {
    if (t->rules.starts_exact)
        use_exact_values(t);
    return call(t, first_poison, ANY_RIGHT_ANSWER, NULL) &&
           (!wants(t, CALL_WITH_OTHER_POISON) ||
            call(t, second_poison, THE_SAME_BITS,
                 "in a second call, with other bytes left in output and workspace")) &&
           try_placements(t) && repeat_the_call(t) && try_new_values(t) && try_new_indices(t) &&
           try_single_changes(t) && try_one_bad_index(t) && try_seams(t) && try_close_values(t) &&
           try_patterns(t) && try_other_neighbours(t);
}

static bool try_invalid_indices(trial *t) {
    if (!call_and_expect_refusal(t) ||
        (wants(t, CALL_AT_FRONT) && !(load(t, PLACE_AT_FRONT) && call_and_expect_refusal(t))))
        return false;
    for (int i = 0; i < t->rules.repeat_count; i++)
        if (!call_and_expect_refusal(t))
            return false;
    return !repair_indices(&t->request, t->step) || call_after_refusal(t);
}

static placement first_placement(const trial *t) {
    if (t->problem->inputs[INPUT_VALUES].is_hollow)
        return PLACE_HOLLOW;
    return problem_bytes(t->problem) + t->output.bytes > HUGE_BYTES ? PLACE_SHARED : PLACE_AT_END;
}

static void make_calls(trial *t) {
    const bool passed =
        load(t, first_placement(t)) &&
        (t->result->has_valid_indices ? try_valid_indices(t) : try_invalid_indices(t));
    t->result->is_stalled = t->result->outcome == VERDICT_SKIP && t->reply.simulation.is_stalled;
    t->result->ran_out_of_memory = t->reply.status == SEGSUM_OUT_OF_MEMORY;
    if (passed && note(t, implementation_unload(t->impl, &t->reply)))
        return;
    worker_reply ignored;
    implementation_unload(t->impl, &ignored);
    char *message = memcpy(t->result->message, t->reply.message, sizeof t->reply.message);
    const size_t length = strlen(message);
    implementation_append_printed(t->impl, t->reply.message); /* before a load forgets it */
    if (!passed && t->result->has_valid_indices && !t->is_long &&
        (t->result->outcome == VERDICT_FAIL || t->result->outcome == VERDICT_CRASH))
        append_negative_id_cause(t->impl, &t->loaded, &t->terms, message);
    message_append(message, "%s", t->reply.message + length);
}

static void settle_rules(trial *t) {
    const int64_t elements =
        MAX(tensor_count(&t->request.values), t->step->gather_count * t->step->width) +
        tensor_count(&t->output.view);
    t->is_small = elements <= SMALL_ELEMENTS;
    t->is_long = elements > LONG_ELEMENTS;
    t->random = (random_stream){(uint64_t)elements};
    trial_rules *rules = &t->rules;
    if (!rules->calls)
        rules->calls = t->is_long ? CALL_WITH_OTHER_POISON | CALL_WITH_NEW_VALUES : USUAL_CALLS;
    rules->unaligns_each &= first_placement(t) == PLACE_AT_END;
    if (!rules->repeat_count && t->is_small && t->result->has_valid_indices)
        rules->repeat_count = SMALL_REPEATS;
    if (rules->repeat_seconds == 0)
        rules->repeat_seconds = small_repeat_seconds;
}

bool trial_may_send(const segsum_claim *terms, bool has_valid_indices, trial_result *result) {
    result->has_valid_indices = has_valid_indices;
    result->is_unclaimed = !has_valid_indices && !(terms->flags & SEGSUM_VALIDATES_INDICES);
    return !result->is_unclaimed || FAIL(result->message, "it does not claim to validate indices");
}

static bool find_terms(const claim_list *claims, const sum_problem *problem, segsum_claim *terms,
                       trial_result *result) {
    const segsum_request request = problem_request(problem);
    segsum_error error;
    if (plan_make(&request, &result->plan, &error) != SEGSUM_OK)
        return FAIL(result->message, "%s", error.message);
    /* A hollow table has no NaN, and a search for one would fill it. */
    segsum_request searched = request;
    if (problem->inputs[INPUT_VALUES].is_hollow)
        searched.values.shape[0] = 0;
    result->is_unclaimed =
        claims_accept(claims, &searched, &result->plan, terms, result->message) != SEGSUM_OK;
    return !result->is_unclaimed &&
           trial_may_send(terms, request_scan_indices(&request, &error) == SEGSUM_OK, result);
}

bool trial_is_claimed(const claim_list *claims, const sum_problem *problem) {
    segsum_claim terms;
    trial_result result;
    return find_terms(claims, problem, &terms, &result);
}

trial_rules trial_keep_failing_pattern(implementation *impl, sum_problem *problem,
                                       trial_rules rules) {
    if (!(rules.calls & CALL_WITH_PATTERNS))
        return rules;
    trial_result ignored;
    trial_run(impl, problem, rules, &ignored);
    rules.calls = 0;
    rules.starts_exact = false;
    return rules;
}

void trial_run(implementation *impl, sum_problem *problem, trial_rules rules,
               trial_result *result) {
    *result = (trial_result){VERDICT_SKIP, .call_seconds = INFINITY};
    trial t = {impl,
               problem,
               rules,
               result,
               problem_request(problem),
               result->plan.steps,
               .inputs_are_new = true};
    if (!find_terms(&impl->facts.claims, problem, &t.terms, result))
        return;
    const segsum_tensor *output = &result->plan.output;
    shared_tensor_create_unfilled(&t.output, output->dtype, output->rank, output->shape);
    t.right_output = must(malloc(t.output.bytes));
    ask_for_huge_pages(t.right_output, t.output.bytes);
    settle_rules(&t);
    make_calls(&t);
    free(t.right_output);
    shared_tensor_free(&t.output);
}
