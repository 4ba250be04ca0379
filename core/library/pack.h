/* Turns strided tensors into the packed ones that kernels take. */
#ifndef CORE_LIBRARY_PACK_H
#define CORE_LIBRARY_PACK_H

#include "core/request.h"

/* Points a tensor that is not packed at a packed copy, which the caller frees from *copy. */
segsum_status tensor_ensure_packed(segsum_tensor *tensor, void **copy, segsum_error *error);

typedef struct {
    void *of[INPUT_COUNT];
} packed_copies;

/* The same for a request's inputs. Free the copies even if this fails. */
segsum_status request_ensure_packed(segsum_request *request, packed_copies *copies,
                                    segsum_error *error);
void packed_copies_free(packed_copies *copies);

#endif
