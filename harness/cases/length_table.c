#include "harness/cases/length_table.h"

#include "harness/cases/tensor_source.h"

#include <inttypes.h>

static void add_bin(length_table *table, int64_t length, int64_t count) {
    if (count > 0)
        LIST_APPEND(table->bins, table->bin_count) = (length_bin){length, count};
}

static int compare_lengths(const void *left, const void *right) {
    const length_bin *a = left, *b = right;
    return (a->length > b->length) - (a->length < b->length);
}

static bool finish(length_table *table, char *message) {
    if (table->bin_count > 0)
        qsort(table->bins, table->bin_count, sizeof *table->bins, compare_lengths);
    int64_t segments = 0;
    double rows = 0, empty_segments = 0;
    for (size_t i = 0; i < table->bin_count; i++) {
        length_bin *bin = &table->bins[i];
        rows += (double)bin->length * (double)bin->count;
        empty_segments += bin->length == 0 ? (double)bin->count : 0;
        if (__builtin_add_overflow(segments, bin->count, &segments))
            return FAIL(message, "the counts add up to more than int64 holds");
        bin->count = segments;
    }
    if (rows == 0)
        return FAIL(message, "it has no length above 0, so it never covers a row");
    table->mean = rows / (double)segments;
    table->empty_share = empty_segments / (double)segments;
    return true;
}

bool length_table_read_histogram(const cJSON *item, length_table *table, char *message) {
    if (!cJSON_IsArray(item))
        return refuse_item(item, "an array of [LENGTH, COUNT]", message);
    size_t index = 0;
    for (const cJSON *pair = item->child; pair; pair = pair->next, index++) {
        int64_t length, count;
        if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2)
            return refuse_item(pair, "[LENGTH, COUNT]", message) ||
                   fail_in(message, "histogram[%zu]", index);
        if (!read_integer(pair->child, 0, INT64_MAX, &length, message) ||
            !read_integer(pair->child->next, 0, INT64_MAX, &count, message))
            return fail_in(message, "histogram[%zu]", index);
        add_bin(table, length, count);
    }
    return finish(table, message) || fail_in_item(item, message);
}

static bool add_lengths(length_table *table, const segsum_tensor *lengths, char *message) {
    if (lengths->dtype != SEGSUM_INT64)
        return FAIL(message, "its dtype is %s; convert it with astype() to an integer type",
                    segsum_dtype_name(lengths->dtype));
    if (lengths->rank != 1)
        return FAIL(message, "it has rank %d, not 1: list one length for each segment",
                    lengths->rank);
    int64_t short_counts[1 << 12] = {0}; /* counting most lengths spares sorting them */
    for (int64_t i = 0; i < lengths->shape[0]; i++) {
        const int64_t length = tensor_index_at(lengths, i);
        if (length < 0)
            return FAIL(message, "element %" PRId64 " is negative: %" PRId64, i, length);
        if ((size_t)length < COUNT_OF(short_counts))
            short_counts[length]++;
        else
            add_bin(table, length, 1);
    }
    for (size_t length = 0; length < COUNT_OF(short_counts); length++)
        add_bin(table, (int64_t)length, short_counts[length]);
    return finish(table, message);
}

bool length_table_read_file(const cJSON *item, const char *path, length_table *table,
                            char *message) {
    cJSON name = *item;
    name.next = NULL;
    const cJSON file_form = {.type = cJSON_Object, .child = &name};
    tensor_source source = {.json = &file_form, .path = path, .role = ROLE_LONE_INDICES};
    shared_tensor lengths;
    size_t used = 0;
    if (!tensor_source_open(&source, message) || !check_memory(&source.view, 0, &used, message) ||
        !tensor_source_build(&source, &lengths, message))
        return false;
    const bool read = add_lengths(table, &lengths.view, message);
    shared_tensor_free(&lengths);
    return read || fail_in(message, "file %s", item->valuestring);
}

int64_t length_table_draw(const length_table *table, random_stream *stream) {
    const int64_t place = random_below(stream, table->bins[table->bin_count - 1].count);
    size_t low = 0, high = table->bin_count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (table->bins[middle].count > place)
            high = middle;
        else
            low = middle + 1;
    }
    return table->bins[low].length;
}
