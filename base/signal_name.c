#include "base/signal_name.h"

#include <signal.h>

#define NAMED(signal) [signal] = #signal

/* The signals that end a process. glibc has sigabbrev_np() only from 2.32 on. */
static const char *const names[NSIG] = {
    NAMED(SIGABRT),   NAMED(SIGALRM), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGHUP),
    NAMED(SIGILL),    NAMED(SIGINT),  NAMED(SIGKILL), NAMED(SIGPIPE), NAMED(SIGPOLL),
    NAMED(SIGPROF),   NAMED(SIGPWR),  NAMED(SIGQUIT), NAMED(SIGSEGV), NAMED(SIGSTKFLT),
    NAMED(SIGSYS),    NAMED(SIGTERM), NAMED(SIGTRAP), NAMED(SIGUSR1), NAMED(SIGUSR2),
    NAMED(SIGVTALRM), NAMED(SIGXCPU), NAMED(SIGXFSZ),
};

const char *signal_name(int number) {
    return number > 0 && number < NSIG && names[number] ? names[number] : "a signal";
}
