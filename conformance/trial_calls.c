#include "conformance/trial_calls.h"

#include "base/clock.h"
#include "base/judged.h"
#include "conformance/cause.h"
#include "core/request.h"
#include "harness/reference/judge.h"
#include "harness/reference/plain_sums.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool load_aligning(trial *t, placement where, uint32_t aligned_roles) {
    if (step_index_count(t->step) > 0)
        t->result->index_dtypes |= claim_index_dtype(&t->terms, t->plan);
    t->loaded = (load_request){t->problem,
                               t->plan,
                               &t->output,
                               where,
                               t->rules.max_workspace,
                               t->rules.interrupts_threads,
                               aligned_roles};
    t->is_displaced = false;
    return note_outcome(t, implementation_load(t->impl, &t->loaded, &t->reply));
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
    return note_outcome(t, VERDICT_FAIL) ||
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
    return note_outcome(t, VERDICT_FAIL);
}

bool call_and_judge(trial *t, call_filling filling, demand wanted, const char *occasion) {
    const double start = clock_seconds();
    const call_filling sent = {filling.output, filling.workspace, wanted == THE_SAME_BITS};
    const bool has_output = note_outcome(t, implementation_run(t->impl, sent, &t->reply));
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

bool call_and_expect_refusal(trial *t) {
    t->result->was_sent_bad_index = true;
    const bool answered = note_outcome(t, implementation_run(t->impl, first_poison, &t->reply));
    if (t->reply.status == SEGSUM_INVALID_INDEX && !t->reply.traps)
        return note_outcome(t, VERDICT_PASS);
    if (answered) {
        note_outcome(t, VERDICT_FAIL);
        snprintf(t->reply.message, sizeof t->reply.message,
                 "accepted invalid indices, though it claims to validate them");
    }
    segsum_error fault;
    request_scan_indices(&t->request, &fault);
    message_append(t->reply.message, " (%s: %s)", segsum_status_name(fault.status), fault.message);
    return false;
}
