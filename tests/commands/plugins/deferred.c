/* The serial kernels behind a device as strict as the interface allows: its handles are no
 * addresses, and a call runs, and shows its status, only once the host waits for it. */
#include "core/plugin_file.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ALLOCATIONS = 64, BUFFERS = 6 };

static segsum_plugin serial, plugin;
static char *allocations[MAX_ALLOCATIONS];
static segsum_call waiting;
static segsum_buffer waiting_buffers[BUFFERS];
static segsum_status deferred;

static char *memory_of(const segsum_buffer *buffer) {
    return buffer->bytes ? allocations[(uintptr_t)buffer->handle] + buffer->offset : NULL;
}

static void drain(void *device) {
    char ignored[SEGSUM_MESSAGE_SIZE];
    const segsum_status status = waiting.kernel ? serial.run(device, &waiting, ignored) : SEGSUM_OK;
    deferred = deferred ? deferred : status;
    waiting.kernel = 0;
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)message;
    drain(device);
    waiting = *call;
    const segsum_buffer **buffers[BUFFERS] = {&waiting.values, &waiting.indices,
                                              &waiting.output, &waiting.workspace,
                                              &waiting.gather, &waiting.weights};
    for (int i = 0; i < BUFFERS; i++) {
        const segsum_buffer *given = *buffers[i];
        waiting_buffers[i] = (segsum_buffer){
            sizeof *given, given->bytes ? (void *)memory_of(given) : &waiting, 0, given->bytes};
        *buffers[i] = &waiting_buffers[i];
    }
    return SEGSUM_OK;
}

static segsum_status synchronise(void *device, char *message) {
    (void)message;
    drain(device);
    const segsum_status status = deferred;
    deferred = SEGSUM_OK;
    return status;
}

static segsum_status allocate(void *device, size_t bytes, void **handle, char *message) {
    (void)device, (void)message;
    uintptr_t slot = 0; /* so the first handle is NULL, which nothing forbids */
    while (allocations[slot])
        slot++;
    *handle = (void *)slot; // NOLINT(performance-no-int-to-ptr): it must not be an address
    return posix_memalign((void **)&allocations[slot], SEGSUM_WORKSPACE_ALIGNMENT, bytes) == 0
               ? SEGSUM_OK
               : SEGSUM_OUT_OF_MEMORY;
}

static void release(void *device, void *handle) {
    (void)device;
    free(allocations[(uintptr_t)handle]);
    allocations[(uintptr_t)handle] = NULL;
}

static segsum_status upload(void *device, const segsum_buffer *to, const void *from,
                            char *message) {
    (void)device, (void)message;
    memcpy(allocations[(uintptr_t)to->handle] + to->offset, from, to->bytes);
    return SEGSUM_OK;
}

static segsum_status download(void *device, void *to, const segsum_buffer *from, char *message) {
    (void)device, (void)message;
    memcpy(to, allocations[(uintptr_t)from->handle] + from->offset, from->bytes);
    return SEGSUM_OK;
}

const segsum_plugin *segsum_get_plugin(void) {
    char message[SEGSUM_MESSAGE_SIZE];
    const segsum_plugin *table;
    if (plugin_load(SERIAL_PATH, &table, message) != SEGSUM_OK)
        abort();
    plugin = serial = *table;
    plugin.name = "deferred";
    plugin.run = run;
    plugin.synchronise = synchronise;
    plugin.allocate = allocate;
    plugin.release = release;
    plugin.upload = upload;
    plugin.download = download;
    return &plugin;
}
