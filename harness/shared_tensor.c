#include "harness/shared_tensor.h"

#include "base/early_end.h"
#include "base/message.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* A check makes thousands of small tensors, and new shared pages cost several times what clearing
 * old ones does. So the last few mappings are kept, in lengths that are powers of two. */
enum { LEAST_LENGTH = 1 << 16, MOST_SPARE_LENGTH = 32 << 20, SPARE_COUNT = 8 };
static _Thread_local shared_tensor spares[SPARE_COUNT];

static size_t mapped_length(size_t bytes) {
    size_t length = LEAST_LENGTH;
    while (length < bytes && length < MOST_SPARE_LENGTH)
        length *= 2;
    return MAX(length, bytes);
}

static bool take_spare(shared_tensor *made) {
    for (shared_tensor *spare = spares; spare < spares + SPARE_COUNT; spare++)
        if (spare->view.data && mapped_length(spare->bytes) == mapped_length(made->bytes)) {
            made->view.data = memset(spare->view.data, 0, made->bytes);
            made->descriptor = spare->descriptor;
            spare->view.data = NULL;
            return true;
        }
    return false;
}

/* Returns what has to be let go of in its place, which may be nothing. */
static shared_tensor keep_spare(shared_tensor unused) {
    for (int i = 0; i < SPARE_COUNT && unused.view.data && unused.bytes <= MOST_SPARE_LENGTH; i++) {
        const shared_tensor older = spares[i];
        spares[i] = unused;
        unused = older;
    }
    return unused;
}

/* Leaves the cause of a failure in errno. */
static bool map_afresh(shared_tensor *made) {
    const size_t length = mapped_length(made->bytes);
    made->descriptor = memfd_create("segsum", MFD_CLOEXEC);
    made->view.data = MAP_FAILED;
    if (made->descriptor >= 0 && ftruncate(made->descriptor, (off_t)length) == 0)
        made->view.data =
            mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, made->descriptor, 0);
    if (made->view.data != MAP_FAILED)
        return true;
    const int cause = errno;
    close(made->descriptor);
    errno = cause;
    return false;
}

static shared_tensor create(segsum_dtype dtype, int32_t rank, const int64_t *shape,
                            bool is_hollow) {
    shared_tensor made = {.view = {.dtype = dtype, .rank = rank}, .is_hollow = is_hollow};
    if (rank <= SEGSUM_MAX_RANK) {
        for (int32_t axis = 0; axis < rank; axis++)
            made.view.shape[axis] = shape[axis];
        made.bytes = tensor_bytes(&made.view);
    }
    end_early_if_signalled();
    if ((is_hollow || !take_spare(&made)) && !map_afresh(&made)) {
        shared_tensor_forget_spares();
        if (!map_afresh(&made))
            end_early("segsum cannot share %zu bytes with its workers: %s%s", made.bytes,
                      strerror(errno), advice_on_limit(errno));
    }
    return made;
}

void shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape) {
    *tensor = create(dtype, rank, shape, false);
}

void shared_tensor_create_hollow(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                                 const int64_t *shape) {
    *tensor = create(dtype, rank, shape, true);
    keep_hollow(tensor->view.data, tensor->bytes);
}

void shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model) {
    *tensor = (shared_tensor){0};
    if (!model->dtype)
        return;
    shared_tensor_create(tensor, model->dtype, model->rank, model->shape);
    if (model->data)
        memcpy(tensor->view.data, model->data, tensor->bytes);
}

static void unmap(shared_tensor *tensor) {
    if (tensor->view.data) {
        munmap(tensor->view.data, mapped_length(tensor->bytes));
        close(tensor->descriptor);
    }
    *tensor = (shared_tensor){0};
}

bool shared_tensor_can_map(size_t bytes) {
    shared_tensor tried = {.bytes = bytes};
    if (!map_afresh(&tried))
        return false;
    unmap(&tried);
    return true;
}

void shared_tensor_free(shared_tensor *tensor) {
    if (tensor->is_borrowed)
        *tensor = (shared_tensor){0};
    else if (!tensor->is_hollow)
        *tensor = keep_spare(*tensor);
    unmap(tensor);
}

void shared_tensor_forget_spares(void) {
    for (int i = 0; i < SPARE_COUNT; i++)
        unmap(&spares[i]);
}
