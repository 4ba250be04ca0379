/* A work-item's view of a launch. Every kernel has the same parameters. */
#define PARAMETERS                                                                                 \
    global const char *values, global const char *indices, global const char *gather,              \
        global const char *weights, global char *output, global char *workspace,                   \
        global uint *status, job launch
#define ARGUMENTS values, indices, gather, weights, output, workspace, status, launch

/* A work-group is a grid of `lane_count` work-items along a row, so that their loads coalesce, by
 * `rank_count` down the rows. In the CPU shape it is one work-item. */
typedef struct {
    job job;
    reduction_rule rule;
    global const stored *values, *weights;
    global const long *indices, *gather;
    global stored *output;
    global char *workspace;
    global uint *status;
    long part, block;
    int item, lane, lane_count, rank, rank_count;
} task;

static task task_of(PARAMETERS) {
    const int item = GROUP_SIZE == 1 ? 0 : get_local_id(0);
    const int lane_count = GROUP_SIZE == 1 ? 1 : launch.lane_count;
    return (task){
        .job = launch,
        .rule = rule_of(&launch),
        .values = (global const stored *)(values + launch.values.offset),
        .weights = (global const stored *)(weights + launch.weights.offset),
        .indices = (global const long *)(indices + launch.indices.offset),
        .gather = (global const long *)(gather + launch.gather.offset),
        .output = (global stored *)(output + launch.output.offset),
        .workspace = workspace + launch.workspace.offset,
        .status = status,
        .part = get_group_id(0) / launch.block_count,
        .block = get_group_id(0) % launch.block_count,
        .item = item,
        .lane = item % lane_count,
        .lane_count = lane_count,
        .rank = item / lane_count,
        .rank_count = GROUP_SIZE / lane_count,
    };
}

static long first_column(const task *t) {
    return t->block * t->job.block_size + t->lane;
}

static bool has_column(const task *t) {
    return first_column(t) < t->job.width;
}

static long values_after(const task *t, long position) {
    return t->job.values.bytes / (long)sizeof(stored) - position;
}

static void report_validity(const task *t, bool valid) {
    if (!valid)
        atomic_or(&t->status[STATUS_INVALID_INDEX], 1);
}
