#ifndef CORE_LIBRARY_RAGGED_H
#define CORE_LIBRARY_RAGGED_H

#include <segsum/ragged.h>
#include <stdatomic.h>

/* Row splits that clones share. */
typedef struct {
    atomic_size_t holders;
    int64_t entries[];
} shared_splits;

struct segsum_ragged {
    segsum_tensor values; /* packed */
    int64_t length;
    int64_t *splits;
    void *own_values; /* each NULL if borrowed */
    shared_splits *own_splits;
};

/* Makes a ragged tensor with room for values of this dtype and shape, and for its splits. */
segsum_status ragged_allocate(const segsum_tensor *shape, int64_t length, segsum_ragged **made,
                              segsum_error *error);

/* For functions that follow every split: validation may have been skipped. */
segsum_status ragged_scan(const segsum_ragged *ragged, segsum_error *error);

/* The bytes of values[0], inner dimensions and all. */
size_t ragged_item_bytes(const segsum_ragged *ragged);

#endif
