/* What every result file records about the run that made it (docs/reference/result-files.md). */
#ifndef REPORTS_RUN_CONTEXT_H
#define REPORTS_RUN_CONTEXT_H

#include "reports/policy_record.h"

#include <segsum/plugin.h>

enum { RESULT_FORMAT = 1 };

typedef struct {
    const char *version, *commit, *compiler, *flags;
} build_record;
extern const build_record this_build;

typedef struct {
    char cpu[SEGSUM_NAME_SIZE], os[SEGSUM_NAME_SIZE];
    int cpu_family, cpu_model; /* on Arm, its implementer and its part; -1 if not known */
    int cpu_count;             /* that this process may use */
    size_t memory_bytes;       /* likewise */
    size_t cache_bytes;
} machine_record;
machine_record describe_machine(void);

/* An implementation on its device. */
typedef struct {
    const char *name, *device, *driver, *configuration;
    const char *revision, *code_hash; /* whose code it is; NULL or empty if not known */
    const char *clock;                /* "measured", "modelled" or "none" */
    const char *binding;              /* of threads to cores */
    int thread_count;
    const char *const *options;
    size_t option_count;
    /* What any of its claims names or assumes. The lists have room for each bit, and end in NULL.
     */
    const char *reductions[32 + 1], *empties[32 + 1];
    uint32_t flags;
    int64_t alignment;
} implementation_record;

/* A flag of a claim that spares it some cases, or some precision. */
typedef struct {
    uint32_t flag;
    const char *key, *phrase; /* in a result file, and in a report */
} assumption;
extern const assumption assumptions[]; /* ends in one without a key */

/* Counted from 1. */
typedef struct {
    int64_t index, count;
} shard;

static inline bool shard_has(shard part, size_t position) {
    return (int64_t)position % part.count == part.index - 1;
}

typedef struct {
    const char *label; /* of the machine; NULL: its CPU */
    machine_record machine;
    shard part;
    const implementation_record *implementations;
    size_t implementation_count;
    const policy_record *policy; /* may be NULL */
    char **warnings;             /* about the run as a whole */
    size_t warning_count;
    const char *incomplete; /* why the run ended early; NULL if it did not */
} run_context;

/* Prints a warning, and keeps it for the result file. */
__attribute__((format(printf, 2, 3))) void context_warn(run_context *context, const char *format,
                                                        ...);
void context_free(run_context *context);

/* Such as "tier=avx2 threads=2": what tells two runs on one device apart. `thread_count` is 0 for a
 * device other than the host. */
void describe_set_up(const char *configuration, int thread_count, char *text);

/* `kind` is "check", "bench" or "gate". */
void json_add_context(cJSON *object, const char *kind, const run_context *context);

#endif
