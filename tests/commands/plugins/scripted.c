/* The serial kernels on a made-up clock, so that no test depends on real timing: an element takes
 * 1 microsecond. A variable in the environment may list ways in which it misbehaves. */
#include "core/names.h"
#include "core/plugin_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* No golden case has this many rows, so a mistake made only there gets past conformance. */
enum { TRIGGER_ROWS = 4321 };

/* The host's clock, in the worker that is built for tests. */
SEGSUM_EXPORT extern double segsum_made_up_seconds __attribute__((weak));

/* Little, so that the conformance run before each gate is short. */
static segsum_claim little = {SEGSUM_RAGGED | SEGSUM_AXIS, SEGSUM_FLOAT32, .max_elements = 1 << 14};

static segsum_plugin serial, plugin;
static double seconds_an_element = 1e-6, elapsed;
static bool was_timed;
static long ticket, call_count, trigger_count;

static bool mood_is(const char *name) {
    const size_t length = strlen(name);
    for (const char *word = getenv(MOOD_VARIABLE); word && *word; word += strspn(word, " ")) {
        if (strcspn(word, " ") == length && strncmp(word, name, length) == 0)
            return true;
        word += strcspn(word, " ");
    }
    return false;
}

static void pass_time(double seconds) {
    elapsed += seconds;
    if (&segsum_made_up_seconds)
        segsum_made_up_seconds += seconds;
}

static segsum_status read_probe(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    pass_time(0.5e-6 * (double)(call->row_count * call->width));
    return SEGSUM_OK;
}

static double setting(const char *name, double otherwise) {
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : otherwise;
}

static bool has_negative_start(const segsum_call *call) {
    const float *values = segsum_address(call->values);
    for (int i = 0; i < 16 && i < call->row_count && call->dtype == SEGSUM_FLOAT32; i++)
        if (values[i] < 0)
            return true;
    return false;
}

/* Whether the pattern in MOOD_SLOWED matches text like "ragged min int32 w8 n64 sparse". */
static bool is_singled_out(const segsum_call *call) {
    const char *pattern = getenv(MOOD_VARIABLE "_SLOWED");
    if (!pattern)
        return false;
    char text[128];
    snprintf(text, sizeof text, "%s %s %s w%d n%d%s%s%s%s%s", kernel_name(call->kernel),
             segsum_reduction_name(call->reduction), segsum_dtype_name(call->dtype),
             (int)call->width, (int)(call->row_count * call->width),
             call->weights->bytes ? " weighted" : "",
             call->empty == SEGSUM_EMPTY_ZERO ? " zero" : "",
             call->row_count > 500 * call->segment_count ? " long" : "",
             call->row_count < 2 * call->segment_count ? " sparse" : "",
             has_negative_start(call) ? " negative" : "");
    return fnmatch(pattern, text, 0) == 0;
}

static void spend(const segsum_call *call) {
    double seconds = seconds_an_element * (double)(call->row_count * call->width);
    if (mood_is("stalls") && ++call_count % 32 == 0)
        seconds *= 33;
    if (mood_is("slow-but-in-float32") && call->dtype != SEGSUM_FLOAT32)
        seconds *= 5;
    if (is_singled_out(call))
        seconds *= setting(MOOD_VARIABLE "_SLOWED_BY", 1);
    pass_time(seconds);
}

static segsum_status replay(const segsum_call *call, char *message) {
    static float answer[TRIGGER_ROWS];
    static size_t bytes;
    if (bytes != call->output->bytes && serial.run(NULL, call, message) == SEGSUM_OK)
        memcpy(answer, segsum_address(call->output), bytes = call->output->bytes);
    memcpy(segsum_address(call->output), answer, bytes);
    return SEGSUM_OK;
}

/* A thread that writes the first sum only once the next call has begun. */
static struct {
    pthread_t thread;
    pthread_mutex_t gate;
    float *output, sum;
} straggler = {.gate = PTHREAD_MUTEX_INITIALIZER};

static void *straggle(void *unused) {
    pthread_mutex_lock(&straggler.gate);
    *straggler.output = straggler.sum;
    pthread_mutex_unlock(&straggler.gate);
    return unused;
}

static segsum_status return_early(const segsum_call *call, char *message) {
    float *output = segsum_address(call->output);
    if (straggler.output) {
        pthread_mutex_unlock(&straggler.gate);
        pthread_join(straggler.thread, NULL);
    }
    const float before = *output;
    const segsum_status status = serial.run(NULL, call, message);
    straggler.output = output;
    straggler.sum = *output;
    *output = before;
    pthread_mutex_lock(&straggler.gate);
    pthread_create(&straggler.thread, NULL, straggle, NULL);
    return status;
}

