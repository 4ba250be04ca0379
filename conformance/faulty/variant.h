/* A catalogue of mistakes (docs/guides/mistakes.md). There is one right kernel, made of a few
 * steps, and each faulty plugin replaces one step with a version that someone might write. */
#ifndef CONFORMANCE_FAULTY_VARIANT_H
#define CONFORMANCE_FAULTY_VARIANT_H

#include <segsum/plugin.h>
#include <stdbool.h>
#include <sys/param.h>

enum {
    LANES = 8,  /* of a pretend vector */
    TILE = 256, /* what one pretend thread block takes */
};

#define ANY INT64_MAX

/* A call, unpacked for float32. A step for another dtype casts the values and the output. */
typedef struct {
    segsum_kernel kernel;
    segsum_dtype dtype;
    int thread_count;
    int64_t row_count, width, segment_count;
    const float *values;
    const int64_t *indices;
    float *output;
    double *totals; /* the workspace: for SEGSUM_UNSORTED, one for each element of the output */

    segsum_reduction reduction;
    segsum_empty empty;
    int64_t term_count;    /* a bag's count of indices, and otherwise row_count */
    const int64_t *gather; /* NULL unless it is a bag */
    const void *weights;   /* NULL: none */
} operands;

/* A step that is left out is the right one of the same name, below. */
typedef struct {
    segsum_status (*run)(const operands *call);
    bool (*indices_are_valid)(const operands *call);
    void (*store_segment)(const operands *call, int64_t segment, int64_t begin, int64_t end);
    /* A segment of float32 and of width 1 is a sum; any other is stored a column at a time. */
    float (*sum)(const float *values, int64_t count);
    void (*store_column)(const operands *call, int64_t element, int64_t begin, int64_t end);
    int64_t (*read_id)(const operands *call, int64_t row);
    void (*clear_totals)(const operands *call);
    void (*scatter)(const operands *call);
    size_t (*workspace_size)(int64_t output_count);
    /* Under SEGSUM_EITHER_INDICES, int32 splits or ids are widened before all else. */
    int64_t (*widen)(const int32_t *indices, int64_t i, int64_t count);

    /* Halves, means, extremes and bags are reduced a column at a time, in doubles (reducer.c). */
    bool (*gather_is_valid)(const operands *call);
    double (*read_term)(const operands *call, int64_t term, int64_t column);
    double (*identity)(const operands *call);
    double (*combine)(const operands *call, double total, double term);
    double (*fold)(const operands *call, int64_t column, int64_t begin, int64_t end);
    double (*mean)(const operands *call, int64_t column, int64_t begin, int64_t end);
    double (*if_empty)(const operands *call);
    double (*round)(const operands *call, double result);

    /* Every variant claims to be bounded and deterministic, and to validate. It claims few calls,
     * to be quick to check: unless these say otherwise, small ragged float32 ones of width 1. */
    segsum_kernel kernels;
    segsum_dtype dtypes;
    segsum_reduction reductions;
    segsum_empty empties;
    uint32_t more_flags;
    int64_t max_width, max_elements, alignment;
    bool has_own_memory, has_threads, is_any_order;
} variant;

segsum_status right_run(const operands *call);
bool right_indices_are_valid(const operands *call);
void right_store_segment(const operands *call, int64_t segment, int64_t begin, int64_t end);
float right_sum(const float *values, int64_t count);
void right_store_column(const operands *call, int64_t element, int64_t begin, int64_t end);
int64_t right_widen(const int32_t *indices, int64_t i, int64_t count);
void right_scatter(const operands *call);

bool right_gather_is_valid(const operands *call);
double right_read_term(const operands *call, int64_t term, int64_t column);
double right_identity(const operands *call);
double right_combine(const operands *call, double total, double term);
double right_fold(const operands *call, int64_t column, int64_t begin, int64_t end);
double right_mean(const operands *call, int64_t column, int64_t begin, int64_t end);
double right_if_empty(const operands *call);
double right_round(const operands *call, double result); /* to the call's dtype */
void reduce_column(const operands *call, int64_t element, int64_t begin, int64_t end);

/* Element i of the values or the weights, in int32, float32 or a half. */
double number_in(const operands *call, const void *numbers, int64_t i);
double round_to_bits(double number, int bits);

/* Those of the plugin, which call one another through it so that any one can be replaced. */
extern variant steps;

/* Fills in `steps`. */
void kernel_assemble(const variant *chosen);
const segsum_plugin *variant_table(const char *name, const variant *chosen);

#endif
