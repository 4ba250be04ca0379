#include "harness/worker/loaded_call.h"

#include "base/clock.h"
#include "core/error.h"
#include "core/tensor.h"
#include "harness/shared_tensor.h"
#include "harness/worker/float_mode.h"
#include "harness/worker/guard_pages.h"
#include "harness/worker/interrupters.h"
#include "harness/worker/shared_pages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { DEVICE_ZONE_BYTES = 4096, CHUNK_BYTES = 1 << 20 };

static uint8_t chunk[CHUNK_BYTES];

static bool is_input(buffer_role role) {
    return role < BUFFER_OUTPUT;
}

/* Huge around an input, so that reading it spoils the sum; tiny elsewhere, so that adding to it
 * changes it. */
static uint8_t zone_byte(buffer_role role) {
    return is_input(role) ? 0x7F : 0xA5;
}

static segsum_buffer slice(const segsum_buffer *whole, size_t start, size_t bytes) {
    return (segsum_buffer){sizeof *whole, whole->handle, whole->offset + start, bytes};
}

static bool has_traps(const loaded_call *loaded) {
    return loaded->where != PLACE_SHARED && loaded->where != PLACE_HOLLOW;
}

static bool is_hollow(const loaded_call *loaded, buffer_role role) {
    return loaded->where == PLACE_HOLLOW && role == BUFFER_VALUES;
}

/* The two ends of hollow values, which may overlap; or any other buffer whole. */
typedef struct {
    int count;
    size_t starts[2], bytes;
} used_parts;

static used_parts parts_in_use(const loaded_call *loaded, buffer_role role) {
    const size_t whole = loaded->executor.buffers[role].bytes, end = MIN(whole, HOLLOW_END_BYTES);
    return is_hollow(loaded, role) ? (used_parts){2, {0, whole - end}, end}
                                   : (used_parts){1, {0}, whole};
}

static segsum_buffer zone_before(const loaded_call *loaded, buffer_role role) {
    return slice(&loaded->rooms[role], 0, loaded->executor.buffers[role].offset);
}

static segsum_buffer zone_after(const loaded_call *loaded, buffer_role role) {
    const segsum_buffer *buffer = &loaded->executor.buffers[role], *room = &loaded->rooms[role];
    const size_t end = buffer->offset + buffer->bytes;
    return slice(room, end, room->bytes - end);
}

static segsum_status fill(plugin_device *device, segsum_buffer buffer, uint8_t byte,
                          char *message) {
    if (!device_has_own_memory(device)) {
        memset(segsum_address(&buffer), byte, buffer.bytes);
        return SEGSUM_OK;
    }
    memset(chunk, byte, MIN(buffer.bytes, CHUNK_BYTES));
    for (size_t start = 0; start < buffer.bytes; start += CHUNK_BYTES) {
        const segsum_buffer part = slice(&buffer, start, MIN(buffer.bytes - start, CHUNK_BYTES));
        TRY(device_upload(device, &part, chunk, message));
    }
    return SEGSUM_OK;
}

/* Sets *changed to the first byte that differs from `original` or, if that is NULL, from `byte`. */
static segsum_status find_change(plugin_device *device, segsum_buffer buffer,
                                 const uint8_t *original, uint8_t byte, ptrdiff_t *changed,
                                 char *message) {
    *changed = -1;
    for (size_t start = 0; start < buffer.bytes && *changed < 0; start += CHUNK_BYTES) {
        const segsum_buffer part = slice(&buffer, start, MIN(buffer.bytes - start, CHUNK_BYTES));
        TRY(device_download(device, chunk, &part, message));
        if (original ? memcmp(chunk, original + start, part.bytes) == 0
                     : chunk[0] == byte && memcmp(chunk, chunk + 1, part.bytes - 1) == 0)
            continue;
        size_t i = 0;
        while (chunk[i] == (original ? original[start + i] : byte))
            i++;
        *changed = (ptrdiff_t)(start + i);
    }
    return SEGSUM_OK;
}

