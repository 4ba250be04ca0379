/* Unsorted ids or gather indices, drawn from all that are valid: evenly, or with favourites. */
#ifndef HARNESS_CASES_DRAWN_INDICES_H
#define HARNESS_CASES_DRAWN_INDICES_H

#include "harness/cases/zipf.h"

typedef struct {
    double hot_share; /* that goes to one index */
    zipf_law zipf;
    random_stream stream;
} draw_rule;

/* Takes the object that has "draw" and "seed". */
bool read_draw_rule(const cJSON *form, draw_rule *rule, char *message);

/* Fills the tensor with indices in [0, choices). */
bool generate_drawn(const draw_rule *rule, int64_t choices, const segsum_tensor *indices,
                    char *message);

#endif
