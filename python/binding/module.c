/* segsum._binding: one way into libsegsum for every operator. Their names and inputs come from the
 * core's table, so a new operator needs nothing here but its attributes. */
#include "python/binding/arrays.h"

#include "core/host_memory.h"
#include "core/names.h"
#include "core/overflow.h"
#include "core/request.h"
#include "core/tensor.h"

static const char context_name[] = "segsum_context";

static void close_context(PyObject *capsule) {
    segsum_close(PyCapsule_GetPointer(capsule, context_name));
}

static PyObject *open_context(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *implementation;
    segsum_open_request settings = {.struct_size = sizeof settings};
    if (!PyArg_ParseTuple(arguments, "yi", &implementation, &settings.thread_count))
        return NULL;
    segsum_context *context;
    segsum_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const segsum_status status = segsum_open(implementation, &settings, &context, &error);
    PyEval_RestoreThread(thread);
    if (status != SEGSUM_OK) {
        raise_error(&error);
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(context, context_name, close_context);
    if (!capsule)
        segsum_close(context);
    return capsule;
}

/* A request, and what it points at. */
typedef struct {
    segsum_request request;
    array_view inputs[INPUT_COUNT], output;
    packed_copies copies;
    bool wraps;
    int64_t num_segments;
    int64_t dim[SEGSUM_MAX_RANK + 1]; /* the first bad one of a longer list is among these */
} python_call;

static bool read_integer(PyObject *object, int64_t *value) {
    PyObject *integer = PyNumber_Index(object);
    *value = integer ? PyLong_AsLongLong(integer) : -1;
    Py_XDECREF(integer);
    return *value != -1 || !PyErr_Occurred();
}

/* `dim` is a tuple. */
static bool read_attributes(PyObject *num_segments, PyObject *dim, python_call *call) {
    segsum_request *request = &call->request;
    if (num_segments != Py_None) {
        request->num_segments = &call->num_segments;
        if (!read_integer(num_segments, &call->num_segments))
            return false;
    }
    if (dim == Py_None)
        return true;
    request->dim = call->dim;
    for (Py_ssize_t i = 0; i < PyTuple_Size(dim) && (size_t)i < COUNT_OF(call->dim); i++)
        if (!read_integer(PyTuple_GetItem(dim, i), &call->dim[request->dim_count++]))
            return false;
    return !PyErr_Occurred();
}

/* Either may be NULL. */
static bool read_reduction(const char *reduction, const char *empty, segsum_request *request) {
    if (reduction && !(request->reduction = reduction_named(reduction)))
        return raise_status(SEGSUM_BAD_ARGUMENT, "reduction '%s' is none of " REDUCTION_NAMES,
                            reduction);
    if (empty && !(request->empty = empty_named(empty)))
        return raise_status(SEGSUM_BAD_ARGUMENT, "empty '%s' is none of " EMPTY_NAMES, empty);
    return true;
}

/* Sees what it can in place, and has segsum/_arrays.py convert the rest. */
static bool view_argument(PyObject *object, const char *name, bool is_indices, array_view *view) {
    const segsum_tensor *tensor = &view->tensor;
    if (view_array(object, NULL, view) && (!is_indices || tensor->dtype == SEGSUM_INT64 ||
                                           (tensor->dtype == SEGSUM_INT32 && tensor->rank == 1)))
        return true;
    view_release(view);
    PyObject *converted = PyErr_Occurred() ? NULL : call_arrays_module("convert", name, object);
    const bool viewed = converted && view_array(converted, name, view);
    Py_XDECREF(converted);
    return viewed;
}

/* In C, an operator that only sums refuses int32 indices. Here it is checked as it stands, so that
 * errors have its name, and then run as the operator that takes them. */
static bool admit_int32_indices(python_call *call) {
    segsum_request *request = &call->request;
    if (request->indices.dtype != SEGSUM_INT32 || takes_reduction(request->op))
        return true;
    const segsum_operator general = operator_generalised(request->op);
    if (!general) {
        const bool is_widened = view_widen(&call->inputs[INPUT_INDICES]);
        request->indices = call->inputs[INPUT_INDICES].tensor;
        return is_widened;
    }
    segsum_request as_int64 = *request;
    as_int64.indices.dtype = SEGSUM_INT64;
    request->op = general;
    segsum_error error;
    return request_check(&as_int64, &error) == SEGSUM_OK || raise_error(&error);
}

/* `inputs` is a tuple, in the order of their roles. */
static bool read_inputs(const char *op, PyObject *inputs, python_call *call) {
    segsum_request *request = &call->request;
    request->op = operator_named(op);
    if (!request->op)
        return raise_status(SEGSUM_BAD_ARGUMENT, "there is no operator %s", op);
    Py_ssize_t place = 0;
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const char *name = input_name(request->op, role);
        if (!name)
            continue;
        PyObject *input = PyTuple_GetItem(inputs, place++);
        if (input == Py_None && is_optional(role))
            continue;
        if (!input || !view_argument(input, name, holds_indices(role), &call->inputs[role]))
            return false;
        *request_input(request, role) = call->inputs[role].tensor;
    }
    return admit_int32_indices(call);
}

