/* Packed tensors in memory that workers can map, so that all of them see the same pages. */
#ifndef HARNESS_SHARED_TENSOR_H
#define HARNESS_SHARED_TENSOR_H

#include "base/message.h"
#include "core/element.h"

/* All zero, it is absent and may be freed. A rank above SEGSUM_MAX_RANK is kept, for the operator
 * to refuse, with no shape and no elements. */
typedef struct {
    segsum_tensor view;
    size_t bytes;
    int descriptor;
    bool is_borrowed; /* its pages are another tensor's, which outlives it */
} shared_tensor;

/* Filled with zeros. The caller has held the size against its memory limit, so if there is no
 * room after all, the run ends early. */
void shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape);
/* With the dtype and shape of `model`, and its elements too if it has any data. */
void shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model);
/* Gives up its own pages for the first of the lender's. */
void shared_tensor_borrow(shared_tensor *tensor, const shared_tensor *lender);
void shared_tensor_free(shared_tensor *tensor);

/* Freed tensors' pages are used again. After this, the next tensors get new ones. */
void shared_tensor_forget_spares(void);

#endif
