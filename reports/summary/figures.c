/* The small ones, which stretch to fill a table's cell: so their x is a percentage. */
#include "reports/summary/figures.h"

#include <math.h>

const char *draw_bar(pool *memory, const subject *by, speed own, double top_rate) {
    if (!isfinite(own.high / top_rate))
        return NULL;
    const double percent = 100 / top_rate;
    return pool_text(memory,
                     "<svg class=\"bar colour-%zu\" aria-hidden=\"true\">"
                     "<rect y=\"5\" width=\"%.2f%%\" height=\"18\" rx=\"3\"/>"
                     "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"14\" y2=\"14\"/></svg>",
                     colour_of(by), own.rate * percent, own.low * percent, own.high * percent);
}

/* The least percentage of each shade. */
static const int heat_steps[] = {0, 10, 25, 50, 75, 90};
enum { HEAT_SHADES = sizeof heat_steps / sizeof *heat_steps };

int heat_of(double fraction_of_limit) {
    int heat = 1;
    while (heat < HEAT_SHADES && round(100 * fraction_of_limit) >= heat_steps[heat])
        heat++;
    return heat;
}

const char *draw_heat_key(pool *memory) {
    const char *key = "";
    for (int i = 0; i < HEAT_SHADES; i++)
        key = pool_text(memory, "%s<span class=\"heat-%d\">%d%%%s</span>", key, i + 1,
                        heat_steps[i], i + 1 < HEAT_SHADES ? "" : "+");
    return pool_text(memory, "<div class=\"heat-key\" aria-hidden=\"true\">%s</div>", key);
}

ratio_scale fit_ratios(const subject *by) {
    /* One wide interval must not squeeze the rest: it runs off the edge instead. */
    const double widest = 1.5, narrowest = 1.1, farthest = 100;
    const double margin = 1 + by->sample->file->margin / 100;
    ratio_scale scale = {1 / narrowest, fmax(narrowest, margin * margin), margin};
    for (size_t i = 0; i < by->entry_count; i++) {
        const result_row *row = by->entries[i].row;
        if (!(row->ratio > 1 / farthest && row->ratio < farthest))
            continue;
        scale.least = fmin(scale.least, fmax(row->ratio_low, row->ratio / widest));
        scale.most = fmax(scale.most, fmin(row->ratio_high, row->ratio * widest));
    }
    return scale;
}

static double place(ratio_scale scale, double ratio) {
    const double share = log(ratio / scale.least) / log(scale.most / scale.least);
    return fmin(100, fmax(0, 3 + 94 * share));
}

const char *draw_ratio_axis(pool *memory, ratio_scale scale) {
    const char *margin = "";
    if (isfinite(scale.margin))
        margin = pool_text(memory, "<text x=\"%.2f%%\" y=\"12\" dx=\"-2\">+%g%%</text>",
                           place(scale, scale.margin), 100 * (scale.margin - 1));
    return pool_text(memory,
                     "<svg class=\"ratio-axis\" aria-hidden=\"true\"><text x=\"%.2f%%\" y=\"12\" "
                     "dx=\"2\" text-anchor=\"end\">1</text>%s</svg>",
                     place(scale, 1), margin);
}

const char *draw_interval(pool *memory, const result_row *row, ratio_scale scale) {
    if (!isfinite(row->ratio))
        return NULL;
    const char *margin = "";
    if (isfinite(scale.margin))
        margin =
            pool_text(memory,
                      "<rect class=\"beyond\" x=\"%1$.2f%%\" width=\"100%%\" height=\"100%%\"/>"
                      "<line class=\"margin\" x1=\"%1$.2f%%\" x2=\"%1$.2f%%\" y2=\"100%%\"/>",
                      place(scale, scale.margin));
    return pool_text(memory,
                     "<svg class=\"interval\" aria-hidden=\"true\">%s"
                     "<line class=\"one\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>"
                     "<line class=\"range\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"50%%\" y2=\"50%%\"/>"
                     "<circle cx=\"%.2f%%\" cy=\"50%%\" r=\"4.5\"/></svg>",
                     margin, place(scale, 1), place(scale, 1),
                     place(scale, fmax(row->ratio_low, 0)),
                     place(scale, fmin(row->ratio_high, INFINITY)), place(scale, row->ratio));
}
