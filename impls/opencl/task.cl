/* A work-item's view of a launch. Every kernel has the same parameters. */
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define PARAMETERS                                                                                 \
    global const char *values, global const char *indices, global char *output,                    \
        global char *workspace, global uint *status, job launch
#define ARGUMENTS values, indices, output, workspace, status, launch

/* A work-group is a grid of `lane_count` work-items along a row, so that their loads coalesce, by
 * `rank_count` down the rows. In the CPU shape it is one work-item. */
typedef struct {
    job job;
    global const value *values;
    global const long *indices;
    global value *output;
    global char *workspace;
    global uint *status;
    long part, block;
    int lane, lane_count, rank, rank_count;
} task;

static task task_of(PARAMETERS) {
    const int lane_count = GROUP_SIZE == 1 ? 1 : launch.lane_count;
    return (task){
        .job = launch,
        .values = (global const value *)(values + launch.values.offset),
        .indices = (global const long *)(indices + launch.indices.offset),
        .output = (global value *)(output + launch.output.offset),
        .workspace = workspace + launch.workspace.offset,
        .status = status,
        .part = get_group_id(0) / launch.block_count,
        .block = get_group_id(0) % launch.block_count,
        .lane = (int)get_local_id(0) % lane_count,
        .lane_count = lane_count,
        .rank = (int)get_local_id(0) / lane_count,
        .rank_count = GROUP_SIZE / lane_count,
    };
}

static long first_column(const task *t) {
    return t->block * t->job.block_size + t->lane;
}

static void report_validity(const task *t, bool valid) {
    if (!valid)
        atomic_or(&t->status[STATUS_INVALID_INDEX], 1);
}
