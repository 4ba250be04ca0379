#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool fail_in(char *message, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    message_append(message, ": %s", cause);
    return false;
}

void message_append(char *message, const char *format, ...) {
    const size_t length = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, MESSAGE_SIZE - length, format, arguments);
    va_end(arguments);
}

const char *advice_on_limit(int cause) {
    switch (cause) {
    case EFBIG:
        return " (see `ulimit -f`)";
    case EMFILE:
        return " (see `ulimit -n`)";
    case EAGAIN:
        return " (see `ulimit -u`)";
    case ENOMEM:
        return " (see `ulimit -v` and --max-memory)";
    default:
        return "";
    }
}

void (*when_out_of_memory)(void);

void *must(void *memory) {
    if (memory)
        return memory;
    if (when_out_of_memory)
        when_out_of_memory();
    fputs("segsum: out of memory\n", stderr);
    exit(2);
}
