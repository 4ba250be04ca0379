/* Drives a plugin as a host would. */
#ifndef TESTS_XPU_DEVICE_H
#define TESTS_XPU_DEVICE_H

#include "tests/unit.h"

#include <segsum/sdk/xpu.h>

#define TINY_MACHINE "clusters=1 cores=2 local_bytes=1024"

typedef struct {
    const segsum_plugin *plugin;
    void *handle;
    segsum_device_info info;
    char message[SEGSUM_MESSAGE_SIZE];
    double seconds; /* of the last call */
} test_device;

/* A call's sizes, and its buffers on the host. */
typedef struct {
    segsum_call call;
    const void *values;
    const int64_t *indices;
    void *output;
    const int64_t *gather;
    const void *weights;
} host_call;

const segsum_plugin *load_plugin(const char *name);

/* `options` are KEY=VALUE, separated by spaces. */
segsum_status try_to_open(test_device *device, const segsum_plugin *plugin, const char *options);
void open_device(test_device *device, const segsum_plugin *plugin, const char *options);
void close_device(test_device *device);

int64_t index_count(const segsum_call *call);
size_t output_bytes(const segsum_call *call);
segsum_status run_call(test_device *device, host_call host);
double counter(const test_device *device, const char *name);

/* A plugin whose run() makes the given launch, on 256 bytes each of values and output. */
const segsum_plugin *launching_plugin(void);
segsum_status run_launch(test_device *device, segsum_xpu_launch launch);

void assert_contains(const char *text, const char *expected);

#endif
