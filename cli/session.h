/* What the commands share: the program's own files, the implementations and the cases asked for. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/modelled_gpus.h"
#include "cli/options.h"
#include "conformance/checker.h"

/* Not to be copied once open: its parts point at each other. */
typedef struct {
    const command_options *options;
    char *plugin_folder, *corpus_folder, *large_folder, *workload_folder, *worker_program;
    char *python_worker, *simulator_folder, *benchmark_module, *rerun_command;
    worker_settings workers;
    gpu_list gpus; /* of --gpu, whose settings stand in for those */
    case_selection selection;
    case_set files;
    team_policy policy;
    run_context context;
    implementation *impls;
    implementation_record *records;
    loaded_code *code; /* of each, if it is tracked */
    bool tracks_code;  /* set before session_start(), by a command that writes results */
    size_t impl_count;
} session;

/* Cannot fail: it only works out paths and defaults. */
void session_open(session *opened, const command_options *options, worker_purpose purpose);
void session_close(session *current);

/* For a rescue: the results that are written from here on say why the run ended early. */
void session_mark_incomplete(session *current, const char *reason);

/* Reads --cases, or else `built_in_folder`. */
bool session_read_cases(session *current, const char *built_in_folder, char *message);

/* Starts a worker for each name and each --gpu; with no names, for every plugin that there is. */
bool session_start(session *current, text_list names, char *message);
/* Fails if an implementation that the user named has refused to open, or if one along
 * SEGSUM_PLUGIN_PATH does not load. */
bool session_require_named(const session *current, char *message);
/* For a command that gives no verdict on it: says if a plugin under --simulate launched nothing. */
void session_tell_of_no_kernel(const session *current);
bool session_has_built_in(const session *current, const implementation *impl);

/* Fails if it cannot be open while the other workers are, as taking turns needs. */
bool can_take_turns(const implementation *impl, char *message);

/* For a suite of the built-in cases: adds the small cases, and the sweeps unless --no-sweeps. */
void session_add_sweeps(const session *current, case_suite *suite);
/* For one check on these settings. */
checker session_checker(session *current, const case_suite *suite, check_results *results);

#endif
