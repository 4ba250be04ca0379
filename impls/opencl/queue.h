/* Memory, launches and timers on the device's one queue. */
#ifndef OPENCL_QUEUE_H
#define OPENCL_QUEUE_H

#include "state.h"

#include <segsum/sdk/message.h>

/* Returns from the calling function unless `status` is SEGSUM_OK. */
#define TRY(status)                                                                                \
    do {                                                                                           \
        const segsum_status tried = (status);                                                      \
        if (tried != SEGSUM_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Calls an OpenCL function that returns its error, and gives a status. Needs `message` in scope. */
#define CALL(function, ...) status_of(function(__VA_ARGS__), #function, message)

segsum_status status_of(cl_int error, const char *function, char *message);
segsum_status allocate(void *opened, size_t bytes, void **handle, char *message);
void release(void *opened, void *handle);
segsum_status upload(void *opened, const segsum_buffer *to, const void *from, char *message);
segsum_status download(void *opened, void *to, const segsum_buffer *from, char *message);
segsum_status zero(void *opened, const segsum_buffer *buffer, char *message);
segsum_status enqueue(opencl_device *device, cl_kernel kernel, long group_count, long group_size,
                      char *message);
segsum_status synchronise(void *opened, char *message);
segsum_status start_timer(void *opened, char *message);
segsum_status stop_timer(void *opened, double *seconds, char *message);
void forget_timer(opencl_device *device);

#endif
