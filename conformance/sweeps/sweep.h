/* The built-in cases that are made by rule (docs/reference/sweeps.md). A sweep case is a few
 * numbers, so it is held against a plugin's claims and its speed before anything is built. */
#ifndef CONFORMANCE_SWEEPS_SWEEP_H
#define CONFORMANCE_SWEEPS_SWEEP_H

#include "conformance/changes.h"
#include "conformance/flavours.h"
#include "conformance/trial.h"

/* How many rows each segment gets. */
typedef enum {
    LAYOUT_SCATTERED,        /* lengths from 0 to about twice their mean */
    LAYOUT_ONE_LONG,         /* every segment but the last has a few rows, or none */
    LAYOUT_ONE_LONG_OF_MANY, /* the same with fewer rows, for a large output */
    LAYOUT_STAIRCASE,        /* segment s has s rows */
    LAYOUT_EVEN,
    LAYOUT_LONG_ENDS, /* the first and the last have a third of the rows each */
} sweep_layout;

/* The order of unsorted ids or a bag's gather. Kernels have short cuts for those that are not
 * shuffled. */
typedef enum {
    IDS_SHUFFLED,
    IDS_SORTED,
    IDS_REVERSED,
    IDS_NEARLY_SORTED, /* but for one pair */
    IDS_CLUSTERED,     /* runs of one id */
    IDS_CYCLIC,        /* 0, 1, 2 and so on, over and over */
    IDS_STRIDED,       /* multiples of a power of two, which share a hash bucket or a bank */
} sweep_order;

typedef enum {
    VALUES_FULL,  /* every bit of a mantissa or an integer is in use */
    VALUES_EXACT, /* left to the trial: small, so that one lost term shows in a sum of any length */
    VALUES_TENTHS,      /* every rounding errs the same way */
    VALUES_DRIFTING,    /* the same, and each by more: a row of ones, then tiny terms */
    VALUES_OVERFLOWING, /* a segment's terms have one sign, and two are too many */
    VALUES_SUBNORMAL,
    VALUES_NON_FINITE, /* a few among whole ones, where a leak to a neighbour shows */
    VALUES_SPARSE, /* mostly rows of zeros; among the rest NaN, infinities or extreme integers */
    VALUES_HALF_WIDTH,  /* integers that each fit half of their dtype, though their sums do not */
    VALUES_SPECIAL_MIX, /* every special kind at once, and negative ids: see special_mix.h */
} sweep_values;

/* What gives way if the plugin's claim is too small for the case. */
typedef enum {
    FIT_NEVER, /* nothing: it is skipped */
    FIT_IF_NEEDED,
    FIT_ALWAYS, /* the case is there to meet a limit, so without one it is left out */
} sweep_fit;

/* How many rows at each end of a hollow table are in use. They fit in HOLLOW_END_BYTES. */
enum { HOLLOW_END_ROWS = 24 };

typedef struct {
    char text[128];
} case_name;

typedef struct {
    case_name name;      /* as a sum */
    int kernel_name_end; /* where another reduction's name goes */
    const char *const *tags;
    plan_step sizes;
    sweep_layout layout;
    sweep_values values;
    sweep_order order;
    index_flaw flaw;
    int64_t flaw_position;
    sweep_fit fit;
    int64_t width_multiple; /* of the claim that it was fitted to, which a halved copy keeps */
    uint32_t claim_flags;   /* likewise: a special mix has nothing that they rule out */
    bool is_weighted, has_int32_indices;
    bool is_hollow; /* a bag that names only the rows at the two ends of its table */

    flavour_set flavours;    /* that it means anything in */
    const flavour_set *runs; /* it runs in one flavour of each of these sets, which end in 0 */
    uint64_t chance;         /* draws that flavour, so that neighbouring cases differ in it */
    bool varies_threads;     /* it is also run on other numbers of threads */
    bool is_large;           /* only with --large */
    trial_rules rules;
} sweep_case;

/* Every sweep case, smallest first. The caller frees the list. */
sweep_case *sweeps_list(bool large, size_t *count);

/* Such as sweep/threads/ragged-max/wide, and then a slash and `ending` unless that is NULL. */
case_name sweep_name(const sweep_case *sweep, segsum_reduction reduction, const char *ending);

/* Sets the sizes that an axis sum needs: segments of one length, and of at least two rows. A bag
 * gets as many indices as rows, so that most rows are in one bag alone. */
plan_step sweep_sizes(segsum_kernel kernel, int64_t rows, int64_t width, int64_t segments);

/* Rounds the width to a claim's multiple, and cuts the case down to its limits as `fit` says. False
 * if it is left out. */
bool sweep_fit_to(sweep_case *sweep, const claim_list *claims, segsum_dtype dtype);

/* The same case, with its longest extents halved so many times. */
sweep_case sweep_halved(const sweep_case *sweep, int times);

/* The sizes without the rows of a hollow table that no index names. */
plan_step sweep_sizes_in_use(const sweep_case *sweep);

/* Of inputs and output together, as far as they are in use. */
size_t sweep_bytes(const sweep_case *sweep, segsum_dtype dtype);

/* Under the reduction of its sizes. The same sweep, flavour and claim always give the same problem.
 */
void sweep_build(const sweep_case *sweep, segsum_dtype dtype, sum_problem *built);

#endif