static bool check_out(const array_view *out, const segsum_tensor *shape) {
    const segsum_tensor *given = &out->tensor;
    if (given->dtype != shape->dtype)
        return raise_status(SEGSUM_BAD_DTYPE, "out is %s, but the result is %s",
                            segsum_dtype_name(given->dtype), segsum_dtype_name(shape->dtype));
    if (given->rank != shape->rank ||
        memcmp(given->shape, shape->shape, (size_t)shape->rank * sizeof *shape->shape) != 0)
        return raise_status(SEGSUM_LENGTH_MISMATCH, "out has shape %s, but the result has %s",
                            format_shape(given->shape, given->rank).text,
                            format_shape(shape->shape, shape->rank).text);
    return tensor_is_packed(given) || raise_status(SEGSUM_BAD_ARGUMENT, "out is not C-contiguous");
}

/* Gives a new reference to the output. */
static PyObject *find_output(const segsum_request *request, PyObject *out, array_view *view) {
    segsum_tensor shape;
    segsum_error error;
    if (segsum_output_shape(request, &shape, &error) != SEGSUM_OK) {
        raise_error(&error);
        return NULL;
    }
    if (out == Py_None)
        out = allocate_array(&shape);
    else
        Py_INCREF(out);
    if (out && view_argument(out, "out", false, view) && check_out(view, &shape))
        return out;
    Py_XDECREF(out);
    /* A bad last id makes the shape wrong, and is then the cause to name. */
    if (request_scan_indices(request, &error) != SEGSUM_OK) {
        PyErr_Clear();
        raise_error(&error);
    }
    return NULL;
}

/* The library then takes the packed copies, and makes none of its own. */
static segsum_status find_overflow(python_call *call, segsum_error *error) {
    TRY(check_data("values", &call->request.values, error));
    TRY(request_ensure_packed(&call->request, &call->copies, error));
    return request_check_overflow(&call->request, &call->output.tensor, error);
}

/* Before the kernel runs, so that `out` is left as it was. */
static bool sums_fit(python_call *call) {
    if (call->wraps || !sums_int32(&call->request))
        return true;
    segsum_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const segsum_status status = find_overflow(call, &error);
    PyEval_RestoreThread(thread);
    if (status == SEGSUM_OVERFLOW)
        return raise_status(status, "%s, or wrap=True", error.message);
    return status == SEGSUM_OK || raise_error(&error);
}

static bool fill_output(segsum_context *context, const python_call *call) {
    const segsum_tensor *target = &call->output.tensor;
    segsum_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const segsum_status status =
        segsum_compute(context, &call->request, target->data, tensor_bytes(target), &error);
    PyEval_RestoreThread(thread);
    return status == SEGSUM_OK || raise_error(&error);
}

static PyObject *run(segsum_context *context, python_call *call, PyObject *out) {
    PyObject *output = find_output(&call->request, out, &call->output);
    if (output && sums_fit(call) && announce_write(output, "out", &call->output) &&
        fill_output(context, call))
        return output;
    Py_XDECREF(output);
    return NULL;
}

static PyObject *compute(PyObject *module, PyObject *arguments, PyObject *attributes) {
    (void)module;
    static char *names[] = {"",    "",         "",           "",          "",      "num_segments",
                            "dim", "keep_dim", "reduce_all", "reduction", "empty", NULL};
    const char *op, *reduction = NULL, *empty = NULL;
    PyObject *capsule, *inputs, *out, *num_segments = Py_None, *dim = Py_None;
    int keep_dim = false, reduce_all = false, wraps = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, attributes, "OsO!Op|$OOppss", names, &capsule, &op,
                                     &PyTuple_Type, &inputs, &out, &wraps, &num_segments, &dim,
                                     &keep_dim, &reduce_all, &reduction, &empty))
        return NULL;
    segsum_context *context = PyCapsule_GetPointer(capsule, context_name);
    python_call call = {.request = {.struct_size = sizeof call.request,
                                    .keep_dim = keep_dim,
                                    .reduce_all = reduce_all},
                        .wraps = wraps};
    const bool is_read = context && read_attributes(num_segments, dim, &call) &&
                         read_reduction(reduction, empty, &call.request) &&
                         read_inputs(op, inputs, &call);
    PyObject *output = is_read ? run(context, &call, out) : NULL;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        view_release(&call.inputs[role]);
    view_release(&call.output);
    packed_copies_free(&call.copies);
    return output;
}

/* NumPy's own from_dlpack() has no bfloat16. */
static PyObject *copy_to_numpy(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name;
    PyObject *tensor;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &tensor))
        return NULL;
    array_view view = {0};
    const bool is_viewed = view_argument(tensor, name, false, &view) &&
                           (segsum_tensor_bytes(&view.tensor) != SIZE_MAX ||
                            raise_status(SEGSUM_BAD_RANK, "%s has too many axes", name));
    PyObject *copy = is_viewed ? copy_array(&view.tensor) : NULL;
    view_release(&view);
    return copy;
}

PyMODINIT_FUNC PyInit__binding(void);
PyMODINIT_FUNC PyInit__binding(void) {
    static PyMethodDef functions[] = {
        {"open_context", open_context, METH_VARARGS},
        {"compute", (PyCFunction)(void (*)(void))compute, METH_VARARGS | METH_KEYWORDS},
        {"copy_to_numpy", copy_to_numpy, METH_VARARGS},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "segsum._binding",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = arrays_set_up() ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddStringConstant(module, "VERSION", SEGSUM_VERSION) != 0)
        Py_CLEAR(module);
    return module;
}
