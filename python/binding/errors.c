#include "python/binding/errors.h"

#include <stdarg.h>

bool raise_error(const segsum_error *error) {
    PyObject *errors = PyImport_ImportModule("segsum._errors");
    if (!errors)
        return false;
    PyObject *exception =
        PyObject_CallMethod(errors, "from_library", "sLy", segsum_status_name(error->status),
                            (long long)error->position, error->message);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_DECREF(errors);
    return false;
}

bool raise_status(segsum_status status, const char *format, ...) {
    segsum_error error = {.status = status, .position = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return raise_error(&error);
}
