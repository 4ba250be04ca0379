#include "harness/cases/lengths.h"

#include <string.h>
#include <sys/param.h>

static int64_t draw_length(const length_rule *rule, random_stream *stream, int64_t rows_left) {
    if (rule->empty_share > 0 && random_fraction(stream) < rule->empty_share)
        return 0;
    const int64_t length = rule->table.bins          ? length_table_draw(&rule->table, stream)
                           : rule->zipf.exponent > 0 ? zipf_draw(&rule->zipf, stream)
                                                     : random_between(stream, rule->bounds);
    return MIN(length, rows_left);
}

/* Every empty segment is drawn, so this bounds the work for a row. */
static const double largest_empty_share = 0.999;

static bool adopt_table(length_rule *rule, char *message) {
    const length_table *table = &rule->table;
    rule->bounds[0] = table->bins[0].length;
    rule->bounds[1] = table->bins[table->bin_count - 1].length;
    const double share = table->empty_share + (1 - table->empty_share) * rule->empty_share;
    return share <= largest_empty_share ||
           FAIL(message, "a share of %.9g of the segments would be empty; the most is %g", share,
                largest_empty_share);
}

#define DISTRIBUTION_NAMES "fixed, uniform, zipf, histogram, file"

static bool read_distribution(const cJSON *lengths, const char *path, length_rule *rule,
                              char *message) {
    const cJSON *fixed = member(lengths, "fixed"), *uniform = member(lengths, "uniform"),
                *zipf = member(lengths, "zipf"), *histogram = member(lengths, "histogram"),
                *file = member(lengths, "file"), *empty = member(lengths, "empty");
    if (cJSON_GetArraySize(lengths) - !!empty != 1)
        return FAIL(message, "give exactly one of " DISTRIBUTION_NAMES);
    if (empty && !read_real(empty, 0, largest_empty_share, &rule->empty_share, message))
        return false;
    if (histogram)
        return length_table_read_histogram(histogram, &rule->table, message) &&
               adopt_table(rule, message);
    if (file)
        return length_table_read_file(file, path, &rule->table, message) &&
               adopt_table(rule, message);
    if (uniform)
        return read_integer_bounds(uniform, 0, INT64_MAX, rule->bounds, message) &&
               (rule->bounds[1] > 0 || FAIL(message, "uniform: lengths of 0 never cover a row"));
    if (fixed) {
        const bool read = read_integer(fixed, 1, INT64_MAX, &rule->bounds[0], message);
        rule->bounds[1] = rule->bounds[0];
        return read;
    }
    rule->bounds[0] = 1;
    return zipf_read(zipf, &rule->zipf, message);
}

static bool is_fixed(const length_rule *rule) {
    return rule->bounds[0] == rule->bounds[1] && rule->empty_share == 0;
}

bool read_length_rule(const cJSON *form, const char *path, length_rule *rule, char *message) {
    const cJSON *lengths = member(form, "lengths");
    *rule = (length_rule){.bounds = {INT64_MAX, INT64_MAX}};
    if (cJSON_IsObject(lengths)) {
        if (!check_object(lengths, DISTRIBUTION_NAMES ", empty", "", message))
            return false;
        if (!read_distribution(lengths, path, rule, message))
            return fail_in_item(lengths, message);
    } else if (!cJSON_IsString(lengths) || strcmp(lengths->valuestring, "all") != 0) {
        return refuse_item(lengths, "\"all\" or a distribution such as {\"uniform\": [0, 8]}",
                           message);
    }
    return (is_fixed(rule) && !member(form, "seed")) || read_seed(form, &rule->stream, message);
}

void length_rule_free(length_rule *rule) {
    free(rule->table.bins);
    rule->table = (length_table){0};
}

/* Spares counting billions of segments only to refuse them. Among 10^4 that have rows, a tenth is
 * about ten standard deviations of their number. Zipf lengths may have no mean, and give 0. */
static double almost_surely_more_than(const length_rule *rule, int64_t rows) {
    const double low = (double)rule->bounds[0], high = (double)rule->bounds[1];
    if (rule->zipf.exponent > 0 || (double)rows < 1e4 * high)
        return 0;
    const double mean = rule->table.bins ? rule->table.mean : (low + high) / 2;
    return 0.9 * (double)rows / (mean * (1 - rule->empty_share));
}

/* There is always one segment, even of no rows. */
int64_t count_splits(const length_rule *rule, int64_t rows, int64_t most) {
    const int64_t fewest_segments = MAX(rows - 1, 0) / rule->bounds[1] + 1;
    if (is_fixed(rule) || fewest_segments > most)
        return MIN(fewest_segments, INT64_MAX - 1) + 1;
    const double least = MIN(almost_surely_more_than(rule, rows), 0x1p62);
    if ((int64_t)least > most)
        return (int64_t)least;
    random_stream stream = rule->stream;
    int64_t count = 1;
    do
        rows -= draw_length(rule, &stream, rows);
    while (++count <= most && rows > 0);
    return count;
}

void generate_splits(const length_rule *rule, int64_t rows, const segsum_tensor *splits) {
    random_stream stream = rule->stream;
    for (int64_t i = 1, end = 0; i < splits->shape[0]; i++)
        set_integer(splits, i, end += draw_length(rule, &stream, rows - end));
}

void generate_ids(const length_rule *rule, const segsum_tensor *ids) {
    random_stream stream = rule->stream;
    const int64_t rows = ids->shape[0];
    for (int64_t row = 0, id = 0; row < rows; id++)
        for (const int64_t end = row + draw_length(rule, &stream, rows - row); row < end; row++)
            set_integer(ids, row, id);
}
