#include "core/library/context.h"

#include "core/error.h"
#include "core/request.h"

/* At its first use in a child, nobody there holds the turn. If it is taken, that is for good. */
static void notice_fork(segsum_context *context) {
    if (context->fork_count == process_fork_count())
        return;
    process_lock();
    if (context->fork_count != process_fork_count()) {
        if (pthread_mutex_trylock(&context->turn) == 0) {
            pthread_mutex_unlock(&context->turn);
        } else {
            context->was_torn = true;
            context->turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        }
        context->fork_count = process_fork_count();
    }
    process_unlock();
}

static const plugin_record *plugin_of(const segsum_context *context, const plugin_device *device) {
    return context->plugins[device - context->devices];
}

bool context_reaches(segsum_context *context, const plugin_device *device) {
    notice_fork(context);
    return !context->was_torn && !plugin_of(context, device)->is_lost;
}

static void begin_turn(segsum_context *context) {
    pthread_mutex_lock(&context->turn);
    for (int i = 0; i < context->device_count; i++)
        context->visits[i] = plugin_visit_begin(context->plugins[i]);
}

static void end_turn(segsum_context *context) {
    for (int i = context->device_count - 1; i >= 0; i--)
        plugin_visit_end(context->plugins[i], &context->visits[i]);
    pthread_mutex_unlock(&context->turn);
}

segsum_status context_enter(segsum_context *context, const plugin_device *device,
                            segsum_error *error) {
    notice_fork(context);
    if (context->was_torn)
        return REFUSE(error, SEGSUM_UNAVAILABLE,
                      "another thread was in a call on this context when the process was forked; "
                      "close it and open another");
    begin_turn(context);
    if (context->has_faulted) {
        end_turn(context);
        return REFUSE(error, SEGSUM_DEVICE_FAULT,
                      "the device faulted in an earlier call; close this context and open another");
    }
    char message[SEGSUM_MESSAGE_SIZE];
    if (device && plugin_record_check(plugin_of(context, device), message) != SEGSUM_OK)
        return context_leave(context, device, SEGSUM_UNAVAILABLE, message, error);
    return SEGSUM_OK;
}

segsum_status context_leave(segsum_context *context, const plugin_device *device,
                            segsum_status status, const char *message, segsum_error *error) {
    context->has_faulted = status == SEGSUM_DEVICE_FAULT;
    end_turn(context);
    if (status == SEGSUM_OK)
        return status;
    /* Callers replace this with the bad index, if there is one. */
    if (status == SEGSUM_INVALID_INDEX)
        message = "it refused indices that are valid";
    return REFUSE(error, status, "%s: %s", device->plugin.name,
                  *message ? message : segsum_status_name(status));
}

void context_release(segsum_context *context, plan_executor *executor) {
    if (!executor->device || !context_reaches(context, executor->device))
        return;
    begin_turn(context);
    executor_release(executor);
    end_turn(context);
}

static segsum_status load(plugin_device *device, const segsum_request *request,
                          const call_plan *plan, void *output, plan_executor *executor,
                          char *message) {
    void *given[BUFFER_WORKSPACE] = {[BUFFER_OUTPUT] = output};
    for (input_role role = 0; output && role < INPUT_COUNT; role++)
        given[role] = request_input(request, role)->data;
    TRY(executor_set_up(executor, device, plan, message));
    TRY(claims_admit(&executor->terms, request, message));
    TRY(executor_place(executor, given, message));
    for (input_role role = 0; role < INPUT_COUNT; role++)
        TRY(executor_upload(executor, role, request_input(request, role)->data, message));
    return SEGSUM_OK;
}

segsum_status context_load(segsum_context *context, const segsum_request *request,
                           const call_plan *plan, void *output, plan_executor *executor,
                           char *message) {
    for (int i = 0;; i++) {
        *message = '\0';
        segsum_status status = plugin_record_check(context->plugins[i], message);
        if (status == SEGSUM_OK)
            status = load(&context->devices[i], request, plan, output, executor, message);
        else
            *executor = (plan_executor){.device = &context->devices[i]};
        const bool another_may = status == SEGSUM_UNSUPPORTED || status == SEGSUM_OUT_OF_MEMORY ||
                                 context->plugins[i]->is_lost;
        if (!another_may || i + 1 == context->device_count)
            return status;
        executor_release(executor);
    }
}