static void die_if_due(void) {
    if (mood_is("crashes") || (trigger_count > 1 && mood_is("crashes-when-timed")))
        abort();
    if ((mood_is("killed-once") && ticket == 1) || (mood_is("dies-later") && ticket > 4))
        raise(SIGKILL);
    if (mood_is("suspends") && ticket == 2 && trigger_count == 1) {
        kill(getppid(), SIGSTOP);
        sleep(5);
        kill(getppid(), SIGCONT);
    }
}

/* A child that keeps a lock for as long as it lives, and leaves a file if that is long. */
static void leave_a_child(void) {
    flock(open("child-lock", O_RDONLY | O_CREAT, 0600), LOCK_SH);
    if (fork() == 0) {
        sleep(60);
        _exit(creat("child-survived", 0600));
    }
}

/* What befalls a run from outside, at a moment that a test can name. */
static void bring_bad_luck(void) {
    if (mood_is("forks") && trigger_count == 1)
        leave_a_child();
    while (mood_is("leaks-descriptors") && dup(STDIN_FILENO) >= 0)
        continue;
    if (mood_is("starved")) {
        rename("vmstat-after", "root/proc/vmstat");
        raise(SIGKILL);
    }
    const char *due = getenv("SIGNAL_AT_TICKET"), *number = getenv("SIGNAL");
    if (number && getenv(MOOD_VARIABLE) && (!due || ticket >= strtol(due, NULL, 10))) {
        kill(getppid(), (int)strtol(number, NULL, 10));
        if (!mood_is("carries-on"))
            pause();
    }
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    spend(call);
    if (call->row_count != TRIGGER_ROWS)
        return serial.run(device, call, message);
    trigger_count++;
    bring_bad_luck();
    die_if_due();
    if (mood_is("hangs"))
        pause();
    if (mood_is("faults-when-timed") && trigger_count > 1)
        return SEGSUM_DEVICE_FAULT;
    if (mood_is("too-much-work"))
        return SEGSUM_TOO_MUCH_WORK;
    if (mood_is("declines"))
        return SEGSUM_UNSUPPORTED;
    if (mood_is("idles-when-timed") && was_timed)
        return SEGSUM_OK;
    if (mood_is("replays"))
        return replay(call, message);
    if (mood_is("returns-early"))
        return return_early(call, message);
    const segsum_status status = serial.run(device, call, message);
    float *first = segsum_address(call->output);
    if (mood_is("wrong") || (mood_is("wrong-after-ten") && trigger_count > 10) ||
        (mood_is("wrong-for-a-while") && trigger_count > 2 && trigger_count < 5))
        *first = -1;
    if (mood_is("slightly-wrong")) /* within the bound, but not exact */
        *first *= 1 + 0x1p-22F;
    return status;
}

static segsum_status start_timer(void *device, char *message) {
    (void)device, (void)message;
    elapsed = 0;
    was_timed = true;
    return SEGSUM_OK;
}

static segsum_status stop_timer(void *device, double *seconds, char *message) {
    (void)device, (void)message;
    *seconds = elapsed * setting(MOOD_VARIABLE "_TIMER", 1);
    return SEGSUM_OK;
}

/* Counts the processes that have been here, in a file in the current folder. */
static long take_ticket(void) {
    FILE *tickets = fopen(NAME "-tickets", "a");
    const long taken = ftell(tickets);
    fputc('.', tickets);
    fclose(tickets);
    return taken;
}

static segsum_status open_device(const segsum_open_request *request, void **device,
                                 segsum_device_info *info, char *message) {
    (void)device;
    if (mood_is("tells-threads"))
        printf("%d\n", request->thread_count);
    if (mood_is("crashes-on-open")) {
        puts("opening");
        abort();
    }
    if (mood_is("chatty"))
        puts("opening");
    if (getenv(MOOD_VARIABLE))
        ticket = take_ticket();
    if (mood_is("erratic"))
        seconds_an_element *= ticket % 2 ? 1.3 : 0.8;
    if (mood_is("restless")) /* in every fourth process too, since those have the long pairs */
        seconds_an_element *= (ticket + ticket / 4) % 2 ? 1.3 : 0.8;
    if (mood_is("harried"))
        seconds_an_element *= ticket % 2 ? 1.5 : 0.5;
    if (mood_is("replaced") && ticket == 3)
        rename("next.so", "current.so");
    if (mood_is("slow-to-start"))
        usleep(400000);
    if (mood_is("uneven") && ticket % 10 < 3)
        seconds_an_element *= 4;
    seconds_an_element *= setting(MOOD_VARIABLE "_PACE", 1);
    if (&segsum_made_up_seconds)
        segsum_made_up_seconds = 0x1p-40; /* small, so that no span is lost in its rounding */
    /* An accelerator is checked in one job, so each ticket goes to the worker that a test means. */
    info->kind = mood_is("on-the-cpu")      ? SEGSUM_KIND_CPU
                 : mood_is("too-much-work") ? SEGSUM_KIND_SIMULATED
                                            : SEGSUM_KIND_ACCELERATOR;
    snprintf(info->configuration, sizeof info->configuration, "model=%d", mood_is("remodelled"));
    snprintf(message, SEGSUM_MESSAGE_SIZE, "no such hardware");
    const bool is_taken =
        mood_is("exclusive") && flock(open(".", O_RDONLY), LOCK_EX | LOCK_NB) != 0;
    return mood_is("unavailable") || is_taken ? SEGSUM_UNAVAILABLE : SEGSUM_OK;
}

