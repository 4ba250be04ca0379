#include "base/early_end.h"

#include "base/list.h"
#include "base/progress.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

enum { STATUS_UNFINISHED = 2, STATUS_OF_SIGNALS = 128 };

/* Set aside for the rescues. The memory is never touched, so it costs only addresses. */
enum { RESERVED_BYTES = 16 << 20 };
static void *reserved_memory;
static int reserved_descriptor = -1;

static rescue *rescues;

static const struct {
    int number;
    const char *reason;
} stop_signals[] = {
    {SIGINT, "interrupted by SIGINT"},
    {SIGTERM, "stopped by SIGTERM"},
    {SIGHUP, "stopped by SIGHUP"},
    {SIGPIPE, "stopped by SIGPIPE: the reader of its output has gone"},
    {SIGXCPU, "stopped by SIGXCPU: out of processor time (see `ulimit -t`)"},
};
static atomic_int deferred_signal;

static _Thread_local bool is_other_thread;
static _Atomic(const char *) other_threads_reason;

void leave_early_end_to_main_thread(void) {
    is_other_thread = true;
}

void rescue_begin(rescue *added) {
    added->outer = rescues;
    rescues = added;
}

void rescue_end(const rescue *innermost) {
    rescues = innermost->outer;
}

void end_early(const char *format, ...) {
    char reason[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (is_other_thread) {
        other_threads_reason = reason;
        for (;;)
            pause();
    }
    free(reserved_memory);
    close(reserved_descriptor);
    reserved_memory = NULL, reserved_descriptor = -1;
    progress_clear();
    /* One that runs out of memory itself comes back here, and the others still get their turn. */
    while (rescues) {
        const rescue *next = rescues;
        rescue_end(next);
        next->save(next->work, reason);
    }
    fflush(stdout);
    make_loggable(reason);
    fprintf(stderr, "segsum: incomplete: %s\n", reason);
    die_of_deferred_signal();
    _exit(STATUS_UNFINISHED);
}

static void end_for_lack_of_memory(void) {
    end_early("segsum ran out of memory");
}

static void note_signal(int number) {
    if (!deferred_signal)
        deferred_signal = number;
}

static void do_nothing(int number) {
    (void)number;
}

void early_end_prepare(void) {
    when_out_of_memory = end_for_lack_of_memory;
    reserved_memory = must(malloc(RESERVED_BYTES));
    reserved_descriptor = open("/", O_PATH | O_CLOEXEC);
    /* A write past `ulimit -f` then fails as any other does. SIG_IGN would pass to the workers. */
    signal(SIGXFSZ, do_nothing);
}

/* Without SA_RESTART, so that a read from a silent pipe ends too. What nohup ignores stays so. */
void defer_signals(void) {
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction before;
        sigaction(stop_signals[i].number, NULL, &before);
        if (before.sa_handler != SIG_IGN)
            sigaction(stop_signals[i].number, &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

void end_early_if_signalled(void) {
    for (size_t i = 0; deferred_signal && i < COUNT_OF(stop_signals); i++)
        if (stop_signals[i].number == deferred_signal)
            end_early("%s", stop_signals[i].reason);
    const char *reason = other_threads_reason;
    if (reason)
        end_early("%s", reason);
}

void die_of_deferred_signal(void) {
    if (!deferred_signal)
        return;
    signal(deferred_signal, SIG_DFL);
    raise(deferred_signal);
    _exit(STATUS_OF_SIGNALS + deferred_signal); /* a container's first process cannot die so */
}
