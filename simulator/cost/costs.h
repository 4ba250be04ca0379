/* The counters, which are always kept, and the model, which runs only while it is on. */
#ifndef PTX_COSTS_H
#define PTX_COSTS_H

#include "simulator/run/access.h"

/* In cycles, on all the GPUs. docs/reference/model.md has the source of each. */
enum { ARITHMETIC_CYCLES = 4, BRANCH_CYCLES = 12, L1_CYCLES = 32 };

/* counts.c */
void ptx_count_access(const ptx_access *access);
/* The passes, after one for each 128 bytes, that the banks of shared memory or of the L1 need. */
uint32_t ptx_bank_conflicts(const ptx_access *access);
/* The most lanes that have one address. */
uint32_t ptx_most_lanes_alike(const ptx_access *access);

/* prices.c and pressure.c: what ptxas would make of a kernel. */
ptx_price *ptx_price_instructions(const ptx_kernel *kernel);
uint32_t ptx_estimate_registers(const ptx_kernel *kernel);

static inline ptx_price *price_of(const ptx_warp *warp, const ptx_instruction *instruction) {
    const ptx_kernel *kernel = warp->machine->kernel;
    return &kernel->prices[instruction - kernel->instructions];
}

/* timeline.c */
void ptx_start_timeline(ptx_warp *warp);
/* Before it is done by these lanes. */
void ptx_time_instruction(ptx_warp *warp, const ptx_instruction *instruction, lane_mask lanes);
/* The present instruction's access takes so many cycles. */
void ptx_await_access(const ptx_access *access, double latency);
/* It is really a loop, which the warp stays in for so many cycles. */
void ptx_await_loop(const ptx_access *access, double cycles);
/* The last warp came to the barrier at that cycle. */
void ptx_pass_barrier(ptx_warp *warp, double cycle);

/* traffic.c */
void ptx_time_access(const ptx_access *access);

/* caches.c. A set of a line's sectors has a bit for each. */
typedef enum { FROM_L1, FROM_NEAR_L2, FROM_FAR_L2, FROM_MEMORY } ptx_level;

/* Those of a line that lie between two bytes. */
static inline uint32_t sectors_between(uint64_t line, uint64_t first, uint64_t last) {
    const uint64_t start = line * LINE_BYTES;
    const uint64_t from = (MAX(first, start) - start) / SECTOR_BYTES,
                   to = (MIN(last, start + LINE_BYTES - 1) - start) / SECTOR_BYTES;
    return (2U << to) - (1U << from);
}

void ptx_size_l1s(ptx_machine *machine, size_t bytes);
void ptx_empty_l1(ptx_model *model, uint32_t multiprocessor);
/* What to add to an address over LINE_BYTES, for the number that the caches know its line by. */
uint32_t ptx_line_shift(ptx_machine *machine, ptx_region *region);
/* Gives the sectors that were not there. */
uint32_t ptx_read_l1(ptx_machine *machine, uint32_t multiprocessor, uint32_t line,
                     uint32_t sectors);
ptx_level ptx_use_l2(ptx_machine *machine, uint32_t line, uint32_t sectors, access_kind kind);

/* model.c */
void ptx_model_launch(ptx_machine *machine);
void ptx_model_block_start(ptx_block *block);
void ptx_model_block_end(const ptx_block *block);
/* Puts the time of the launch, which has no kernel if it is a transfer, in its costs. */
void ptx_model_launch_end(ptx_machine *machine, ptx_kernel *kernel, ptx_costs *costs);
void ptx_model_free(ptx_model *model);

/* totals.c: adds the launch that has just ended to the machine's costs. */
void ptx_charge_launch(ptx_machine *machine, ptx_kernel *kernel);

#endif