static size_t alignment_of(const plan_executor *executor, buffer_role role) {
    const segsum_call *call = &executor->calls[0];
    const size_t least =
        role == BUFFER_WORKSPACE
            ? SEGSUM_WORKSPACE_ALIGNMENT
            : dtype_size(role == BUFFER_INDICES || role == BUFFER_GATHER ? call->index_dtype
                                                                         : call->dtype);
    return MAX(least, (size_t)executor->terms.alignment);
}

static segsum_status place_with_traps(loaded_call *loaded, buffer_role role, char *message) {
    plugin_device *device = loaded->executor.device;
    segsum_buffer *buffer = &loaded->executor.buffers[role], *room = &loaded->rooms[role];
    const size_t alignment = alignment_of(&loaded->executor, role);
    const size_t shift = loaded->aligned_roles >> role & 1 ? 0 : alignment;
    if (executor_lacks(&loaded->executor, role)) {
        *buffer = slice(&loaded->executor.buffers[BUFFER_INDICES], 0, 0);
        return SEGSUM_OK;
    }
    if (device_has_own_memory(device)) {
        /* Without zones, the device's own memory checker sees the very first byte too many. */
        const size_t zone = loaded->where == PLACE_AT_FRONT ? 0 : DEVICE_ZONE_BYTES + shift;
        segsum_buffer allocated;
        TRY(device_allocate(device, zone + buffer->bytes + zone, &allocated, message));
        *room = allocated;
        buffer->offset = zone;
    } else {
        buffer->offset = loaded->where == PLACE_UNALIGNED ? shift : 0;
        TRY(map_guarded(role, buffer->offset + buffer->bytes, buffer, room, message));
        if (loaded->where == PLACE_AT_END)
            buffer->offset = (room->bytes - buffer->bytes) / alignment * alignment;
    }
    buffer->handle = room->handle;
    TRY(fill(device, zone_before(loaded, role), zone_byte(role), message));
    return fill(device, zone_after(loaded, role), zone_byte(role), message);
}

static segsum_status place_buffers(loaded_call *loaded, char *message) {
    if (!has_traps(loaded))
        return executor_place(&loaded->executor, loaded->shared, message);
    for (int role = 0; role < loaded->executor.buffer_count; role++)
        TRY(place_with_traps(loaded, role, message));
    return SEGSUM_OK;
}

/* Leaves the cause of a failure in errno. */
static void *map_tensor(loaded_call *loaded, buffer_role role, int descriptor) {
    const int protection = is_input(role) ? PROT_READ : PROT_READ | PROT_WRITE;
    const bool hollow = is_hollow(loaded, role);
    void *pages = loaded->keeps_pages && !hollow ? map_and_keep(descriptor, protection) : NULL;
    loaded->is_kept[role] = pages;
    if (pages)
        return pages;
    pages = mmap(NULL, loaded->shared_bytes[role], protection,
                 MAP_SHARED | (hollow ? 0 : MAP_POPULATE), descriptor, 0);
    if (pages != MAP_FAILED && hollow)
        keep_hollow(pages, loaded->shared_bytes[role]);
    return pages == MAP_FAILED ? NULL : pages;
}

segsum_status call_load(loaded_call *loaded, plugin_device *device, const worker_order *order,
                        const int descriptors[SHARED_TENSORS], char *message) {
    call_unload(loaded);
    loaded->where = order->load.where;
    loaded->aligned_roles = order->load.aligned_roles;
    loaded->keeps_pages = order->load.keeps_pages;
    loaded->interrupts_threads = order->load.interrupts_threads && !device_has_own_memory(device) &&
                                 device->plugin.max_threads != 1;
    if (loaded->where == PLACE_HOLLOW)
        loaded->before_load = footprint_begin();
    size_t case_bytes = 0;
    for (int role = 0; role < SHARED_TENSORS; role++) {
        loaded->shared_bytes[role] = MAX(order->load.bytes[role], 1);
        loaded->shared[role] = map_tensor(loaded, role, descriptors[role]);
        if (!loaded->shared[role] && (descriptors[role] < 0 || !is_hollow(loaded, role)))
            loaded->shortage = descriptors[role] < 0 ? EMFILE : errno;
        case_bytes += bytes_in_use(loaded->shared_bytes[role], is_hollow(loaded, role));
        close(descriptors[role]);
    }
    if (loaded->shortage || !loaded->shared[BUFFER_VALUES])
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot map the case's tensors");

    plan_executor *executor = &loaded->executor;
    TRY(executor_set_up(executor, device, &order->load.plan, message));
    const size_t workspace = executor->buffers[BUFFER_WORKSPACE].bytes;
    if (workspace > PTRDIFF_MAX)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "it asks for %zu bytes of workspace, as if a signed size had overflowed",
                           workspace);
    if (order->load.max_workspace && workspace > order->load.max_workspace)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY,
                           "it asks for %zu bytes of workspace, past --max-memory", workspace);
    const segsum_status placing = place_buffers(loaded, message);
    /* A device's memory is the plugin's affair, and so is a workspace larger than the case. */
    if (placing == SEGSUM_OUT_OF_MEMORY && !device_has_own_memory(device) &&
        workspace <= case_bytes)
        loaded->shortage = ENOMEM;
    return placing;
}

