#include "harness/cases/reserved_files.h"

#include "base/list.h"
#include "base/message.h"

#include <sys/stat.h>

typedef struct {
    const char *option;
    dev_t device;
    ino_t inode;
} reserved_file;

static reserved_file *reserved;
static size_t reserved_count;

void reserve_for_output(const char *option, const char *path) {
    struct stat file;
    if (stat(path, &file) == 0)
        LIST_APPEND(reserved, reserved_count) = (reserved_file){option, file.st_dev, file.st_ino};
}

bool check_not_reserved(const char *path, char *message) {
    struct stat file;
    if (stat(path, &file) != 0)
        return true;
    for (size_t i = 0; i < reserved_count; i++)
        if (reserved[i].device == file.st_dev && reserved[i].inode == file.st_ino)
            return FAIL(message, "%s would overwrite this input", reserved[i].option);
    return true;
}
