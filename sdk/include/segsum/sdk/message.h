#ifndef SEGSUM_SDK_MESSAGE_H
#define SEGSUM_SDK_MESSAGE_H

#include <segsum/plugin.h>
#include <stdio.h>

/* Writes a printf-style reason and evaluates to `status`, for `return SEGSUM_FAIL(...)`. */
#define SEGSUM_FAIL(message, status, ...)                                                          \
    ((void)snprintf((message), SEGSUM_MESSAGE_SIZE, __VA_ARGS__), (segsum_status)(status))

#endif
