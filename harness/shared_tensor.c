#include "harness/shared_tensor.h"

#include "base/early_end.h"
#include "base/message.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Lengths are powers of two up to the step, and then multiples of it. */
enum { LEAST_LENGTH = 1 << 16, LENGTH_STEP = 8 << 20 };

/* The longest first. */
static _Thread_local shared_tensor spares[SPARE_COUNT + 1];
static _Thread_local size_t spare_count, spare_bytes;

static size_t length_for(size_t bytes) {
    size_t length = LEAST_LENGTH;
    while (length < bytes && length < MOST_SPARE_LENGTH)
        length += MIN(length, LENGTH_STEP);
    return MAX(length, bytes);
}

static shared_tensor remove_spare(size_t at) {
    const shared_tensor removed = spares[at];
    memmove(spares + at, spares + at + 1, (--spare_count - at) * sizeof *spares);
    spare_bytes -= removed.mapped_bytes;
    return removed;
}

/* The shortest that will do. */
static bool take_spare(shared_tensor *made) {
    size_t fitting = 0;
    while (fitting < spare_count && spares[fitting].mapped_bytes >= made->bytes)
        fitting++;
    if (fitting == 0)
        return false;
    const shared_tensor spare = remove_spare(fitting - 1);
    made->view.data = spare.view.data;
    made->mapped_bytes = spare.mapped_bytes;
    made->descriptor = spare.descriptor;
    return true;
}

static void unmap(shared_tensor unused) {
    munmap(unused.view.data, unused.mapped_bytes);
    close(unused.descriptor);
}

/* The shortest give way, since a long one serves for any tensor. */
static void keep_spare(shared_tensor unused) {
    size_t at = spare_count++;
    for (; at > 0 && spares[at - 1].mapped_bytes < unused.mapped_bytes; at--)
        spares[at] = spares[at - 1];
    spares[at] = unused;
    spare_bytes += unused.mapped_bytes;
    while (spare_count > SPARE_COUNT || spare_bytes > MOST_SPARE_BYTES)
        unmap(remove_spare(spare_count - 1));
}

/* Leaves the cause of a failure in errno. */
static bool map_afresh(shared_tensor *made) {
    made->mapped_bytes = length_for(made->bytes);
    made->descriptor = memfd_create("segsum", MFD_CLOEXEC);
    made->view.data = MAP_FAILED;
    if (made->descriptor >= 0 && ftruncate(made->descriptor, (off_t)made->mapped_bytes) == 0)
        made->view.data =
            mmap(NULL, made->mapped_bytes, PROT_READ | PROT_WRITE,
                 MAP_SHARED | (made->is_hollow ? 0 : MAP_POPULATE), made->descriptor, 0);
    if (made->view.data != MAP_FAILED)
        return true;
    const int cause = errno;
    close(made->descriptor);
    errno = cause;
    return false;
}

typedef enum { ZEROED, UNFILLED, HOLLOW } contents;

static shared_tensor create(segsum_dtype dtype, int32_t rank, const int64_t *shape,
                            contents wanted) {
    shared_tensor made = {.view = {.dtype = dtype, .rank = rank}, .is_hollow = wanted == HOLLOW};
    if (rank <= SEGSUM_MAX_RANK) {
        for (int32_t axis = 0; axis < rank; axis++)
            made.view.shape[axis] = shape[axis];
        made.bytes = tensor_bytes(&made.view);
    }
    end_early_if_signalled();
    if (wanted != HOLLOW && take_spare(&made)) {
        memset(made.view.data, 0, wanted == ZEROED ? made.bytes : 0);
    } else if (!map_afresh(&made)) {
        shared_tensor_forget_spares();
        if (!map_afresh(&made))
            end_early("segsum cannot share %zu bytes with its workers: %s%s", made.bytes,
                      strerror(errno), advice_on_limit(errno));
    }
    return made;
}

void shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape) {
    *tensor = create(dtype, rank, shape, ZEROED);
}

void shared_tensor_create_unfilled(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                                   const int64_t *shape) {
    *tensor = create(dtype, rank, shape, UNFILLED);
}

void shared_tensor_create_hollow(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                                 const int64_t *shape) {
    *tensor = create(dtype, rank, shape, HOLLOW);
    keep_hollow(tensor->view.data, tensor->bytes);
}

void shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model) {
    *tensor = (shared_tensor){0};
    if (!model->dtype)
        return;
    *tensor = create(model->dtype, model->rank, model->shape, model->data ? UNFILLED : ZEROED);
    if (model->data)
        memcpy(tensor->view.data, model->data, tensor->bytes);
}

bool shared_tensor_can_map(size_t bytes) {
    shared_tensor tried = {.bytes = bytes, .is_hollow = true};
    if (!map_afresh(&tried))
        return false;
    unmap(tried);
    return true;
}

void shared_tensor_free(shared_tensor *tensor) {
    if (tensor->mapped_bytes > 0 && !tensor->is_borrowed)
        (tensor->is_hollow || tensor->mapped_bytes > MOST_SPARE_LENGTH ? unmap
                                                                       : keep_spare)(*tensor);
    *tensor = (shared_tensor){0};
}

void shared_tensor_forget_spares(void) {
    while (spare_count > 0)
        unmap(remove_spare(0));
}
