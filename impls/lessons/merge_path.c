/* The merge path: a ragged sum whose threads have equal work, however long the segments are.
 * Adding a row is one step, writing a segment is one step, and each part takes the same number of
 * steps. docs/kernels/merge-path.md draws it. */
#include <segsum/plugin.h>

/* The parts decide the order of the additions, so the number of threads never changes a bit. */
enum { PARTS = 64 };

/* A place on the path: this many segments are written, and this many rows are added. */
typedef struct {
    int64_t segment, row;
} cut;

/* Where `part` starts. Segment s is written after its last row and after s other segments, at step
 * splits[s + 1] + s. That rises with s, so a binary search counts the segments before any step. */
static cut find_cut(const segsum_call *call, int64_t part) {
    const int64_t *splits = segsum_address(call->indices);
    const int64_t step = (call->row_count + call->segment_count) * part / PARTS;
    int64_t low = 0, high = call->segment_count;
    while (low < high) {
        const int64_t segment = low + (high - low) / 2;
        if (splits[segment + 1] + segment < step)
            low = segment + 1;
        else
            high = segment;
    }
    return (cut){low, step - low};
}

static double sum_rows(const float *values, int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t row = begin; row < end; row++)
        sum += values[row];
    return sum;
}

static segsum_status run(void *device, const segsum_call *call, char *message) {
    (void)device, (void)message;
    const float *values = segsum_address(call->values);
    const int64_t *splits = segsum_address(call->indices);
    float *output = segsum_address(call->output);
    /* A part may share its first and its last segment with others, so it only sums its own rows of
     * them: its head and its carry. `finished` is the head's segment, or -1 if it ends none. */
    double heads[PARTS], carries[PARTS];
    int64_t finished[PARTS];

#pragma omp parallel for
    for (int part = 0; part < PARTS; part++) {
        const cut begin = find_cut(call, part), end = find_cut(call, part + 1);
        finished[part] = begin.segment < end.segment ? begin.segment : -1;
        int64_t row = begin.row;
        for (int64_t segment = begin.segment; segment < end.segment; segment++) {
            const double sum = sum_rows(values, row, splits[segment + 1]);
            if (segment == begin.segment)
                heads[part] = sum;
            else
                output[segment] = (float)sum;
            row = splits[segment + 1];
        }
        carries[part] = sum_rows(values, row, end.row);
    }

    /* A shared segment is a run of carries, and then one head. */
    double carried = 0;
    for (int part = 0; part < PARTS; part++) {
        if (finished[part] >= 0) {
            output[finished[part]] = (float)(carried + heads[part]);
            carried = 0;
        }
        carried += carries[part];
    }
    return SEGSUM_OK;
}

static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FLOAT32, SEGSUM_BOUNDED, SEGSUM_DETERMINISTIC, .max_width = 1},
};

const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("merge-path", claims), .run = run};
    return &plugin;
}
