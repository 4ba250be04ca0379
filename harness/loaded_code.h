/* The files of code that an implementation's workers have loaded: the plugin, its libraries and its
 * Python modules. */
#ifndef HARNESS_LOADED_CODE_H
#define HARNESS_LOADED_CODE_H

#include "base/message.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    struct stat when_read; /* so that it is read again only if it may have changed */
    uint64_t hash;
} code_file;

/* Starts all zero. */
typedef struct {
    code_file *files;
    size_t count;
    /* Of all their contents, whatever their paths and their order. Empty while there is none. */
    char hash[17];
    const char *replaced; /* the first that has been seen with other contents since, or NULL */
} loaded_code;

/* Adds a file, or looks whether it is still the same. One that is gone is passed over. */
void loaded_code_note(loaded_code *code, const char *path);
void loaded_code_free(loaded_code *code);

/* A file_writer, of two loaded_codes: the real path of each file that both have, a line each. */
void loaded_code_write_shared(FILE *stream, const void *content);

#endif
