/* A launch's time: that of its tightest resource, and more where several are nearly as tight.
 * docs/reference/model.md explains it. Its constants are from microbenchmarks and data sheets. */
#include "simulator/cost/costs.h"

/* Raise it whenever the same kernel would get another time. */
enum { MODEL_VERSION = 2 };

enum { SCHEDULERS = 4, SCHEDULER_REGISTERS = 16 << 10, REGISTER_STEP = 8 };

/* How much longer a chain gets for each unit of u / (1 - u), at a resource that is busy a share u
 * of the time. */
static const double queueing = 0.2;
/* A block's seat stays empty for this long too, for each of its warps. */
static const double warp_turnover_cycles = 6;
/* An atomic reads its sector and writes it. */
static const double atomic_l2_passes = 2;

static double reached_bandwidth(const ptx_gpu *gpu) {
    return gpu->bytes_per_second * gpu->reached_share;
}

void ptx_set_modelling(ptx_machine *machine, bool is_on) {
    if (is_on && !machine->model.is_on) /* they have not followed what was done */
        ptx_empty_caches(machine);
    machine->model.is_on = is_on;
}

static void open_places(ptx_places *places, size_t count) {
    free(places->loads);
    *places = (ptx_places){must(calloc(count, sizeof *places->loads)), count};
}

static void give_to_first_free(ptx_places *places, double work) {
    double *loads = places->loads;
    const double load = loads[0] + work;
    size_t at = 0;
    for (size_t child = 1; child < places->count; at = child, child = 2 * at + 1) {
        child += child + 1 < places->count && loads[child + 1] < loads[child];
        if (loads[child] >= load)
            break;
        loads[at] = loads[child];
    }
    loads[at] = load;
}

static double heaviest_load(const ptx_places *places) {
    double most = 0;
    for (size_t i = 0; i < places->count; i++)
        most = MAX(most, places->loads[i]);
    return most;
}

static uint32_t block_threads(const ptx_shape *shape) {
    return shape->block[0] * shape->block[1] * shape->block[2];
}

static uint32_t block_warps(const ptx_shape *shape) {
    return howmany(block_threads(shape), LANES);
}

/* ptxas keeps within the kernel's launch bounds, and spills if it must. */
static uint32_t count_resident_blocks(const ptx_kernel *kernel, const ptx_shape *shape) {
    const uint32_t warps = block_warps(shape);
    const uint32_t warp_registers = roundup(kernel->registers, REGISTER_STEP) * LANES;
    const uint32_t by_registers = SCHEDULER_REGISTERS / warp_registers * SCHEDULERS / warps;
    const uint32_t by_others =
        (uint32_t)ptx_occupancy(kernel, block_threads(shape), shape->dynamic_shared_bytes);
    const uint32_t promised = definition_of(kernel, 0)->min_blocks;
    return MAX(MIN(MAX(by_registers, promised), by_others), 1);
}

void ptx_model_launch(ptx_machine *machine) {
    ptx_kernel *kernel = machine->kernel;
    ptx_model *model = &machine->model;
    const ptx_gpu *gpu = machine->gpu;
    if (!kernel->prices) {
        kernel->prices = ptx_price_instructions(kernel);
        kernel->registers = ptx_estimate_registers(kernel);
    }
    model->resident_blocks = count_resident_blocks(kernel, &machine->shape);
    const size_t shared_bytes =
        model->resident_blocks * (kernel->attributes.shared_bytes + PTX_RESERVED_SHARED_BYTES +
                                  machine->shape.dynamic_shared_bytes);
    ptx_size_l1s(machine, gpu->l1_bytes - MIN(shared_bytes, gpu->multiprocessor_shared_bytes));
    open_places(&model->seats, (size_t)gpu->multiprocessors * model->resident_blocks);
    open_places(&model->schedulers, (size_t)gpu->multiprocessors);
    open_places(&model->l1_ports, (size_t)gpu->multiprocessors);
}

void ptx_model_block_start(ptx_block *block) {
    ptx_machine *machine = block->warps->machine;
    const uint64_t number = machine->model.demand.blocks++,
                   multiprocessors = (uint64_t)machine->gpu->multiprocessors;
    block->costs = (ptx_block_costs){.multiprocessor = (uint32_t)(number % multiprocessors)};
    if (number < multiprocessors)
        ptx_empty_l1(&machine->model, block->costs.multiprocessor);
    for (uint32_t i = 0; i < block->warp_count; i++)
        ptx_start_timeline(&block->warps[i]);
}

/* A scheduler starts an instruction a cycle, but some units have fewer lanes than a warp. */
static double issue_cycles(const ptx_gpu *gpu, const uint64_t slots[UNIT_COUNT]) {
    const double lanes[UNIT_COUNT] = {[UNIT_ANY] = 128,
                                      [UNIT_LOGIC] = 64,
                                      [UNIT_DOUBLE] = gpu->double_lanes,
                                      [UNIT_SPECIAL] = 16};
    double all = 0, busiest = 0;
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        all += (double)slots[unit] / SCHEDULERS;
        busiest = MAX(busiest, (double)slots[unit] * LANES / lanes[unit]);
    }
    return MAX(all, busiest);
}

