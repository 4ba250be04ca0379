#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 4096 };

/* A function that can fail returns false, with why in its last parameter: a `message` of
 * MESSAGE_SIZE bytes. This writes one, printf-style, for `return FAIL(message, ...)`. */
#define FAIL(message, ...) ((void)snprintf((message), MESSAGE_SIZE, __VA_ARGS__), false)

/* Puts where it happened, and ": ", before a message. Returns false, like FAIL. */
__attribute__((format(printf, 2, 3))) bool fail_in(char *message, const char *format, ...);

/* Adds to the end of a message. */
__attribute__((format(printf, 2, 3))) void message_append(char *message, const char *format, ...);

/* For an errno that a limit of the process may have caused: where to look. Otherwise "". */
const char *advice_on_limit(int cause);

/* Passes `memory` through. On NULL it calls `when_out_of_memory`, or else exits with status 2. */
__attribute__((returns_nonnull)) void *must(void *memory);
extern void (*when_out_of_memory)(void);

#endif
