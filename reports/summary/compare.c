#include "reports/summary/compare.h"

#include <math.h>
#include <stdlib.h>

speed speed_of(const entry *timed) {
    return (speed){timed->row->rate, timed->rate_low, timed->rate_high};
}

static speed speed_with_transfers(const entry *timed) {
    const result_row *row = timed->row;
    const double transfers = fmax(row->upload_seconds, 0) + fmax(row->download_seconds, 0);
    const double bytes = row->bytes > 0 ? row->bytes : row->rate * row->seconds;
    const double per_byte = transfers > 0 ? transfers / bytes : 0;
    const speed alone = speed_of(timed);
    return (speed){1 / (1 / alone.rate + per_byte), 1 / (1 / alone.low + per_byte),
                   1 / (1 / alone.high + per_byte)};
}

rank rank_against(speed own, speed baseline) {
    return own.low > baseline.high ? FASTER : own.high < baseline.low ? SLOWER : TIE;
}

const subject *choose_baseline(const timings *times, const char *machine) {
    const subject *best = NULL;
    size_t best_count = 0;
    double best_log_sum = 0;
    for (size_t i = 0; i < times->subject_count; i++) {
        const subject *by = times->subjects[i];
        if (!same_text(by->sample->file->machine,
                       machine ? machine : times->subjects[0]->sample->file->machine))
            continue;
        size_t count = 0;
        double log_sum = 0;
        for (size_t w = 0; w < times->workload_count; w++) {
            const workload *load = &times->workloads[w];
            const entry *largest = workload_largest(load, by);
            if (!largest)
                continue;
            const entry *compared = workload_find(load, by, compared_size(load, NULL));
            log_sum += log((compared ? compared : largest)->row->rate);
            count++;
        }
        if (count > best_count || (count == best_count && log_sum > best_log_sum))
            best = by, best_count = count, best_log_sum = log_sum;
    }
    return best;
}

double compared_size(const workload *load, const subject *baseline) {
    const bool keeps_to_baseline = workload_largest(load, baseline) != NULL;
    double best = 0;
    size_t best_count = 0;
    for (size_t i = 0; i < load->count; i++) {
        if (keeps_to_baseline && load->entries[i].by != baseline)
            continue;
        const double size = load->entries[i].row->size;
        size_t count = 0;
        for (size_t other = 0; other < load->count; other++)
            count += load->entries[other].row->size == size;
        if (count > best_count || (count == best_count && size > best))
            best = size, best_count = count;
    }
    return best;
}

static void add_logs(speed *sum, speed term) {
    sum->rate += log(term.rate);
    sum->low += log(term.low);
    sum->high += log(term.high);
}

static void finish_mean(speed *sum, size_t count) {
    const double terms = count ? (double)count : NAN;
    *sum = (speed){exp(sum->rate / terms), exp(sum->low / terms), exp(sum->high / terms)};
}

static standing stand_against(const timings *times, const subject *by, const subject *baseline) {
    standing result = {by};
    for (size_t i = 0; i < times->workload_count; i++) {
        const workload *load = &times->workloads[i];
        const double size = compared_size(load, baseline);
        const entry *own = workload_find(load, by, size),
                    *theirs = workload_find(load, baseline, size);
        if (!own || !theirs)
            continue;
        result.shared++;
        result.ranks[rank_against(speed_of(own), speed_of(theirs))]++;
        add_logs(&result.own, speed_of(own));
        add_logs(&result.baseline, speed_of(theirs));
        add_logs(&result.own_with_transfers, speed_with_transfers(own));
        add_logs(&result.baseline_with_transfers, speed_with_transfers(theirs));
    }
    finish_mean(&result.own, result.shared);
    finish_mean(&result.baseline, result.shared);
    finish_mean(&result.own_with_transfers, result.shared);
    finish_mean(&result.baseline_with_transfers, result.shared);
    return result;
}

static int compare_standings(const void *first, const void *second) {
    const standing *a = first, *b = second;
    const double a_speed_up = fmax(a->own.rate / a->baseline.rate, 0),
                 b_speed_up = fmax(b->own.rate / b->baseline.rate, 0);
    if (a_speed_up != b_speed_up)
        return a_speed_up > b_speed_up ? -1 : 1;
    return a->by->index < b->by->index ? -1 : 1;
}

comparison compare_timings(const timings *times, const subject *baseline, pool *memory) {
    standing *standings = pool_array(memory, times->subject_count, sizeof *standings);
    for (size_t i = 0; i < times->subject_count; i++)
        standings[i] = stand_against(times, times->subjects[i], baseline);
    qsort(standings, times->subject_count, sizeof *standings, compare_standings);
    return (comparison){baseline, stand_against(times, baseline, baseline).shared, standings};
}
