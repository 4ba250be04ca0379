#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

typedef enum {
    STATUS_PASSED = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_INCONCLUSIVE = 3,
} exit_status;

/* Whatever a command leaves in `message` is printed as an error. */
typedef exit_status command_function(const command_options *options, char *message);

command_function command_list, command_check, command_run, command_bench, command_gate,
    command_profile, command_report, command_simulate;

void print_error(const char *message);

/* For `return BAD_INPUT(message, ...)`. */
#define BAD_INPUT(message, ...) ((void)FAIL(message, __VA_ARGS__), STATUS_BAD_INPUT)

#endif
