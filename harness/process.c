#include "harness/process.h"

#include "base/clock.h"
#include "harness/worker/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Waits are counted in slices, so that time spent suspended is not held against the child. */
static const double wait_slice = 0.25, exit_slice = 0.001;

enum { COULD_NOT_RUN = 127 }; /* the exit status, as in a shell */

_Noreturn static void become_child(const char *const *arguments, const char *const *settings,
                                   bool interactive, int channel, int output) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Either may have the very number that the other is about to take. */
    channel = fcntl(channel, F_DUPFD_CLOEXEC, WORKER_CHANNEL + 1);
    output = fcntl(output, F_DUPFD_CLOEXEC, WORKER_CHANNEL + 1);
    dup2(channel, WORKER_CHANNEL);
    if (!interactive) {
        setpgid(0, 0); /* so that whatever it starts can be killed with it */
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a plugin may crash on every case */
    }
    for (; *settings; settings++)
        putenv((char *)*settings);
    execvp(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(COULD_NOT_RUN);
}

bool process_start(child_process *child, const char *const *arguments, const char *const *settings,
                   bool interactive, char *message) {
    int channel[2] = {-1, -1}, output[2] = {-1, -1};
    pid_t pid = -1;
    fflush(NULL);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 &&
        pipe2(output, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0)
        become_child(arguments, settings, interactive, channel[1], output[1]);
    const int cause = errno;
    close(channel[1]);
    close(output[1]);
    if (pid < 0) {
        close(channel[0]);
        close(output[0]);
        return FAIL(message, "cannot start a worker: %s", strerror(cause));
    }
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    *child = (child_process){.pid = pid, .channel = channel[0], .output = output[0]};
    return true;
}

static void collect_printed(child_process *child) {
    char fresh[1 << 16]; /* all that a pipe holds */
    const ssize_t count = read(child->output, fresh, sizeof fresh);
    if (count == 0) {
        close(child->output);
        child->output = -1;
    }
    if (count <= 0)
        return;
    const size_t taken = MIN((size_t)count, PRINTED_TAIL_BYTES);
    const size_t kept = MIN(child->printed_bytes, PRINTED_TAIL_BYTES - taken);
    memmove(child->printed, child->printed + child->printed_bytes - kept, kept);
    for (size_t i = 0; i < taken; i++) {
        const char byte = fresh[count - taken + i];
        child->printed[kept + i] = (char)(byte ? byte : '?');
    }
    child->printed_bytes = kept + taken;
    child->printed[child->printed_bytes] = '\0';
}

/* Returns whether `channel` is ready, and takes the time that it waited off *seconds. */
static bool wait_a_slice(child_process *child, int channel, double slice, double *seconds) {
    struct pollfd watched[] = {{channel, POLLIN, 0}, {child->output, POLLIN, 0}};
    const double start = clock_seconds();
    poll(watched, 2, 1 + (int)(MIN(slice, *seconds) * 1000));
    if (watched[1].revents)
        collect_printed(child);
    const double waited = clock_seconds() - start;
    *seconds -= MIN(waited, 2 * wait_slice);
    return watched[0].revents != 0;
}

bool process_await(child_process *child, double seconds) {
    while (seconds > 0)
        if (wait_a_slice(child, child->channel, wait_slice, &seconds))
            return true;
    return false;
}

void process_pause(child_process *child) {
    siginfo_t ignored;
    kill(child->pid, SIGSTOP);
    waitid(P_PID, (id_t)child->pid, &ignored, WSTOPPED | WEXITED | WNOWAIT);
    child->is_paused = true;
}

void process_resume(child_process *child) {
    if (child->is_paused)
        kill(child->pid, SIGCONT);
    child->is_paused = false;
}

int process_end(child_process *child, double seconds) {
    process_resume(child);
    close(child->channel);
    int status = 0;
    bool exited;
    while (!(exited = waitpid(child->pid, &status, WNOHANG) != 0) && seconds > 0)
        wait_a_slice(child, -1, exit_slice, &seconds);
    if (!exited) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL);
        waitpid(child->pid, &status, 0);
    }
    collect_printed(child);
    close(child->output);
    child->pid = 0;
    child->had_to_be_killed = !exited;
    child->could_not_run = WIFEXITED(status) && WEXITSTATUS(status) == COULD_NOT_RUN;
    return status;
}

void process_forget_printed(child_process *child) {
    child->printed_bytes = 0;
    child->printed[0] = '\0';
}
