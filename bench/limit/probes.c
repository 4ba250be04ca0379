#include "bench/limit/probes.h"

#include "core/element.h"

#include <sys/param.h>

/* A probe that a kernel beats by this much may have been tuned in a noisy moment. */
static const double doubtful_fraction = 1.1;
enum { MOST_RETUNINGS = 2 };

static bool has_device_probe(const plugin_facts *facts) {
    return facts->has_own_memory && facts->has_probe && !is_held_to_host(facts);
}

static bool has_probe(const timed_impl *own, const round_state *round, probe_kind kind) {
    const plugin_facts *facts = &own->impl->facts;
    if (kind == MEMORY_PROBE)
        return is_held_to_host(facts) || has_device_probe(facts);
    return is_held_to_host(facts) && round->built->plan.steps->kernel == SEGSUM_UNSORTED;
}

static bool is_narrowed(const timed_impl *own, const round_state *round, input_role role) {
    const shared_tensor *input = &round->built->problem.inputs[role];
    return holds_indices(role) && input->view.dtype == SEGSUM_INT64 && input->bytes > 0 &&
           (terms_for(own->impl, round->built).flags & SEGSUM_INT32_INDICES);
}

static const segsum_tensor *input_for(const timed_impl *own, const round_state *round,
                                      input_role role) {
    return is_narrowed(own, round, role) ? &round->narrowed[role]
                                         : &round->built->problem.inputs[role].view;
}

static void narrow_indices(const timed_impl *own, round_state *round) {
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const segsum_tensor *wide = &round->built->problem.inputs[role].view;
        segsum_tensor *narrow = &round->narrowed[role];
        if (narrow->data || !is_narrowed(own, round, role))
            continue;
        *narrow = (segsum_tensor){NULL, SEGSUM_INT32, 1, {wide->shape[0]}};
        narrow->data = must(aligned_alloc(LINE_BYTES, roundup(tensor_bytes(narrow), LINE_BYTES)));
        for (int64_t i = 0; i < wide->shape[0]; i++)
            set_integer(narrow, i, MAX(integer_at(wide, i), -1));
    }
}

void probes_free_buffers(round_state *round) {
    scatter_tables_free(&round->tables);
    for (input_role role = 0; role < INPUT_COUNT; role++)
        free(round->narrowed[role].data);
}

static probe_target target_of(const timed_impl *own, const round_state *round, probe_kind kind) {
    const built_workload *built = round->built;
    probe_target target = {.output = built->output.view.data,
                           .output_bytes = built->output.bytes,
                           .row_bytes = (size_t)built->plan.steps->width *
                                        dtype_size(built->output.view.dtype),
                           .tables = kind == SCATTER_PROBE ? &round->tables : NULL,
                           .cpus = &own->impl->facts.cpus,
                           .cold = round->cold};
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        target.inputs[role] = input_for(own, round, role)->data;
        target.input_bytes[role] = tensor_bytes(input_for(own, round, role));
    }
    if (kind == SCATTER_PROBE || built->plan.steps->kernel == SEGSUM_BAG)
        target.followed =
            input_for(own, round, kind == SCATTER_PROBE ? INPUT_INDICES : INPUT_GATHER);
    return target;
}

void probes_prepare(timed_impl *own, round_state *round, const timed_impl *peer) {
    const plugin_facts *facts = &own->impl->facts;
    for (probe_kind kind = 0; kind < PROBE_COUNT; kind++) {
        tuned_probe *probe = &own->probes[kind];
        if (!timed_impl_is_active(own) || timed_impl_is_modelled(own) ||
            !has_probe(own, round, kind))
            continue;
        narrow_indices(own, round);
        if (kind == SCATTER_PROBE)
            scatter_tables_reserve(&round->tables, facts->thread_count, round->built->output.bytes);
        const bool is_retuned = probe->is_in_doubt && probe->doubt_count <= MOST_RETUNINGS;
        if (probe->call_seconds > 0 && !is_retuned)
            continue;
        const probe_target target = target_of(own, round, kind);
        if (has_device_probe(facts))
            probe->call_seconds = timed_impl_estimate_call(own, round, true);
        else if (peer && !is_retuned)
            *probe = peer->probes[kind];
        else
            probe->call_seconds = host_probe_tune(&target, facts->thread_count, 0, &probe->style);
    }
}

static void time_probe(timed_impl *own, const round_state *round, probe_kind kind) {
    const tuned_probe *probe = &own->probes[kind];
    const int64_t call_count = round->cold || timed_impl_is_modelled(own)
                                   ? 1
                                   : calls_that_fill(round->slice_seconds, probe->call_seconds);
    const probe_target target = target_of(own, round, kind);
    worker_reply reply;
    if (is_held_to_host(&own->impl->facts))
        reply.seconds = host_probe_time(&target, probe->style, call_count);
    else if (!timed_impl_time_device_probe(own, round, call_count, &reply))
        return;
    sample_add(&own->latest.probe_seconds[kind], reply.seconds / (double)call_count);
}

/* The memory probe goes last, so that the kernel finds its own buffers in the caches. */
void probes_time(timed_impl *own, const round_state *round) {
    if (timed_impl_is_active(own) && has_probe(own, round, SCATTER_PROBE))
        time_probe(own, round, SCATTER_PROBE);
    if (timed_impl_is_active(own) && has_probe(own, round, MEMORY_PROBE))
        time_probe(own, round, MEMORY_PROBE);
}

void probes_catch_up(timed_impl *own, round_state *round, double seconds) {
    enum { DEVICE_TRIES = 8 };
    if (!timed_impl_is_active(own) || timed_impl_is_modelled(own) ||
        !has_probe(own, round, MEMORY_PROBE))
        return;
    const plugin_facts *facts = &own->impl->facts;
    tuned_probe *probe = &own->probes[MEMORY_PROBE];
    sample *found = &own->latest.probe_seconds[MEMORY_PROBE];
    if (is_held_to_host(facts)) {
        narrow_indices(own, round);
        const probe_target target = target_of(own, round, MEMORY_PROBE);
        sample_add(found, host_probe_tune(&target, facts->thread_count, seconds, &probe->style));
        return;
    }
    probe->call_seconds = timed_impl_estimate_call(own, round, true);
    for (int i = 0; i < DEVICE_TRIES && timed_impl_is_active(own); i++) {
        time_probe(own, round, MEMORY_PROBE);
        if (sample_quantile(found, 0) <= seconds)
            return;
    }
}

void probes_note_doubts(timed_impl *own) {
    if (!timed_impl_is_active(own) || timed_impl_is_modelled(own))
        return;
    for (probe_kind kind = 0; kind < PROBE_COUNT; kind++) {
        tuned_probe *probe = &own->probes[kind];
        sample *seconds = &own->latest.probe_seconds[kind];
        probe->is_in_doubt =
            seconds->count > 0 &&
            sample_median(seconds) > doubtful_fraction * timed_impl_typical_seconds(own);
        probe->doubt_count += probe->is_in_doubt;
    }
}
