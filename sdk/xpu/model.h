/* The parameters of the machine and of its cost model. */
#ifndef XPU_MODEL_H
#define XPU_MODEL_H

#include <segsum/sdk/xpu.h>

typedef struct {
    segsum_xpu_shape shape;
    int64_t bandwidth; /* GB/s, which is bytes a nanosecond */
    int64_t burst_bytes, copy_ns, overlap, launch_ns;
    int64_t clock_mhz, scalar_cycles, vector_cycles, shared_cycles, barrier_cycles;
} xpu_model;

segsum_status xpu_model_parse(xpu_model *model, const segsum_open_request *request, char *message);

/* Lists every parameter, so that two models are equal exactly when their descriptions are. */
void xpu_model_describe(const xpu_model *model, char text[SEGSUM_NAME_SIZE]);

static inline double xpu_cycles_per_ns(const xpu_model *model) {
    return (double)model->clock_mhz / 1000;
}

#endif
