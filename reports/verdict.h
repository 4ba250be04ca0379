#ifndef REPORTS_VERDICT_H
#define REPORTS_VERDICT_H

typedef enum {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_CRASH,
    VERDICT_TIMEOUT,
    VERDICT_SKIP,
    VERDICT_COUNT,
} verdict;

static inline const char *verdict_name(verdict value) {
    static const char *const names[] = {"pass", "fail", "crash", "timeout", "skip"};
    return names[value];
}

/* For the console, where a failure should stand out. */
static inline const char *verdict_label(verdict value) {
    static const char *const labels[] = {"ok", "FAIL", "CRASH", "TIMEOUT", "skip"};
    return labels[value];
}

static inline int verdict_is_failure(verdict value) {
    return value != VERDICT_PASS && value != VERDICT_SKIP;
}

#endif
