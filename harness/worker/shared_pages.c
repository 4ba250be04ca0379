#include "harness/worker/shared_pages.h"

#include "harness/shared_tensor.h"

#include <string.h>
#include <sys/stat.h>

/* Room for each of segsum's spare tensors, as an input and as an output. */
enum { MOST_KEPT = 2 * SPARE_COUNT, MOST_KEPT_BYTES = 2 * MOST_SPARE_BYTES };
static_assert((size_t)MOST_SPARE_LENGTH * 5 <= MOST_KEPT_BYTES, "one case's tensors fit");

typedef struct {
    ino_t file; /* a mapping keeps its file alive, so no other gets this number */
    int protection;
    void *pages;
    size_t bytes;
} mapping;

/* The last to be asked for comes first. */
static mapping kept[MOST_KEPT + 1];
static size_t kept_count, kept_bytes;

void *map_and_keep(int descriptor, int protection) {
    struct stat file;
    if (fstat(descriptor, &file) != 0 || file.st_size > MOST_SPARE_LENGTH)
        return NULL;
    size_t at = 0;
    while (at < kept_count && (kept[at].file != file.st_ino || kept[at].protection != protection))
        at++;
    mapping found = kept[at];
    if (at == kept_count) {
        found = (mapping){file.st_ino, protection, .bytes = (size_t)file.st_size};
        found.pages = mmap(NULL, found.bytes, protection, MAP_SHARED | MAP_POPULATE, descriptor, 0);
        if (found.pages == MAP_FAILED)
            return NULL;
        kept_count++;
        kept_bytes += found.bytes;
    }
    memmove(kept + 1, kept, at * sizeof *kept);
    kept[0] = found;
    while (kept_count > MOST_KEPT || kept_bytes > MOST_KEPT_BYTES) {
        const mapping *oldest = &kept[--kept_count];
        munmap(oldest->pages, oldest->bytes);
        kept_bytes -= oldest->bytes;
    }
    return found.pages;
}
