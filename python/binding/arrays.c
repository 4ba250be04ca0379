/* Both protocols are published layouts, declared here, so that building needs no header of NumPy's
 * and the result is tied to no version of it. */
#include "python/binding/arrays.h"

#include "core/dtypes.h"

/* What an array's __array_struct__ holds. */
typedef struct {
    int two, rank;
    char kind;
    int element_bytes, flags;
    const Py_ssize_t *shape, *byte_strides;
    void *data;
} numpy_array;

enum { NUMPY_ALIGNED = 0x100, NUMPY_NATIVE_ORDER = 0x200, NUMPY_WRITABLE = 0x400 };

typedef struct {
    char *data;
    int32_t device_type, device_index, rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;

/* A capsule from before DLPack 1.0 starts with the tensor instead. */
typedef struct {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

enum { DLPACK_CPU = 1, DLPACK_PINNED_FOR_CUDA = 3, DLPACK_PINNED_FOR_ROCM = 11 };
enum { DLPACK_READ_ONLY = 1 << 0, DLPACK_COPIED = 1 << 1 };

/* In the order of DLPack's type codes. With its bits, each is a dtype's name, which the core's
 * table then knows or does not. */
static const struct {
    char numpy_kind;
    const char *name;
} kinds[] = {{'i', "int"},  {'u', "uint"},    {'f', "float"}, {0, "handle"},
             {0, "bfloat"}, {'c', "complex"}, {'b', "bool"}};

static bool find_dtype(size_t kind, int bits, const char *name, segsum_dtype *dtype) {
    char found[48] = "not of a numeric type that segsum knows";
    if (kind < COUNT_OF(kinds))
        snprintf(found, sizeof found, "%s%d", kinds[kind].name, bits);
    *dtype = dtype_named(found);
    return *dtype || raise_status(SEGSUM_BAD_DTYPE, "%s is %s; convert it to one of " DTYPE_NAMES,
                                  name, found);
}

static bool view_numpy(const numpy_array *array, const char *name, array_view *view) {
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && kinds[kind].numpy_kind != array->kind)
        kind++;
    segsum_tensor *tensor = &view->tensor;
    *tensor = (segsum_tensor){.data = array->data, .rank = array->rank, .strides = view->strides};
    if (!find_dtype(kind, 8 * array->element_bytes, name, &tensor->dtype))
        return false;
    if (!(array->flags & NUMPY_ALIGNED) || !(array->flags & NUMPY_NATIVE_ORDER))
        return raise_status(SEGSUM_BAD_ARGUMENT, "%s is unaligned or byte-swapped", name);
    for (int axis = 0; axis < array->rank && axis < SEGSUM_MAX_RANK; axis++) {
        tensor->shape[axis] = array->shape[axis];
        view->strides[axis] = array->byte_strides[axis] / array->element_bytes;
    }
    view->is_writable = array->flags & NUMPY_WRITABLE;
    return true;
}

static bool view_dlpack(const dlpack_tensor *given, uint64_t flags, const char *name,
                        array_view *view) {
    if (given->device_type != DLPACK_CPU && given->device_type != DLPACK_PINNED_FOR_CUDA &&
        given->device_type != DLPACK_PINNED_FOR_ROCM)
        return raise_status(SEGSUM_BAD_ARGUMENT, "%s is in a device's memory; move it to the CPU",
                            name);
    segsum_tensor *tensor = &view->tensor;
    *tensor = (segsum_tensor){.data = given->data ? given->data + given->byte_offset : NULL,
                              .rank = given->rank,
                              .strides = given->strides};
    for (int32_t axis = 0; axis < given->rank && axis < SEGSUM_MAX_RANK; axis++)
        tensor->shape[axis] = given->shape[axis];
    view->is_writable = !(flags & (DLPACK_READ_ONLY | DLPACK_COPIED));
    return find_dtype(given->lanes == 1 ? given->type_code : SIZE_MAX, given->bits, name,
                      &tensor->dtype);
}

/* A DLPack capsule is only looked into and never claimed, so freeing it releases the tensor. */
bool view_array(PyObject *object, const char *name, array_view *view) {
    if (PyCapsule_IsValid(object, "dltensor"))
        return view_dlpack(PyCapsule_GetPointer(object, "dltensor"), 0, name, view);
    if (PyCapsule_IsValid(object, "dltensor_versioned")) {
        const dlpack_versioned *given = PyCapsule_GetPointer(object, "dltensor_versioned");
        return given->major == 1 ? view_dlpack(&given->tensor, given->flags, name, view)
                                 : raise_status(SEGSUM_UNSUPPORTED, "%s comes as DLPack %u, not 1",
                                                name, given->major);
    }
    PyObject *capsule = PyObject_GetAttrString(object, "__array_struct__");
    const numpy_array *array = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    const bool viewed = array && view_numpy(array, name, view);
    Py_XDECREF(capsule);
    return viewed;
}
