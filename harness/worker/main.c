/* segsum-worker PLUGIN: the process that segsum starts to load a plugin for it. */
#include "core/plugin_file.h"
#include "harness/worker/serve.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("segsum-worker is started by segsum, not by hand\n", stderr);
        return 2;
    }
    segsum_worker_begin();
    const segsum_plugin *table = NULL;
    char message[SEGSUM_MESSAGE_SIZE];
    const bool loaded = plugin_load(argv[1], &table, message) == SEGSUM_OK;
    segsum_worker_serve(table, loaded ? NULL : message, NULL);
    return 0;
}
