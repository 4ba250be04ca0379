/* An opened device, with the defaults that stand in for whatever its plugin leaves out. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/claims.h"

typedef struct {
    segsum_plugin plugin; /* a copy, zero in the members that an older plugin lacks */
    int32_t device_count;
    void *handle;
    segsum_device_info info;
    claim_list claims;
} plugin_device;

/* Checks the table and opens a device. If only the opening fails, `plugin` and `claims` are set. */
segsum_status device_open(plugin_device *opened, const segsum_plugin *table,
                          const segsum_open_request *request, char *message);
void device_close(plugin_device *device);

static inline bool device_has_own_memory(const plugin_device *device) {
    return device->plugin.allocate != NULL;
}

segsum_status device_synchronise(plugin_device *device, char *message);

/* These serve host memory and a device's own alike, and buffers of no bytes too. */
segsum_status device_allocate(plugin_device *device, size_t bytes, segsum_buffer *buffer,
                              char *message);
void device_release(plugin_device *device, segsum_buffer *buffer);
segsum_status device_upload(plugin_device *device, const segsum_buffer *to, const void *from,
                            char *message);
segsum_status device_download(plugin_device *device, void *to, const segsum_buffer *from,
                              char *message);
segsum_status device_zero(plugin_device *device, const segsum_buffer *buffer, char *message);

#endif
