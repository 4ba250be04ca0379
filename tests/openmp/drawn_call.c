#include "drawn_call.h"

#include <math.h>
#include <segsum/sdk/half.h>

segsum_call call;
char values[MAX_BYTES], weights[MAX_BYTES];
int64_t indices[MAX_BYTES / 8], gather[MAX_BYTES / 8], index_count, weight_count;

static uint64_t random_state;

int64_t below(int64_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random_state >> 33) % limit;
}

static bool is_integer(void) {
    return call.dtype & (SEGSUM_INT32 | SEGSUM_INT64);
}

void set_float(void *elements, int64_t i, double number) {
    if (call.dtype == SEGSUM_FLOAT16)
        ((segsum_float16 *)elements)[i] = segsum_narrow_float16((float)number);
    else if (call.dtype == SEGSUM_BFLOAT16)
        ((segsum_bfloat16 *)elements)[i] = segsum_narrow_bfloat16((float)number);
    else if (call.dtype == SEGSUM_FLOAT32)
        ((float *)elements)[i] = (float)number;
    else
        ((double *)elements)[i] = number;
}

double float_at(const void *elements, int64_t i) {
    if (call.dtype == SEGSUM_FLOAT16)
        return segsum_widen_float16(((const segsum_float16 *)elements)[i]);
    if (call.dtype == SEGSUM_BFLOAT16)
        return segsum_widen_bfloat16(((const segsum_bfloat16 *)elements)[i]);
    return call.dtype == SEGSUM_FLOAT32 ? ((const float *)elements)[i]
                                        : ((const double *)elements)[i];
}

/* An extreme is drawn from many numbers of one sign, so that a lost or borrowed one shows. */
void draw_values(bool has_fraction) {
    static const double specials[] = {NAN, INFINITY, -INFINITY};
    const int64_t count = call.row_count * call.width;
    const double sign = below(2) ? 1 : -1;
    for (int64_t i = 0; i < count; i++) {
        const double number = segsum_takes_extreme(&call) ? sign * (double)(1 + below(60000))
                                                          : (double)(below(16) - 7);
        if (call.dtype == SEGSUM_INT32)
            ((uint32_t *)values)[i] = (uint32_t)(random_state >> 32);
        else if (call.dtype == SEGSUM_INT64)
            ((uint64_t *)values)[i] = random_state;
        else
            set_float(values, i, has_fraction ? number / 10 : number);
    }
    for (int64_t rare = below(2) * below(8); rare > 0 && count > 0 && !is_integer(); rare--) {
        const int64_t at = below(count);
        set_float(values, at, PICK(specials));
    }
}

void draw_reduction(void) {
    const bool is_bag = call.kernel == SEGSUM_BAG;
    do
        call.reduction = SEGSUM_SUM << below(3);
    while (call.reduction == SEGSUM_MEAN && is_integer());
    if (call.reduction == SEGSUM_MAX && !is_bag && below(2))
        call.reduction = SEGSUM_MIN;
    call.empty = call.reduction == SEGSUM_SUM || is_bag ? SEGSUM_EMPTY_ZERO
                                                        : SEGSUM_EMPTY_IDENTITY << below(3);
}

/* Segments of about one length or of exactly one, with some share of them empty or far longer. */
static void draw_segments(int64_t budget) {
    static const int64_t lengths[] = {1, 4, 9, 18, 33, 70, 400, 5000, MAX_ELEMENTS};
    static const int64_t empty_per_mille[] = {0, 0, 2, 100, 900}, long_per_mille[] = {0, 0, 50};
    const int64_t length = PICK(lengths), empty = PICK(empty_per_mille),
                  rare = PICK(long_per_mille);
    const bool has_splits = call.kernel & (SEGSUM_RAGGED | SEGSUM_BAG), is_even = below(4) == 0;
    call.segment_length = below(length + 1) % (budget + 1);
    indices[0] = 0;
    do {
        int64_t rows = below(1000) < rare ? below(50 * length)
                       : is_even          ? call.segment_length
                                          : below(length + 1);
        rows = below(1000) < empty ? 0 : rows % (budget + 1);
        if (call.kernel == SEGSUM_SORTED_NO_GAPS)
            rows++;
        if (call.kernel == SEGSUM_AXIS)
            rows = call.segment_length;
        for (int64_t row = 0; row < rows && !has_splits; row++)
            indices[call.row_count + row] = call.segment_count;
        call.row_count += rows;
        call.segment_count++;
        if (has_splits)
            indices[call.segment_count] = call.row_count;
    } while (call.row_count + call.segment_count < budget);
    index_count = has_splits                   ? call.segment_count + 1
                  : call.kernel == SEGSUM_AXIS ? 0
                                               : call.row_count;
}

static void draw_unsorted_ids(void) {
    const int64_t dropped = below(2) * call.segment_count / 3, hot_percent = below(2) * below(100);
    const int64_t hot_id = below(call.segment_count);
    for (int64_t row = 0; row < call.row_count; row++)
        indices[row] =
            below(100) < hot_percent ? hot_id : below(call.segment_count + dropped) - dropped;
}

static void draw_terms(void) {
    call.gather_count = call.row_count;
    call.row_count = 1 + below(below(2) ? 3 : call.gather_count + 1);
    weight_count = call.reduction == SEGSUM_SUM ? below(2) * call.gather_count : 0;
    for (int64_t i = 0; i < call.gather_count; i++)
        gather[i] = below(call.row_count);
    for (int64_t i = 0; i < weight_count; i++)
        set_float(weights, i, (double)(below(7) - 3));
}

void draw_call(int seed, segsum_kernel kernels, bool has_fraction) {
    static const int64_t widths[] = {1, 1, 1,  1,  1,  1,  1,  1,   1,   2,    3,   4,
                                     7, 8, 11, 16, 19, 50, 67, 131, 515, 1100, 8200};
    static const int64_t sizes[] = {20, 1000, 20000, MAX_ELEMENTS, MAX_ELEMENTS};
    random_state = (uint64_t)seed * 0x9E3779B97F4A7C15U;
    call = (segsum_call){sizeof call, .index_dtype = SEGSUM_INT64, .width = PICK(widths)};
    while (!(call.kernel & kernels))
        call.kernel = SEGSUM_RAGGED << below(6);
    call.dtype = has_fraction || call.kernel == SEGSUM_BAG ? SEGSUM_FLOAT32 << below(4)
                                                           : SEGSUM_INT32 << below(6);
    draw_reduction();
    draw_segments(PICK(sizes) / call.width + 1);
    weight_count = 0;
    if (call.kernel == SEGSUM_UNSORTED)
        draw_unsorted_ids();
    if (call.kernel == SEGSUM_BAG)
        draw_terms();
    draw_values(has_fraction);
}
