#include "base/progress.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Often enough that a log looks alive, and seldom enough that it can be read. */
static const double seconds_between_lines = 30;

/* Each part of a run counts its seconds from 0, and a silence goes on from one into the next. */
static bool is_line_due(double seconds) {
    static double latest, silence;
    silence += fmax(seconds - latest, 0);
    latest = seconds;
    const bool is_due = silence >= seconds_between_lines;
    silence = is_due ? 0 : silence;
    return is_due;
}

void progress_show(const char *task, double share, double seconds) {
    const bool is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && !is_line_due(seconds))
        return;
    char left[32] = "";
    if (share > 0 && seconds > 1) {
        const int estimate = (int)(seconds * (1 - share) / share);
        snprintf(left, sizeof left, ", %d:%02d left", estimate / 60, estimate % 60);
    }
    char *line = format_text("[%2.0f%%%s] %.55s", 100 * share, left, task);
    fflush(stdout);
    fputs(is_terminal ? "\r" : "", stderr);
    write_padded(stderr, line, 0);
    fputs(is_terminal ? "\033[K" : "\n", stderr);
    free(line);
}

void progress_clear(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
