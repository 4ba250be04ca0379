#include "reports/run_context.h"

#include "base/allowance.h"
#include "base/list.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <time.h>

/* Not through glob(), which frees twice when an allocation fails. */
static size_t largest_cache_bytes(void) {
    enum { MOST_CACHES = 8 };
    size_t largest = 0;
    for (int i = 0; i < MOST_CACHES; i++) {
        char path[64];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", i);
        size_t kibibytes = 0;
        scan_file(path, "%zuK", &kibibytes);
        largest = MAX(largest, kibibytes << 10);
    }
    return largest;
}

machine_record describe_machine(void) {
    struct utsname system;
    uname(&system);
    machine_record machine = {
        .cpu_family = -1,
        .cpu_model = -1,
        .cpu_count = allowed_cpu_count(),
        .memory_bytes = allowed_memory_bytes(),
        .cache_bytes = largest_cache_bytes(),
    };
    snprintf(machine.os, sizeof machine.os, "%s %s %s", system.sysname, system.release,
             system.machine);
    snprintf(machine.cpu, sizeof machine.cpu, "%s", system.machine); /* Arm gives no model name */
    scan_file("/proc/cpuinfo", "model name : %255[^\n]", machine.cpu);
    scan_file("/proc/cpuinfo", "cpu family : %d", &machine.cpu_family);
    scan_file("/proc/cpuinfo", "model : %d", &machine.cpu_model);
    scan_file("/proc/cpuinfo", "CPU implementer : %i", &machine.cpu_family);
    scan_file("/proc/cpuinfo", "CPU part : %i", &machine.cpu_model);
    return machine;
}

void context_warn(run_context *context, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *kept = must(strdup(text));
    LIST_APPEND(context->warnings, context->warning_count) = kept;
    fflush(stdout);
    fputs("warning: ", stderr);
    write_padded(stderr, text, 0);
    fputc('\n', stderr);
}

void context_free(run_context *context) {
    for (size_t i = 0; i < context->warning_count; i++)
        free(context->warnings[i]);
    free(context->warnings);
}

void describe_set_up(const char *configuration, int thread_count, char *text) {
    snprintf(text, MESSAGE_SIZE, "%s", configuration);
    if (thread_count > 0 && !strstr(configuration, "threads="))
        message_append(text, "%s%d thread%s", *text ? ", " : "", thread_count,
                       thread_count == 1 ? "" : "s");
}

const assumption assumptions[] = {
    {SEGSUM_NEEDS_NON_NEGATIVE_IDS, "needs_non_negative_ids", "non-negative ids"},
    {SEGSUM_NEEDS_NO_NAN, "needs_no_nan", "no NaN in a max or min"},
    {SEGSUM_NARROW_ACCUMULATOR, "narrow_accumulator", "halves added in half precision"},
    {0}};

static void add_implementation(cJSON *object, const implementation_record *record) {
    json_add_text(object, "impl", record->name);
    json_add_text(object, "revision", record->revision);
    json_add_text(object, "code_hash",
                  record->code_hash && *record->code_hash ? record->code_hash : NULL);
    json_add_text(object, "device", record->device);
    json_add_text(object, "driver", record->driver);
    json_add_text(object, "configuration", record->configuration);
    json_add_text(object, "clock", record->clock);
    if (record->thread_count > 0)
        json_add_number(object, "threads", record->thread_count);
    json_add_text(object, "binding", record->binding);
    json_add_texts(object, "options", record->options, record->option_count);
    if (*record->reductions)
        json_add_texts(object, "reductions", record->reductions, count_texts(record->reductions));
    if (*record->empties)
        json_add_texts(object, "empties", record->empties, count_texts(record->empties));
    for (const assumption *known = assumptions; known->key; known++)
        if (record->flags & known->flag)
            must(cJSON_AddTrueToObject(object, known->key));
    if (record->alignment > 0)
        json_add_number(object, "alignment", (double)record->alignment);
}

void json_add_context(cJSON *object, const char *kind, const run_context *context) {
    char date[32];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%FT%T+00:00", gmtime(&now.tv_sec));
    json_add_number(object, "format", RESULT_FORMAT);
    json_add_text(object, "kind", kind);
    json_add_text(object, "incomplete", context->incomplete);
    json_add_text(object, "date", date);
    json_add_number(object, "date_nanoseconds", (double)now.tv_nsec);

    cJSON *machine = must(cJSON_AddObjectToObject(object, "machine"));
    json_add_text(machine, "label", context->label ? context->label : context->machine.cpu);
    json_add_text(machine, "cpu", context->machine.cpu);
    if (context->machine.cpu_family >= 0 && context->machine.cpu_model >= 0) {
        json_add_number(machine, "cpu_family", context->machine.cpu_family);
        json_add_number(machine, "cpu_model", context->machine.cpu_model);
    }
    json_add_number(machine, "cpus", context->machine.cpu_count);
    json_add_number(machine, "memory_bytes", (double)context->machine.memory_bytes);
    json_add_number(machine, "cache_bytes", (double)context->machine.cache_bytes);
    json_add_text(machine, "os", context->machine.os);

    cJSON *build = must(cJSON_AddObjectToObject(object, "build"));
    json_add_text(build, "version", this_build.version);
    json_add_text(build, "commit", this_build.commit);
    json_add_text(build, "compiler", this_build.compiler);
    json_add_text(build, "flags", this_build.flags);

    cJSON *part = must(cJSON_AddObjectToObject(object, "shard"));
    json_add_number(part, "index", (double)context->part.index);
    json_add_number(part, "count", (double)context->part.count);

    cJSON *implementations = must(cJSON_AddArrayToObject(object, "implementations"));
    for (size_t i = 0; i < context->implementation_count; i++)
        add_implementation(json_append_object(implementations), &context->implementations[i]);
    json_add_policy(object, context->policy);
    if (context->warning_count > 0)
        json_add_texts(object, "warnings", (const char *const *)context->warnings,
                       context->warning_count);
}