void call_unload(loaded_call *loaded) {
    plan_executor *executor = &loaded->executor;
    executor_release(executor);
    for (int role = 0; role < executor->buffer_count; role++)
        if (!device_has_own_memory(executor->device))
            release_guarded(role, loaded->keeps_pages);
        else if (loaded->rooms[role].struct_size)
            device_release(executor->device, &loaded->rooms[role]);
    for (int role = 0; role < SHARED_TENSORS; role++)
        if (loaded->shared[role] && !loaded->is_kept[role])
            munmap(loaded->shared[role], loaded->shared_bytes[role]);
    footprint_end(loaded->before_load);
    *loaded = (loaded_call){0};
}

segsum_status call_poison(loaded_call *loaded, call_filling filling, char *message) {
    const plan_executor *executor = &loaded->executor;
    for (int role = BUFFER_OUTPUT; role < executor->buffer_count; role++) {
        const int byte = role == BUFFER_WORKSPACE ? filling.workspace : filling.output;
        if (byte != LEAVE_AS_IT_IS)
            TRY(fill(executor->device, executor->buffers[role], (uint8_t)byte, message));
    }
    return SEGSUM_OK;
}

static segsum_status inspect_zones(loaded_call *loaded, buffer_role role, worker_reply *reply) {
    plugin_device *device = loaded->executor.device;
    const segsum_buffer *buffer = &loaded->executor.buffers[role];
    ptrdiff_t before, after;
    TRY(find_change(device, zone_before(loaded, role), NULL, zone_byte(role), &before,
                    reply->message));
    TRY(find_change(device, zone_after(loaded, role), NULL, zone_byte(role), &after,
                    reply->message));
    if (before >= 0 || after >= 0) {
        reply->traps = TRAP_SPRUNG;
        snprintf(reply->message, sizeof reply->message, "wrote %s of %s: byte %td of %zu",
                 after >= 0 ? "past the end" : "before the start", buffer_name(role),
                 after >= 0 ? (ptrdiff_t)buffer->bytes + after : before - (ptrdiff_t)buffer->offset,
                 buffer->bytes);
    }
    return SEGSUM_OK;
}

static segsum_status inspect_input(loaded_call *loaded, buffer_role role, worker_reply *reply) {
    const plan_executor *executor = &loaded->executor;
    const segsum_buffer buffer = executor->buffers[role];
    void *converted = NULL;
    if (executor_converts(executor, role))
        TRY(executor_convert(executor, role, loaded->shared[role], &converted, reply->message));
    const uint8_t *original = converted ? converted : loaded->shared[role];
    const used_parts used = parts_in_use(loaded, role);
    segsum_status status = SEGSUM_OK;
    for (int i = 0; i < used.count && status == SEGSUM_OK && !reply->traps; i++) {
        ptrdiff_t changed;
        status = find_change(executor->device, slice(&buffer, used.starts[i], used.bytes),
                             original + used.starts[i], 0, &changed, reply->message);
        if (changed < 0)
            continue;
        reply->traps = TRAP_SPRUNG;
        snprintf(reply->message, sizeof reply->message,
                 "changed its input: wrote to byte %zu of %s", used.starts[i] + (size_t)changed,
                 buffer_name(role));
    }
    free(converted);
    return status;
}

