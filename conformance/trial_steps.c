#include "conformance/trial_steps.h"

#include "conformance/changes.h"
#include "conformance/neighbours.h"
#include "conformance/patterns.h"
#include "conformance/search/draw.h"
#include "harness/reference/exact_values.h"

#include <math.h>
#include <string.h>

/* A sweep may make no call but that with new values, and the first poison vanishes if it is added
 * to a float64. */
static const call_filling other_output_poison = {SECOND_POISON, LEAVE_AS_IT_IS};

static bool wants(const trial *t, uint32_t call) {
    return t->rules.calls & call;
}

/* New inputs meet the workspace as the last call left it: poison would erase a stale flag. */
static bool call_changed(trial *t, input_change *change, const char *occasion) {
    if (!change(&t->request, t->step, &t->random))
        return true;
    t->inputs_are_new = true;
    return call_and_judge(t, kept_workspace, ANY_RIGHT_ANSWER, occasion);
}

static bool call_after_refusal(trial *t) {
    return call_and_judge(t, kept_workspace, ANY_RIGHT_ANSWER,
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
              call_and_judge(t, second_poison, ANY_RIGHT_ANSWER, occasions[role])))
            return false;
    return true;
}

static bool try_placements(trial *t) {
    if (!try_each_unaligned(t))
        return false;
    if (wants(t, CALL_AT_FRONT) &&
        !(load(t, PLACE_AT_FRONT) && call_and_judge(t, zeroed_workspace, ANY_RIGHT_ANSWER,
                                                    "with nothing in front of its buffers")))
        return false;
    /* On a device, the first call's buffers were no better aligned. */
    return !wants(t, CALL_UNALIGNED) || t->impl->facts.has_own_memory ||
           (load(t, PLACE_UNALIGNED) &&
            call_and_judge(t, first_poison, ANY_RIGHT_ANSWER,
                           t->terms.alignment ? "with buffers aligned only as its claim asks"
                                              : "with buffers aligned only to their element"));
}

static int count_repeats(const trial *t) {
    return (int)fmin(t->rules.repeat_count, t->rules.repeat_seconds / t->result->call_seconds);
}

static bool repeat_the_call(trial *t) {
    const int count = count_repeats(t);
    for (int i = 1; i <= count; i++)
        if (!call_and_judge(t, kept_workspace, THE_SAME_BITS, NULL))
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
    return call_and_judge(t, other_output_poison, ANY_RIGHT_ANSWER,
                          "with new values (close to each other) in the same buffers");
}

static bool try_new_values(trial *t) {
    /* Close values show a lost row as well, but the calls that change an input need small ones. */
    if (!wants(t, CALL_WITH_NEW_VALUES) ||
        (wants_close_values(t) && !wants(t, CALL_WITH_NEW_INDICES | CALL_WITH_SINGLE_CHANGES)))
        return true;
    use_exact_values(t);
    return call_and_judge(t, other_output_poison, ANY_RIGHT_ANSWER,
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
    return call_and_judge(t, kept_workspace, ANY_RIGHT_ANSWER, occasion);
}

static bool try_patterns(trial *t) {
    if (!wants(t, CALL_WITH_PATTERNS))
        return true;
    use_exact_values(t);
    const bool passed =
        visit_patterns(&t->request, t->step, t->terms.flags, t->is_small, call_on_pattern, t);
    t->inputs_are_new = true;
    return passed;
}

/* The sweeps take the two index dtypes in turn, so the other needs only a few calls. */
static bool repeat_briefly(trial *t) {
    if (!t->result->has_valid_indices)
        return call_and_expect_refusal(t);
    t->rules.calls &= CALL_WITH_BAD_INDEX_AT_SEAMS | (t->is_small ? USUAL_CALLS : 0);
    t->rules.unaligns_each = false;
    t->rules.repeat_count = t->rules.interrupts_threads ? t->rules.repeat_count / 4 : 0;
    return call_and_judge(t, first_poison, ANY_RIGHT_ANSWER, NULL) && try_placements(t) &&
           repeat_the_call(t) && try_one_bad_index(t) && try_seams(t);
}

/* For a plugin that takes either: the same inputs, with int32 indices for int64 ones or the other
 * way round. A simulator has time for that only in a small case. It leaves another call loaded. */
static bool try_other_index_dtype(trial *t) {
    const segsum_dtype dtype =
        claim_index_dtype(&t->terms, t->plan) ^ (SEGSUM_INT32 | SEGSUM_INT64);
    call_plan plan = *t->plan;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        if (holds_indices(role) && plan.input_dtypes[role])
            plan.input_dtypes[role] = dtype;
    if (claim_index_dtype(&t->terms, &plan) != dtype || step_index_count(t->step) == 0 ||
        (t->impl->facts.kind == SEGSUM_KIND_SIMULATED && !t->is_small))
        return true;

    sum_problem problem = *t->problem;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        if (holds_indices(role))
            copy_indices(&problem.inputs[role], &t->problem->inputs[role].view, dtype);
    trial other = *t;
    other.problem = &problem;
    other.request = problem_request(&problem);
    other.plan = &plan;
    const bool passed = load(&other, t->first_placement) && repeat_briefly(&other);
    t->inputs_are_new = other.inputs_are_new;
    t->reply = other.reply;
    t->is_displaced = true;
    shared_tensor_free(&problem.inputs[INPUT_INDICES]);
    shared_tensor_free(&problem.inputs[INPUT_GATHER]);
    return passed || fail_in(t->reply.message, "with its indices as %s", segsum_dtype_name(dtype));
}

/* It loads another call, so it comes last. */
static bool try_other_neighbours(trial *t) {
    return !(t->terms.flags & SEGSUM_BATCH_INVARIANT) || t->loaded.where == PLACE_HOLLOW ||
           ((!t->is_displaced || load(t, t->loaded.where)) &&
            note_outcome(t, try_moving_a_segment(t->impl, &t->loaded, &t->reply)));
}

/* Changes come after the repeats, to meet whatever a kernel does once it has warmed up. The other
 * index dtype comes where it takes no buffers from them: before the next placement, or else last.
 */
bool try_valid_indices(trial *t) {
    if (t->rules.starts_exact)
        use_exact_values(t);
    const bool is_placed_again = wants(t, CALL_AT_FRONT);
    return call_and_judge(t, first_poison, ANY_RIGHT_ANSWER, NULL) &&
           (!wants(t, CALL_WITH_OTHER_POISON) ||
            call_and_judge(t, second_poison, THE_SAME_BITS,
                           "in a second call, with other bytes left in output and workspace")) &&
           (!is_placed_again || try_other_index_dtype(t)) && try_placements(t) &&
           repeat_the_call(t) && try_new_values(t) && try_new_indices(t) && try_single_changes(t) &&
           try_one_bad_index(t) && try_seams(t) && try_close_values(t) && try_patterns(t) &&
           (is_placed_again || try_other_index_dtype(t)) && try_other_neighbours(t);
}

bool try_invalid_indices(trial *t) {
    if (!call_and_expect_refusal(t) || !try_other_index_dtype(t) ||
        (t->is_displaced && !(load(t, t->first_placement) && call_and_expect_refusal(t))) ||
        (wants(t, CALL_AT_FRONT) && !(load(t, PLACE_AT_FRONT) && call_and_expect_refusal(t))))
        return false;
    for (int i = 0; i < t->rules.repeat_count; i++)
        if (!call_and_expect_refusal(t))
            return false;
    return !repair_indices(&t->request, t->step) || call_after_refusal(t);
}
