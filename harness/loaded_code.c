#include "harness/loaded_code.h"

#include "base/early_end.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static bool hash_file(const char *path, uint64_t *hash) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && (errno == EMFILE || errno == ENFILE))
        end_early("cannot open %s: %s%s", path, strerror(errno), advice_on_limit(errno));
    char block[1 << 16];
    ssize_t count;
    for (*hash = 0; (count = read(file, block, sizeof block)) > 0;)
        *hash = XXH3_64bits_withSeed(block, (size_t)count, *hash);
    close(file);
    return count == 0;
}

static bool is_same_file(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static bool is_untouched(const struct stat *before, const struct stat *now) {
    return is_same_file(before, now) && before->st_size == now->st_size &&
           before->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

static code_file *find_file(const loaded_code *code, const char *path) {
    for (size_t i = 0; i < code->count; i++)
        if (strcmp(code->files[i].path, path) == 0)
            return &code->files[i];
    return NULL;
}

static void add_file(loaded_code *code, code_file added) {
    LIST_APPEND(code->files, code->count) = added;
    uint64_t sum = 0;
    for (size_t i = 0; i < code->count; i++)
        sum += code->files[i].hash;
    snprintf(code->hash, sizeof code->hash, "%016" PRIx64, sum);
}

/* As a compiler that keeps its output in memory gives. Here it would name one of segsum's own. */
static bool is_descriptor(const char *path) {
    return strstr(path, "/proc/") == path || strstr(path, "/dev/fd/") == path;
}

void loaded_code_note(loaded_code *code, const char *path) {
    code_file *known = find_file(code, path);
    struct stat now;
    uint64_t hash;
    if (is_descriptor(path) || stat(path, &now) != 0 || !S_ISREG(now.st_mode) ||
        (known && is_untouched(&known->when_read, &now)) || !hash_file(path, &hash))
        return;
    if (!known)
        add_file(code, (code_file){must(strdup(path)), now, hash});
    else if (known->hash == hash)
        known->when_read = now;
    else if (!code->replaced)
        code->replaced = known->path;
}

void loaded_code_free(loaded_code *code) {
    for (size_t i = 0; i < code->count; i++)
        free(code->files[i].path);
    free(code->files);
}

void loaded_code_write_shared(FILE *stream, const void *content) {
    const loaded_code *sides = content;
    for (size_t i = 0; i < sides[0].count; i++) {
        const code_file *file = &sides[0].files[i];
        bool is_shared = false;
        for (size_t other = 0; other < sides[1].count; other++)
            is_shared |= is_same_file(&file->when_read, &sides[1].files[other].when_read);
        char *real = is_shared ? realpath(file->path, NULL) : NULL;
        if (real)
            fprintf(stream, "%s\n", real);
        free(real);
    }
}