void ptx_model_block_end(const ptx_block *block) {
    const ptx_gpu *gpu = block->warps->machine->gpu;
    ptx_model *model = &block->warps->machine->model;
    double chain = 0;
    for (uint32_t i = 0; i < block->warp_count; i++)
        chain = MAX(chain, block->warps[i].timeline.clock);
    const double life = chain + gpu->turnover_cycles + warp_turnover_cycles * block->warp_count;
    model->demand.chain_cycles += chain;
    model->demand.life_cycles += life;
    give_to_first_free(&model->seats, life);
    give_to_first_free(&model->schedulers, issue_cycles(gpu, block->costs.slots));
    give_to_first_free(&model->l1_ports, block->costs.l1_cycles);
}

/* Each is the time that the launch would take if nothing else held it up. */
static void find_demands(const ptx_machine *machine, bool has_blocks, double *seconds) {
    const ptx_gpu *gpu = machine->gpu;
    const ptx_model *model = &machine->model;
    const double cycle = 1 / gpu->cycles_per_second,
                 l2_sector = SECTOR_BYTES / gpu->l2_bytes_per_second;
    seconds[PTX_LAUNCHING] = gpu->launch_seconds;
    seconds[PTX_MEMORY] = model->demand.memory_sectors * SECTOR_BYTES / reached_bandwidth(gpu);
    seconds[PTX_L2] = model->demand.l2_sectors * l2_sector;
    if (!has_blocks)
        return;
    seconds[PTX_L1] = heaviest_load(&model->l1_ports) * cycle;
    seconds[PTX_ISSUE] = heaviest_load(&model->schedulers) * cycle;
    seconds[PTX_LATENCY] = heaviest_load(&model->seats) * cycle;
    seconds[PTX_BLOCK_STARTS] = (double)model->demand.blocks * gpu->block_start_cycles * cycle;
    seconds[PTX_ATOMICS] = MAX(model->demand.busiest_line_cycles * cycle,
                               model->demand.atomic_sectors * atomic_l2_passes * l2_sector);
}

/* Warps queue for the resources up to PTX_ISSUE, and wait longer the busier those are. But a longer
 * launch leaves them less busy. This finds the time at which the two agree. */
static double time_with_queues(const double *seconds, double chain_seconds) {
    enum { HALVINGS = 48 };
    double low = 0, high = 0;
    for (ptx_resource resource = 0; resource <= PTX_LATENCY; resource++)
        low = MAX(low, seconds[resource]), high += 2 * seconds[resource];
    for (int i = 0; i < HALVINGS && chain_seconds > 0; i++) {
        const double guess = (low + high) / 2;
        double time = seconds[PTX_LATENCY];
        for (ptx_resource resource = 0; resource <= PTX_ISSUE; resource++)
            time += queueing * chain_seconds * seconds[resource] / (guess - seconds[resource]);
        *(time > guess ? &low : &high) = guess;
    }
    return low;
}

/* The resources share the time by their demands, and each one's share goes to those that used it.
 */
static void charge_instructions(ptx_kernel *kernel, const double *seconds, double whole) {
    ptx_price *const end = kernel->prices + kernel->instruction_count;
    double used[PTX_RESOURCE_COUNT] = {0}, demands = 0;
    for (ptx_resource resource = 0; resource < PTX_RESOURCE_COUNT; resource++) {
        for (const ptx_price *price = kernel->prices; price < end; price++)
            used[resource] += price->usage[resource];
        demands += used[resource] > 0 ? seconds[resource] : 0;
    }
    for (ptx_price *price = kernel->prices; price < end; price++) {
        for (ptx_resource resource = 0; resource < PTX_RESOURCE_COUNT; resource++)
            if (price->usage[resource] > 0 && demands > 0)
                price->seconds +=
                    whole * seconds[resource] / demands * price->usage[resource] / used[resource];
        memset(price->usage, 0, sizeof price->usage);
    }
}

void ptx_model_launch_end(ptx_machine *machine, ptx_kernel *kernel, ptx_costs *costs) {
    ptx_model *model = &machine->model;
    double *seconds = costs->sums;
    find_demands(machine, kernel, seconds);
    const double chain_share = model->demand.chain_cycles / MAX(model->demand.life_cycles, 1);
    const double queued = time_with_queues(seconds, seconds[PTX_LATENCY] * chain_share);
    const double running = MAX(queued, MAX(seconds[PTX_BLOCK_STARTS], seconds[PTX_ATOMICS]));
    costs->seconds = seconds[PTX_LAUNCHING] + running;
    if (kernel) {
        const double blocks = (double)MIN(model->demand.blocks, model->seats.count);
        const double occupancy = blocks / machine->gpu->multiprocessors *
                                 block_warps(&machine->shape) * LANES / PTX_MULTIPROCESSOR_THREADS;
        costs->sums[PTX_KERNEL_SECONDS] = running;
        costs->sums[PTX_OCCUPIED_SECONDS] = running * occupancy;
        charge_instructions(kernel, seconds, running);
    }
    memset(&model->demand, 0, sizeof model->demand);
}

void ptx_model_free(ptx_model *model) {
    void *const parts[] = {model->l2.ways, model->l1s.ways, model->seats.loads,
                           model->schedulers.loads, model->l1_ports.loads};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

void ptx_describe_model(const ptx_gpu *gpu, char *text, size_t size) {
    snprintf(
        text, size,
        "model=%d, %d multiprocessors at %g GHz, %.3g TB/s, median error %d%%, pair error %d%%",
        MODEL_VERSION, gpu->multiprocessors, gpu->cycles_per_second / 1e9,
        reached_bandwidth(gpu) / 1e12, PTX_MEDIAN_ERROR_PERCENT, PTX_PAIR_ERROR_PERCENT);
}
