/* Finds and loads plugins. Ours take the same road as anyone's. */
#ifndef CORE_PLUGIN_FILE_H
#define CORE_PLUGIN_FILE_H

#include <glob.h>
#include <limits.h>
#include <segsum/segsum.h>
#include <stdbool.h>

bool plugin_is_python(const char *path);

/* A name with a slash, or ending in .so or .py, is a path. Any other is looked for in
 * `built_in_folder`, then along SEGSUM_PLUGIN_PATH. Gives an absolute path. */
segsum_status plugin_locate(const char *name, const char *built_in_folder, char path[PATH_MAX],
                            char *message);

/* Every plugin in those folders, in the order in which they are searched. Free with globfree(). */
void plugin_find_all(const char *built_in_folder, glob_t *paths);

/* Loads a plugin for good: unloading one that has used OpenMP crashes. */
segsum_status plugin_load(const char *path, const segsum_plugin **table, char *message);

#endif
