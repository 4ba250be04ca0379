/* A tensor in JSON, read in two steps so that its size is known before it takes any memory. */
#ifndef HARNESS_CASES_TENSOR_SOURCE_H
#define HARNESS_CASES_TENSOR_SOURCE_H

#include "harness/cases/drawn_indices.h"
#include "harness/cases/lengths.h"

typedef enum {
    ROLE_VALUES, /* and weights and outputs */
    ROLE_SPLITS,
    ROLE_IDS,
    ROLE_GATHER,
    ROLE_LONE_INDICES, /* outside a case: of either kind, and always widened */
} tensor_role;

/* The caller sets the first group. */
typedef struct {
    const cJSON *json;
    const char *path; /* of the file that holds the JSON */
    tensor_role role;
    segsum_dtype dtype; /* that values must have; 0: any */
    int64_t size;       /* a workload's; 0: no workload */
    int64_t rows;       /* for "lengths" to cover */
    int64_t choices;    /* for "draw" to choose among */
    size_t max_bytes;   /* past which counting may stop; 0: no limit */

    segsum_tensor view; /* without data */
    const struct tensor_form *form;
    length_rule lengths;
    draw_rule draw;
} tensor_source;

/* Finds the dtype and shape. Close splits and ids afterwards, even if this fails: their lengths may
 * hold memory. */
bool tensor_source_open(tensor_source *source, char *message);
void tensor_source_close(tensor_source *source);
/* Finds the remaining faults in the JSON, at a cost that does not depend on the shape. */
bool tensor_source_check(const tensor_source *source, char *message);
/* Needs a size that has passed check_memory(). */
bool tensor_source_build(const tensor_source *source, shared_tensor *tensor, char *message);

/* Whether a tensor of this dtype and shape fits beside `used` bytes, to which it is then added. */
bool check_memory(const segsum_tensor *view, size_t max_bytes, size_t *used, char *message);
/* Whether `wanted` is 0 or what was found. */
bool check_dtype(segsum_dtype found, segsum_dtype wanted, char *message);

/* The path of `name` in the folder of the file `path`, for free(). */
char *path_beside(const char *path, const char *name);

#endif
