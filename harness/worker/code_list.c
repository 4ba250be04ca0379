#include "harness/worker/code_list.h"

#include "harness/worker/protocol.h"

#include <link.h>
#include <string.h>

/* The loader lists libraries in the order in which they came, and the worker unloads none. */
static size_t own_library_count;

typedef struct {
    int channel;
    size_t library_count;
} library_walk;

static int count_own(struct dl_phdr_info *library, size_t size, void *context) {
    (void)library, (void)size, (void)context;
    own_library_count++;
    return 0;
}

void code_list_begin(void) {
    dl_iterate_phdr(count_own, NULL);
}

static void send_path(int channel, const char *path) {
    char packet[PATH_MAX] = "";
    snprintf(packet, sizeof packet, "%s", path);
    channel_send(channel, packet, sizeof packet, NULL);
}

static int send_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    library_walk *walk = context;
    if (walk->library_count++ >= own_library_count && *library->dlpi_name)
        send_path(walk->channel, library->dlpi_name);
    return 0;
}

void code_list_send(int channel, module_lister *list_modules) {
    dl_iterate_phdr(send_library, &(library_walk){channel});
    for (const char *path = list_modules ? list_modules() : NULL; path && *path;
         path += strlen(path) + 1)
        send_path(channel, path);
    send_path(channel, "");
}
