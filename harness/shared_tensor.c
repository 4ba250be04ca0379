#include "harness/shared_tensor.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape, char *message) {
    *tensor = (shared_tensor){0};
    shared_tensor made = {.view = {.dtype = dtype, .rank = rank}};
    if (rank <= SEGSUM_MAX_RANK) {
        for (int32_t axis = 0; axis < rank; axis++)
            made.view.shape[axis] = shape[axis];
        made.bytes = tensor_bytes(&made.view);
    }
    const size_t length = MAX(made.bytes, 1); /* a mapping cannot be empty */
    made.descriptor = memfd_create("segsum", MFD_CLOEXEC);
    made.view.data = MAP_FAILED;
    if (made.descriptor >= 0 && ftruncate(made.descriptor, (off_t)length) == 0)
        made.view.data = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, made.descriptor, 0);
    if (made.view.data == MAP_FAILED) {
        const int cause = errno;
        close(made.descriptor);
        return FAIL(message, "cannot allocate %zu bytes: %s", made.bytes, strerror(cause));
    }
    *tensor = made;
    return true;
}

bool shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model, char *message) {
    *tensor = (shared_tensor){0};
    if (!model->dtype)
        return true;
    if (!shared_tensor_create(tensor, model->dtype, model->rank, model->shape, message))
        return false;
    if (model->data)
        memcpy(tensor->view.data, model->data, tensor->bytes);
    return true;
}

void shared_tensor_free(shared_tensor *tensor) {
    if (tensor->view.data) {
        munmap(tensor->view.data, MAX(tensor->bytes, 1));
        close(tensor->descriptor);
    }
    *tensor = (shared_tensor){0};
}
