#include "bench/plain_workload.h"

#include "base/json_read.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* Sparse ids are drawn from as many segments as there are rows, which leaves a third empty. */
static const struct {
    int mean_length, rows_an_id;
    double empty_share;
} segments[] = {
    [USUAL_SEGMENTS] = {16, 16, 0},
    [LONG_SEGMENTS] = {1024, 1024, 0},
    [SPARSE_SEGMENTS] = {16, 1, 0.9},
};

static const struct {
    segsum_operator op;
    const char *tags[2];
} kernels[KERNEL_COUNT] = {
    {SEGSUM_RAGGED_SUM, {"ragged"}},          {SEGSUM_SORTED_SEGMENT_SUM, {"sorted"}},
    {SEGSUM_SEGMENT_SUM, {"sorted-no-gaps"}}, {SEGSUM_UNSORTED_SEGMENT_SUM, {"unsorted"}},
    {SEGSUM_REDUCE_SUM, {"dense"}},           {SEGSUM_EMBEDDING_BAG, {"bag"}},
};

const char *const *plain_tags(segsum_kernel kernel) {
    return kernels[__builtin_ctz(kernel)].tags;
}

bool plain_takes_int32_indices(segsum_kernel kernel) {
    return kernel != SEGSUM_AXIS && operator_generalised(kernels[__builtin_ctz(kernel)].op);
}

static void write_drawn(FILE *json, const char *name, int64_t rows, const char *dtype) {
    fprintf(json,
            ", \"%s\": {\"shape\": [%" PRId64
            "], \"draw\": \"uniform\", \"seed\": 3, \"dtype\": \"%s\"}",
            name, rows, dtype);
}

static void write_case(FILE *json, segsum_operator op, plain_shape shape, int64_t rows) {
    const int mean_length = segments[shape.lengths].mean_length;
    const int64_t segment_count = MAX(rows / segments[shape.lengths].rows_an_id, 1);
    const char *index_dtype = shape.has_int32_indices ? "int32" : "int64";
    fputs("{\"inputs\": {\"values\": {\"uniform\": [-1, 1], \"seed\": 1, \"shape\": [", json);
    if (takes_axes(op))
        fprintf(json, "%" PRId64 ", ", segment_count);
    fprintf(json, "%" PRId64 ", %" PRId64 "]}", takes_axes(op) ? MIN(rows, mean_length) : rows,
            shape.width);
    if (takes_gather(op))
        write_drawn(json, "gather", rows, index_dtype);
    if (shape.is_weighted)
        fprintf(json,
                ", \"weights\": {\"shape\": [%" PRId64 "], \"uniform\": [0.5, 1.5], \"seed\": 4}",
                rows);
    if (takes_axes(op)) {
        fputs("}, \"attrs\": {\"dim\": [1]}}", json);
    } else if (takes_unsorted_ids(op)) {
        write_drawn(json, "segment_ids", rows, index_dtype);
        fprintf(json, "}, \"attrs\": {\"num_segments\": %" PRId64 "}}", segment_count);
    } else {
        fprintf(json,
                ", \"%s\": {\"lengths\": {\"uniform\": [1, %d], \"empty\": %g}, \"seed\": 2, "
                "\"dtype\": \"%s\"}}}",
                input_name(op, INPUT_INDICES), 2 * mean_length - 1,
                segments[shape.lengths].empty_share, index_dtype);
    }
}

case_entry plain_case(segsum_kernel kernel, plain_shape shape, segsum_dtype dtype, int64_t size) {
    const segsum_operator sum = kernels[__builtin_ctz(kernel)].op;
    const segsum_operator op = shape.has_int32_indices ? operator_generalised(sum) : sum;
    growing_text made;
    write_case(text_begin(&made), op, shape, size / shape.width);
    char *text = text_end(&made), message[MESSAGE_SIZE];
    FILE *stream = must(fmemopen(text, made.length, "r"));
    const cJSON *json = must(json_read_stream(stream, NULL, message));
    fclose(stream);
    free(text);
    return (case_entry){"built in", "plain", .op = op, .dtype = dtype, .json = json};
}
