#include "parts.h"

#include "tasks.h"

typedef struct {
    const segsum_call *call;
    const boundaries *source;
    int64_t part_steps;
    part_record *parts;
} search;

static bool find_cut(const void *context, int64_t index) {
    const search *job = context;
    const int64_t step = smaller((index + 1) * job->part_steps,
                                 segsum_term_count(job->call) + job->call->segment_count);
    job->parts[index + 1].start = job->source->cut(job->call, step);
    return true;
}

bool find_parts(const segsum_call *call, const boundaries *source,
                const segment_partition *partition, part_record *parts, int thread_count) {
    const int64_t count = partition->part_count;
    const search job = {call, source, partition->part_steps, parts};
    parts[0].start = (segsum_cut){0, 0};
    parts[count].start = (segsum_cut){call->segment_count, segsum_term_count(call)};
    run_tasks(find_cut, &job, count - 1, count < THREADED_CUTS ? 1 : thread_count);
    for (int64_t i = 0; i < count; i++) {
        const segsum_cut start = parts[i].start, end = parts[i + 1].start;
        if (end.segment < start.segment || end.row < start.row)
            return false;
    }
    return true;
}
