#include "model.h"

#include <inttypes.h>
#include <segsum/sdk/message.h>
#include <stdlib.h>
#include <string.h>

/* Raise it whenever the same kernel on the same parameters would get another time. */
enum { MODEL_VERSION = 1 };

typedef struct {
    const char *key;
    size_t offset;
    int64_t preset, least, most;
} parameter;

/* The upper limits keep the longest description within SEGSUM_NAME_SIZE. */
static const parameter parameters[] = {
    {"clusters", offsetof(xpu_model, shape.cluster_count), 8, 1, 64},
    {"cores", offsetof(xpu_model, shape.core_count), 64, 1, 256},
    {"local_bytes", offsetof(xpu_model, shape.local_bytes), 8 << 10, 64, 1 << 20},
    {"shared_bytes", offsetof(xpu_model, shape.shared_bytes), 256 << 10, 0, 16 << 20},
    {"bandwidth", offsetof(xpu_model, bandwidth), 512, 1, 100000},
    {"burst_bytes", offsetof(xpu_model, burst_bytes), 64, 1, 4096},
    {"copy_ns", offsetof(xpu_model, copy_ns), 500, 0, 1000000},
    {"overlap", offsetof(xpu_model, overlap), 1, 0, 1},
    {"launch_ns", offsetof(xpu_model, launch_ns), 3000, 0, 1000000},
    {"clock_mhz", offsetof(xpu_model, clock_mhz), 1300, 1, 100000},
    {"scalar_cycles", offsetof(xpu_model, scalar_cycles), 1, 0, 1000},
    {"vector_cycles", offsetof(xpu_model, vector_cycles), 2, 0, 1000},
    {"shared_cycles", offsetof(xpu_model, shared_cycles), 8, 0, 1000},
    {"barrier_cycles", offsetof(xpu_model, barrier_cycles), 100, 0, 10000},
};
enum { PARAMETER_COUNT = sizeof parameters / sizeof *parameters };

static void set(xpu_model *model, const parameter *which, int64_t value) {
    memcpy((char *)model + which->offset, &value, sizeof value);
}

static void list_parameters(const xpu_model *model, char *text, size_t size) {
    size_t used = 0;
    for (size_t i = 0; i < PARAMETER_COUNT && used < size; i++) {
        int64_t value;
        memcpy(&value, (const char *)model + parameters[i].offset, sizeof value);
        used +=
            (size_t)snprintf(text + used, size - used, " %s=%" PRId64, parameters[i].key, value);
    }
}

static segsum_status apply(xpu_model *model, const segsum_option *option, char *message) {
    for (const parameter *which = parameters; which < parameters + PARAMETER_COUNT; which++) {
        if (strcmp(option->key, which->key) != 0)
            continue;
        char *end;
        const int64_t value = strtoll(option->value, &end, 10);
        if (end == option->value || *end || value < which->least || value > which->most)
            return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION,
                               "%s=%s: expected a whole number from %" PRId64 " to %" PRId64,
                               which->key, option->value, which->least, which->most);
        set(model, which, value);
        return SEGSUM_OK;
    }
    char known[SEGSUM_NAME_SIZE];
    list_parameters(model, known, sizeof known);
    return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION, "unknown option '%s'; the machine has%s",
                       option->key, known);
}

segsum_status xpu_model_parse(xpu_model *model, const segsum_open_request *request, char *message) {
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        set(model, &parameters[i], parameters[i].preset);
    segsum_status status = SEGSUM_OK;
    for (size_t i = 0; i < request->option_count && status == SEGSUM_OK; i++)
        status = apply(model, segsum_option_at(request, i), message);
    return status;
}

void xpu_model_describe(const xpu_model *model, char text[SEGSUM_NAME_SIZE]) {
    const size_t used = (size_t)snprintf(text, SEGSUM_NAME_SIZE, "model=%d", MODEL_VERSION);
    list_parameters(model, text + used, SEGSUM_NAME_SIZE - used);
}