static segsum_status inspect_buffers(loaded_call *loaded, worker_reply *reply) {
    for (int role = 0; role < loaded->executor.buffer_count && !reply->traps; role++) {
        if (executor_lacks(&loaded->executor, role))
            continue;
        if (has_traps(loaded))
            TRY(inspect_zones(loaded, role, reply));
        /* On the host the inputs are read-only instead. */
        if (is_input(role) && device_has_own_memory(loaded->executor.device))
            TRY(inspect_input(loaded, role, reply));
    }
    return SEGSUM_OK;
}

/* Comparing is cheaper than making pages writable and read-only again. */
static bool is_up_to_date(const loaded_call *loaded, buffer_role role, bool is_unchanged) {
    const plan_executor *executor = &loaded->executor;
    const segsum_buffer *buffer = &executor->buffers[role];
    return loaded->has_inputs && has_traps(loaded) && !device_has_own_memory(executor->device) &&
           (is_unchanged ||
            (!executor_converts(executor, role) &&
             memcmp(segsum_address(buffer), loaded->shared[role], buffer->bytes) == 0));
}

static segsum_status copy_input(loaded_call *loaded, buffer_role role, char *message) {
    plan_executor *executor = &loaded->executor;
    if (!is_hollow(loaded, role) || !device_has_own_memory(executor->device))
        return executor_upload(executor, (input_role)role, loaded->shared[role], message);
    const used_parts used = parts_in_use(loaded, role);
    for (int i = 0; i < used.count; i++) {
        const segsum_buffer part = slice(&executor->buffers[role], used.starts[i], used.bytes);
        TRY(device_upload(executor->device, &part, (char *)loaded->shared[role] + used.starts[i],
                          message));
    }
    return SEGSUM_OK;
}

static segsum_status copy_inputs(loaded_call *loaded, bool are_unchanged, char *message) {
    for (int role = 0; role < INPUT_COUNT; role++) {
        if (executor_lacks(&loaded->executor, role) || is_up_to_date(loaded, role, are_unchanged))
            continue;
        set_read_only(role, false);
        errno = 0;
        const segsum_status status = copy_input(loaded, role, message);
        if (status == SEGSUM_OUT_OF_MEMORY && errno == ENOMEM)
            loaded->shortage = ENOMEM;
        TRY(status);
        set_read_only(role, true);
    }
    loaded->has_inputs = true;
    return SEGSUM_OK;
}

static void inspect_float_mode(const char *culprit, worker_reply *reply) {
    const char *change = restore_float_mode();
    if (!change)
        return;
    reply->traps = TRAP_SPRUNG;
    snprintf(reply->message, sizeof reply->message, "%s changed the floating-point mode: %s",
             culprit, change);
}

segsum_status call_run(loaded_call *loaded, call_filling filling, worker_reply *reply) {
    inspect_float_mode("loading or opening the plugin", reply);
    if (reply->traps)
        return SEGSUM_OK;
    double start = clock_seconds();
    TRY(copy_inputs(loaded, filling.has_same_inputs, reply->message));
    reply->upload_seconds = clock_seconds() - start;
    TRY(call_poison(loaded, filling, reply->message));

    interrupters group = {0};
    if (loaded->interrupts_threads)
        interrupters_start(&group);
    const segsum_status status = executor_run(&loaded->executor, reply->message);
    interrupters_stop(&group);
    inspect_float_mode("the call", reply);
    if (loaded->where == PLACE_HOLLOW)
        reply->touched_bytes = footprint_growth(loaded->before_load);
    if (status != SEGSUM_OK && status != SEGSUM_INVALID_INDEX)
        return status;
    TRY(inspect_buffers(loaded, reply));
    if (status != SEGSUM_OK || reply->traps)
        return status;

    /* A download that stops short must not be made good by the last one. */
    if (device_has_own_memory(loaded->executor.device))
        memset(loaded->shared[BUFFER_OUTPUT], filling.output, loaded->shared_bytes[BUFFER_OUTPUT]);
    start = clock_seconds();
    TRY(executor_download(&loaded->executor, loaded->shared[BUFFER_OUTPUT], reply->message));
    reply->download_seconds = clock_seconds() - start;
    return SEGSUM_OK;
}
