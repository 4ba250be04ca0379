#include "harness/cases/drawn_indices.h"

#include <inttypes.h>
#include <string.h>

bool read_draw_rule(const cJSON *form, draw_rule *rule, char *message) {
    const cJSON *draw = member(form, "draw"), *hot = member(draw, "hot"),
                *zipf = member(draw, "zipf");
    *rule = (draw_rule){0};
    if (cJSON_IsString(draw) ? strcmp(draw->valuestring, "uniform") != 0
                             : cJSON_GetArraySize(draw) != 1 || !(hot || zipf))
        return refuse_item(draw, "\"uniform\", {\"zipf\": 1.1} or {\"hot\": 0.9}", message);
    if ((hot && !read_real(hot, 0, 1, &rule->hot_share, message)) ||
        (zipf && !zipf_read(zipf, &rule->zipf, message)))
        return fail_in_item(draw, message);
    return read_seed(form, &rule->stream, message);
}

/* Favourites lie all over a real table. Steps of a prime visit every index once. */
static int64_t index_of_rank(int64_t rank, int64_t choices) {
    const uint64_t prime = (UINT64_C(1) << 61) - 1, golden_prime = 2654435761;
    const uint64_t step = (uint64_t)choices % golden_prime ? golden_prime : prime;
    return (int64_t)((unsigned __int128)rank * step % (uint64_t)choices);
}

static int64_t draw_index(const draw_rule *rule, random_stream *stream, int64_t choices) {
    if (rule->hot_share > 0 && random_fraction(stream) < rule->hot_share)
        return index_of_rank(1, choices);
    if (rule->zipf.exponent == 0)
        return random_below(stream, choices);
    for (;;) {
        const int64_t rank = zipf_draw(&rule->zipf, stream);
        if (rank <= choices)
            return index_of_rank(rank, choices);
    }
}

bool generate_drawn(const draw_rule *rule, int64_t choices, const segsum_tensor *indices,
                    char *message) {
    const int64_t count = tensor_count(indices);
    if (count > 0 && choices <= 0)
        return FAIL(message, "draw: there is no index to draw; gather needs rows of values, and "
                             "segment_ids a num_segments above 0");
    if (count > 0 && choices - 1 > dtype_of(indices->dtype)->largest_integer)
        return FAIL(message, "draw: %s cannot hold indices up to %" PRId64,
                    segsum_dtype_name(indices->dtype), choices - 1);
    random_stream stream = rule->stream;
    for (int64_t i = 0; i < count; i++)
        set_integer(indices, i, draw_index(rule, &stream, choices));
    return true;
}
