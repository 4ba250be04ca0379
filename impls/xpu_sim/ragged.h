/* A merge_job's cut() and walk() for segments given by row splits, as a bag's are too. */
#ifndef XPU_SIM_RAGGED_H
#define XPU_SIM_RAGGED_H

#include "merge_path.h"

segsum_cut cut_by_splits(part *self, int64_t step);
bool walk_by_splits(part *self, segsum_cut begin, segsum_cut end);

#endif
