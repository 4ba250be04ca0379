/* The read probe and the cache flush for plugins that work in host memory. */
#ifndef HARNESS_WORKER_HOST_MEMORY_H
#define HARNESS_WORKER_HOST_MEMORY_H

#include <segsum/plugin.h>
#include <stdbool.h>

/* One way to read. Which is fastest depends on the machine, and on which cache holds the data. */
typedef struct {
    int thread_count;
    int stream_count; /* for each thread: 1 or 4 */
    bool prefetches;
} read_style;

/* Reads every byte of the buffers once. */
void host_read(const segsum_buffer *buffers, int buffer_count, read_style style);

/* Moves the calling thread to the core that bound OpenMP threads leave for it, without tying it
 * there. Only a Python worker's can have strayed. */
void host_return_to_place(void);

/* Evicts a buffer from every cache. */
void host_flush(const segsum_buffer *buffer);

#endif
