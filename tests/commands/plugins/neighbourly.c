/* The serial ragged sum, in a plugin that notices other workers. NEIGHBOURLY names what it does
 * about them. Each worker adds a line to the file `workers`. */
#include "core/plugin_file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Of the sweeps at which it acts. */
enum { TRIGGER_WIDTH = 768, DAWDLING_ROWS = 65837, RACING_ROWS = 3001 };

static segsum_plugin serial, plugin;
static int presence;
static bool is_first, has_called;

static bool does(const char *habit) {
    const char *chosen = getenv("NEIGHBOURLY");
    return chosen && strcmp(chosen, habit) == 0;
}

static bool has_neighbour(void) {
    struct flock others = {.l_type = F_WRLCK};
    return fcntl(presence, F_GETLK, &others) == 0 && others.l_type != F_UNLCK;
}

static segsum_status open_device(const segsum_open_request *request, void **device,
                                 segsum_device_info *info, char *message) {
    (void)request, (void)device, (void)message;
    presence = open("workers", O_RDWR | O_CREAT | O_APPEND, 0600);
    is_first = lseek(presence, 0, SEEK_END) == 0;
    dprintf(presence, "%d\n", (int)getpid());
    info->kind = does("is-a-gpu") ? SEGSUM_KIND_GPU : SEGSUM_KIND_CPU;
    if (does("is-exclusive") && has_neighbour()) {
        close(creat("met", 0600));
        return SEGSUM_UNAVAILABLE;
    }
    fcntl(presence, F_SETLK, &(struct flock){.l_type = F_RDLCK});
    return SEGSUM_OK;
}

static void close_device(void *device) {
    (void)device;
    if (does("others-crash-on-close") && !is_first)
        _exit(9);
}

/* So a test need not hope that a second job gets its turn. */
static void meet(void) {
    if (!is_first)
        close(creat("met", 0600));
    while (getenv("MEETS") && access("met", F_OK) != 0)
        usleep(1000);
}

/* Two calls at once cannot both have the lock. */
static segsum_status run_and_tell(void *device, const segsum_call *call, char *message) {
    const bool is_racing = call->row_count == RACING_ROWS;
    const int calls = open("calls", O_RDONLY | O_CREAT, 0600);
    if (flock(calls, (is_racing ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0)
        close(creat("crowded", 0600));
    const segsum_status status = serial.run(device, call, message);
    close(calls);
    return status;
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    if (!has_called)
        meet();
    has_called = true;
    if (does("others-signal") && !is_first) {
        kill(getppid(), SIGTERM);
        pause();
    }
    if (does("others-are-killed") && !is_first)
        raise(SIGXCPU);
    if (does("dawdles") && call->row_count == DAWDLING_ROWS) {
        usleep(100000);
        const int calls = open("calls", O_WRONLY | O_CREAT | O_APPEND, 0600);
        dprintf(calls, ".");
        close(calls);
    }
    if (call->width == TRIGGER_WIDTH && has_neighbour()) {
        if (does("stalls"))
            pause();
        if (does("starves"))
            return SEGSUM_OUT_OF_MEMORY;
    }
    return (does("races") ? run_and_tell : serial.run)(device, call, message);
}

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_claim claim = {SEGSUM_RAGGED, SEGSUM_FLOAT32};
    char message[SEGSUM_MESSAGE_SIZE];
    const segsum_plugin *table;
    if (plugin_load(SERIAL_PATH, &table, message) != SEGSUM_OK)
        abort();
    plugin = serial = *table;
    plugin.name = "neighbourly";
    plugin.claims = &claim;
    plugin.claim_count = 1;
    plugin.max_threads = does("races") || does("dawdles") ? 2 : 1;
    plugin.run = run;
    plugin.open = open_device;
    plugin.close = close_device;
    return &plugin;
}
