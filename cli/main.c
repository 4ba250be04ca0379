#include "cli/commands.h"

#include "base/early_end.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/outputs.h"
#include "core/names.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name, *operands;
    command_id id;
    command_function *run;
    const char *summary, *example;
} command;

static const command commands[] = {
    {"list", "", COMMAND_LIST, command_list, "Show the implementations, their devices and claims",
     "segsum list --impl opencl"},
    {"check", "", COMMAND_CHECK, command_check, "Hold implementations against the reference",
     "segsum check --impl ./mykernel.so --random 500 --save-failures failures"},
    {"run", " OPERATOR", COMMAND_RUN, command_run, "Make one call on your own files",
     "segsum run ragged_sum --values data.npy --row-splits indptr.npy --out sums.npy"},
    {"bench", "", COMMAND_BENCH, command_bench, "Time implementations against the device's limit",
     "segsum bench --impl openmp --sizes 1M,64M --filter ragged --json bench.json"},
    {"gate", "", COMMAND_GATE, command_gate, "Fail if a candidate is slower than a baseline",
     "segsum gate --baseline old/mykernel.so --candidate ./mykernel.so --junit gate.xml"},
    {"profile", "", COMMAND_PROFILE, command_profile,
     "Run a compiled plugin in one process, for perf, ncu or valgrind",
     "segsum profile --impl ./mykernel.so --filter ragged/zipf --benchmark_min_time=5"},
    {"simulate", " COMMAND...", COMMAND_SIMULATE, command_simulate,
     "Run a PyTorch, Triton or Numba program on a simulated GPU", "segsum simulate -- pytest"},
    {"report", " FILE...", COMMAND_REPORT, command_report,
     "Merge result files into a page, Markdown or CSV",
     "segsum report check.json bench.json --html report.html"},
};

static void print_overview(FILE *stream) {
    fputs("Usage: segsum COMMAND [options]\n\nChecks and times kernels for segmented sums and "
          "other reductions.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n            $ %s\n", commands[i].name, commands[i].summary,
                commands[i].example);
    fputs(
        "\n`segsum COMMAND --help` lists its options; `segsum --version` names this build.\n"
        "Exit status: 0 passed; 1 failed or regressed; 2 bad usage or input, nothing ran, or the\n"
        "run ended early; 3 the gate is inconclusive.\n",
        stream);
}

static void print_help(const command *chosen) {
    printf(chosen->id == COMMAND_SIMULATE ? "Usage: segsum %s [options] --%s\n\n%s.\n\n"
                                          : "Usage: segsum %s%s [options]\n\n%s.\n\n",
           chosen->name, chosen->operands, chosen->summary);
    if (chosen->id == COMMAND_RUN)
        printf("Operators: %s\n\n", OPERATOR_NAMES);
    options_print_help(chosen->id);
    printf("\nExample:\n  %s\n", chosen->example);
}

static exit_status run_command(const command *chosen, char **argv, char *message) {
    command_options options = {.program = argv[0]};
    exit_status status = STATUS_BAD_INPUT;
    const bool is_parsed = options_parse(chosen->id, argv + 2, &options, message);
    if (!options.help)
        withdraw_earlier_results(&options);
    if (!is_parsed) {
        message_append(message, " (see `segsum %s --help`)", chosen->name);
    } else if (options.help) {
        print_help(chosen);
        status = STATUS_PASSED;
    } else if (options.operands.count > 0 && !*chosen->operands) {
        status = BAD_INPUT(message, "unexpected argument '%s' (see `segsum %s --help`)",
                           options.operands.items[0], chosen->name);
    } else {
        status = chosen->run(&options, message);
    }
    options_free(&options);
    return status;
}

static exit_status dispatch(int argc, char **argv, char *message) {
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    const bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return STATUS_PASSED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("segsum %s (commit %s, %s, plugin ABI %d)\n", this_build.version, this_build.commit,
               this_build.compiler, SEGSUM_PLUGIN_ABI);
        return STATUS_PASSED;
    }
    const char *name = argv[wants_help ? 2 : 1];
    for (const command *known = commands; known < commands + COUNT_OF(commands); known++) {
        if (strcmp(known->name, name) != 0)
            continue;
        if (!wants_help)
            return run_command(known, argv, message);
        print_help(known);
        return STATUS_PASSED;
    }
    return BAD_INPUT(message, "unknown command '%s' (see `segsum --help`)", name);
}

void print_error(const char *message) {
    progress_clear();
    fputs("segsum: ", stderr);
    write_indented(stderr, message, 2);
    fputc('\n', stderr);
}

/* Or the next file to be opened would take its number, and be printed to. The stand-in is opened
 * the wrong way round, so that using it still fails. */
static void hold_closed_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    hold_closed_standard_streams();
    early_end_prepare();
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a CI log keeps up */
    char message[SEGSUM_MESSAGE_SIZE] = "";
    exit_status status = dispatch(argc, argv, message);
    fflush(stdout);
    die_of_deferred_signal();
    if (status != STATUS_PASSED && *message)
        print_error(message);
    if (ferror(stdout)) {
        print_error("cannot write to standard output: it is closed or full");
        status = STATUS_BAD_INPUT;
    }
    return (int)status;
}
