/* The GPUs that the machine can play, as SXM boards. docs/reference/model.md has the sources. */
#include "simulator/run/machine.h"

// clang-format off
const ptx_gpu ptx_gpus[] = {
    /*               compute  multi-      shared     L2        clock     memory's
                     capab.   processors  memory                         bandwidth, bus and clock
     L1         double  share of the  L2's       cycles to the L2's   cycles of a block's  launch
                lanes   bandwidth     bandwidth  halves and memory    turnover and start */
    {"h100", "H100", 90,      132,        228 << 10, 50 << 20, 1.98e9,   3.35e12,  5120, 2.619e9,
     256 << 10, 64,     0.967,        9.9e12,    280, 503, 685,       370, 1.19,           2.2e-6},
    {"h200", "H200", 90,      132,        228 << 10, 50 << 20, 1.98e9,   4.8e12,   6016, 3.201e9,
     256 << 10, 64,     0.967,        9.9e12,    280, 503, 685,       370, 1.19,           2.2e-6},
    {"a100", "A100", 80,      108,        164 << 10, 40 << 20, 1.41e9,   2.039e12, 5120, 1.593e9,
     192 << 10, 32,     0.904,        5.3e12,    206, 413, 552,       300, 2.1,            2.3e-6},
    {NULL},
};
// clang-format on

const ptx_gpu *ptx_gpu_named(const char *name, char *message) {
    snprintf(message, MESSAGE_SIZE, "gpu is '%s': expected ", name);
    for (const ptx_gpu *gpu = ptx_gpus; gpu->name; gpu++) {
        if (strcmp(gpu->name, name) == 0) {
            *message = '\0';
            return gpu;
        }
        message_append(message, "%s%s",
                       gpu == ptx_gpus ? ""
                       : gpu[1].name   ? ", "
                                       : " or ",
                       gpu->name);
    }
    return NULL;
}

const ptx_gpu *ptx_gpu_of(const ptx_machine *machine) {
    return machine->gpu;
}

void ptx_choose_gpu(ptx_machine *machine, const ptx_gpu *gpu) {
    machine->gpu = gpu;
    ptx_empty_caches(machine);
}
