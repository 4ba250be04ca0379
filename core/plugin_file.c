#include "core/plugin_file.h"

#include "core/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void add_folder(const char *folder, size_t length, glob_t *paths) {
    /* An empty entry would mean the current folder, which nobody has asked for. */
    if (length == 0 || length >= PATH_MAX)
        return;
    char pattern[2 * PATH_MAX + 8], *end = pattern;
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[\\", folder[i]))
            *end++ = '\\';
        *end++ = folder[i];
    }
    memcpy(end, "/*.so", sizeof "/*.so");
    glob(pattern, paths->gl_pathv ? GLOB_APPEND : 0, NULL, paths);
}

void plugin_find_all(const char *built_in_folder, glob_t *paths) {
    *paths = (glob_t){0};
    add_folder(built_in_folder, strlen(built_in_folder), paths);
    for (const char *rest = getenv("SEGSUM_PLUGIN_PATH"); rest && *rest; rest += *rest == ':') {
        const size_t length = strcspn(rest, ":");
        add_folder(rest, length, paths);
        rest += length;
    }
}

static segsum_status resolve(const char *file, char path[PATH_MAX], char *message) {
    if (!realpath(file, path))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN, "%s: %s", file, strerror(errno));
    return SEGSUM_OK;
}

static bool has_suffix(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

bool plugin_is_python(const char *path) {
    return has_suffix(path, ".py");
}

segsum_status plugin_locate(const char *name, const char *built_in_folder, char path[PATH_MAX],
                            char *message) {
    if (strchr(name, '/') || has_suffix(name, ".so") || plugin_is_python(name))
        return resolve(name, path, message);

    segsum_status status = SEGSUM_FAIL(
        message, SEGSUM_BAD_PLUGIN,
        "no implementation is named '%s' in %s or along SEGSUM_PLUGIN_PATH", name, built_in_folder);
    glob_t paths;
    plugin_find_all(built_in_folder, &paths);
    const size_t length = strlen(name);
    for (size_t i = 0; i < paths.gl_pathc && status != SEGSUM_OK; i++) {
        const char *file = strrchr(paths.gl_pathv[i], '/') + 1;
        if (strncmp(file, name, length) == 0 && strcmp(file + length, ".so") == 0)
            status = resolve(paths.gl_pathv[i], path, message);
    }
    globfree(&paths);
    return status;
}

segsum_status plugin_load(const char *path, const segsum_plugin **table, char *message) {
    if (plugin_is_python(path))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "a Python plugin runs only under the segsum program; the library loads "
                           "shared objects");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN, "not a loadable plugin: %s", dlerror());
    const segsum_plugin *(*get_plugin)(void) = dlsym(library, "segsum_get_plugin");
    if (!get_plugin)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "%s is no plugin: it does not export segsum_get_plugin()", path);
    *table = get_plugin();
    return SEGSUM_OK;
}
