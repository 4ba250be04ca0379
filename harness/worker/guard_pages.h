/* Host memory between pages that cannot be touched, and the fault handler that says which buffer
 * was overrun. */
#ifndef HARNESS_WORKER_GUARD_PAGES_H
#define HARNESS_WORKER_GUARD_PAGES_H

#include "core/executor.h"

/* From here on, a fault on a guard page is reported on `channel` before it kills the worker. */
void watch_guard_pages(int channel);

/* Maps whole pages, at least `bytes` of them, as `room`. `buffer` will lie inside it. They may hold
 * anything. */
segsum_status map_guarded(buffer_role role, size_t bytes, const segsum_buffer *buffer,
                          segsum_buffer *room, char *message);
/* Pages that are kept serve the role's next buffer, since new ones take far longer to fill. */
void release_guarded(buffer_role role, bool may_keep);
void set_read_only(buffer_role role, bool read_only);

const char *buffer_name(buffer_role role);

#endif
