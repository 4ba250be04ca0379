/* Packed tensors in memory that workers can map, so that all of them see the same pages. */
#ifndef HARNESS_SHARED_TENSOR_H
#define HARNESS_SHARED_TENSOR_H

#include "base/message.h"
#include "core/element.h"

#include <sys/mman.h>

/* All zero, it is absent and may be freed. A rank above SEGSUM_MAX_RANK is kept, for the operator
 * to refuse, with no shape and no elements. */
typedef struct {
    segsum_tensor view;
    size_t bytes;
    size_t mapped_bytes;
    int descriptor;
    bool is_borrowed; /* its pages are another tensor's, which outlives it */
    bool is_hollow;   /* see below */
} shared_tensor;

/* A check makes thousands of tensors, and new shared pages cost several times what clearing old
 * ones does. So each thread keeps a few that it has freed: so many, of such a length each, and of
 * so many bytes in all. */
enum { SPARE_COUNT = 10, MOST_SPARE_LENGTH = 40 << 20, MOST_SPARE_BYTES = 112 << 20 };

/* Of a hollow tensor only so many bytes at each end are in use. The pages between take no memory as
 * long as nothing touches them, and shared pages are allocated even by a read. */
enum { HOLLOW_END_BYTES = 128 << 10 };

static inline size_t bytes_in_use(size_t bytes, bool is_hollow) {
    return is_hollow && bytes > 2 * HOLLOW_END_BYTES ? 2 * HOLLOW_END_BYTES : bytes;
}

/* Keeps a core dump, and huge pages, from filling a mapping of a hollow tensor. */
static inline void keep_hollow(void *pages, size_t bytes) {
    madvise(pages, bytes, MADV_DONTDUMP);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
}

/* Filled with zeros. The caller has held the size against its memory limit, so if there is no
 * room after all, the run ends early. */
void shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape);
/* For a tensor that is written whole before it is read. */
void shared_tensor_create_unfilled(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                                   const int64_t *shape);
void shared_tensor_create_hollow(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                                 const int64_t *shape);
/* Whether the process's limits let it map so many bytes, whatever memory there is. */
bool shared_tensor_can_map(size_t bytes);
/* With the dtype and shape of `model`, and its elements too if it has any data. */
void shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model);
void shared_tensor_free(shared_tensor *tensor);

/* Freed tensors' pages are used again by the same thread. After this, the next tensors get new
 * ones. */
void shared_tensor_forget_spares(void);

#endif