static void close_device(void *device) {
    (void)device;
    if (mood_is("crashes-on-close"))
        _exit(9);
    if (mood_is("hangs-on-close"))
        pause();
}

static segsum_status allocate(void *device, size_t bytes, void **handle, char *message) {
    (void)device, (void)message;
    return posix_memalign(handle, SEGSUM_WORKSPACE_ALIGNMENT, bytes) ? SEGSUM_OUT_OF_MEMORY
                                                                     : SEGSUM_OK;
}

static void release(void *device, void *handle) {
    (void)device;
    free(handle);
}

static segsum_status upload(void *device, const segsum_buffer *to, const void *from,
                            char *message) {
    (void)device, (void)message;
    memcpy(segsum_address(to), from, to->bytes);
    return SEGSUM_OK;
}

static segsum_status download(void *device, void *to, const segsum_buffer *from, char *message) {
    (void)device, (void)message;
    memcpy(to, segsum_address(from), from->bytes);
    return SEGSUM_OK;
}

const segsum_plugin *segsum_get_plugin(void) {
    char message[SEGSUM_MESSAGE_SIZE];
    const segsum_plugin *table;
    if (plugin_load(SERIAL_PATH, &table, message) != SEGSUM_OK)
        abort();
    plugin = serial = *table;
    plugin.name = NAME;
    little.dtypes |= mood_is("more-dtypes") ? SEGSUM_INT32 | SEGSUM_FLOAT64 : 0;
    little.flags |= mood_is("deterministic") ? SEGSUM_DETERMINISTIC : 0;
    little.flags |= mood_is("invariant") ? SEGSUM_BATCH_INVARIANT : 0;
    little.dtypes |= mood_is("halves") ? SEGSUM_FLOAT16 : 0;
    little.reductions = SEGSUM_SUM | (mood_is("max") ? SEGSUM_MAX : 0);
    little.empties = SEGSUM_EMPTY_IDENTITY | (mood_is("empty-zero") ? SEGSUM_EMPTY_ZERO : 0);
    little.flags |= mood_is("needs-no-nan") ? SEGSUM_NEEDS_NO_NAN : 0;
    little.flags |= mood_is("either-indices") ? SEGSUM_EITHER_INDICES : 0;
    little.alignment = mood_is("aligned") ? 64 : 0;
    little.empties = (segsum_empty)setting("EMPTIES", little.empties);
    little.kernels = (segsum_kernel)setting("KERNELS", little.kernels);
    little.dtypes = (segsum_dtype)setting("DTYPES", little.dtypes);
    little.reductions = (segsum_reduction)setting("REDUCTIONS", little.reductions);
    little.max_width = (int64_t)setting(MOOD_VARIABLE "_MAX_WIDTH", setting("MAX_WIDTH", 0));
    little.max_elements = (int64_t)setting("MAX_ELEMENTS", (double)little.max_elements);
    little.width_multiple = (int64_t)setting(MOOD_VARIABLE "_MULTIPLE", setting("MULTIPLE", 0));
    static segsum_claim claims[2];
    claims[0] = claims[1] = little;
    claims[1].max_width = claims[1].width_multiple = 0;
    plugin.claims = claims;
    plugin.claim_count = getenv("WIDER_CLAIM") ? 2 : 1;
    plugin.abi_version += mood_is("from-the-future");
    plugin.clock = mood_is("modelled") || mood_is("remodelled") ? SEGSUM_CLOCK_MODELLED
                   : mood_is("clockless")                       ? SEGSUM_CLOCK_NONE
                                                                : SEGSUM_CLOCK_MEASURED;
    plugin.run = run;
    plugin.open = open_device;
    plugin.close = close_device;
    plugin.start_timer = start_timer;
    plugin.stop_timer = stop_timer;
    if (mood_is("on-a-device")) {
        plugin.allocate = allocate;
        plugin.release = release;
        plugin.upload = upload;
        plugin.download = download;
        plugin.read_probe = mood_is("probed") ? read_probe : NULL;
    }
    return &plugin;
}
