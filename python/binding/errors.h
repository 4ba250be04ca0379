#ifndef PYTHON_BINDING_ERRORS_H
#define PYTHON_BINDING_ERRORS_H

#include <Python.h>

#include "core/error.h"

/* Each sets the exception that segsum/_errors.py makes of it, and returns false. */
bool raise_error(const segsum_error *error);
__attribute__((format(printf, 2, 3))) bool raise_status(segsum_status status, const char *format,
                                                        ...);

#endif
