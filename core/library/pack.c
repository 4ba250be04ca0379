#include "core/library/pack.h"

#include "core/library/arguments.h"
#include "core/tensor.h"

#include <stdlib.h>

segsum_status tensor_ensure_packed(segsum_tensor *tensor, void **copy, segsum_error *error) {
    if (!tensor_is_packed(tensor)) {
        TRY(allocate_bytes(tensor_bytes(tensor), copy, error));
        tensor_pack(tensor, *copy);
        tensor->data = *copy;
    }
    tensor->strides = NULL;
    return SEGSUM_OK;
}

segsum_status request_ensure_packed(segsum_request *request, packed_copies *copies,
                                    segsum_error *error) {
    for (input_role role = 0; role < INPUT_COUNT; role++)
        TRY(tensor_ensure_packed(request_input(request, role), &copies->of[role], error));
    return SEGSUM_OK;
}

void packed_copies_free(packed_copies *copies) {
    for (input_role role = 0; role < INPUT_COUNT; role++)
        free(copies->of[role]);
}
