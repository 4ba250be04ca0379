/* Splits or sorted ids, from segment lengths drawn until they cover a number of rows. */
#ifndef HARNESS_CASES_LENGTHS_H
#define HARNESS_CASES_LENGTHS_H

#include "harness/cases/generators.h"

/* Zipf lengths up to this come from a table, and longer ones from the continuous curve, whose
 * probabilities are by then within about 0.1% of the true ones. */
enum { ZIPF_TABLE_SIZE = 64 };

typedef struct {
    int64_t bounds[2];
    double empty_share;
    double zipf_exponent; /* 0: uniform within the bounds */
    double zipf_at_most[ZIPF_TABLE_SIZE];
    random_stream stream;
} length_rule;

/* Takes the object that has "lengths" and "seed". */
bool read_length_rule(const cJSON *form, length_rule *rule, char *message);

/* Gives up, with some number above `most`, once there are more than that. */
int64_t count_splits(const length_rule *rule, int64_t rows, int64_t most);

/* The tensors have count_splits() elements, and one for each row. */
void generate_splits(const length_rule *rule, int64_t rows, const segsum_tensor *splits);
void generate_ids(const length_rule *rule, const segsum_tensor *ids);

#endif
