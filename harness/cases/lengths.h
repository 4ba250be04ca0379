/* Splits or sorted ids, from segment lengths drawn until they cover a number of rows. */
#ifndef HARNESS_CASES_LENGTHS_H
#define HARNESS_CASES_LENGTHS_H

#include "harness/cases/length_table.h"
#include "harness/cases/zipf.h"

typedef struct {
    int64_t bounds[2];
    double empty_share;
    /* With neither a table nor an exponent, lengths are uniform within the bounds. */
    length_table table;
    zipf_law zipf;
    random_stream stream;
} length_rule;

/* Takes the object that has "lengths" and "seed", in the file `path`. Free the rule even if this
 * fails. */
bool read_length_rule(const cJSON *form, const char *path, length_rule *rule, char *message);
void length_rule_free(length_rule *rule);

/* Gives up, with some number above `most`, once there are more than that. */
int64_t count_splits(const length_rule *rule, int64_t rows, int64_t most);

/* The tensors have count_splits() elements, and one for each row. */
void generate_splits(const length_rule *rule, int64_t rows, const segsum_tensor *splits);
void generate_ids(const length_rule *rule, const segsum_tensor *ids);

#endif
