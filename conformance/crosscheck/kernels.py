"""The library that SEGSUM_CROSSCHECK names, as a plugin: so the reference judges its sums."""

import os
from typing import Any

import numpy as np
from libraries import LIBRARIES, Array

KERNELS = {
    "reduce_subarrays_sum": "ragged",
    "segment_sum": "sorted_no_gaps",
    "sorted_segment_sum": "sorted",
    "unsorted_segment_sum": "unsorted",
    "reduce_sum": "axis",
}

NAME = os.environ["SEGSUM_CROSSCHECK"]
library = LIBRARIES[NAME]()
operators = library.operators
CLAIMS = [
    {
        "kernels": [KERNELS[operator]],
        "dtypes": library.dtypes,
        "max_width": 1 if operator == "reduce_subarrays_sum" else None,
    }
    for operator in operators
]


def sum_ragged(values: Array, row_splits: Array, output: Array) -> Any:
    if len(values) == 0:  # this operator then has no output, and never calls the kernel
        return np.zeros_like(output)
    return operators["reduce_subarrays_sum"](values[:, 0], row_splits)[:, None]


def sum_sorted_no_gaps(values: Array, segment_ids: Array, output: Array) -> Any:
    return operators["segment_sum"](values, segment_ids)


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> Any:
    return operators["sorted_segment_sum"](values, segment_ids, len(output))


def sum_unsorted(values: Array, segment_ids: Array, output: Array) -> Any:
    return operators["unsorted_segment_sum"](values, segment_ids, len(output))


def sum_axis(values: Array, output: Array) -> Any:
    return operators["reduce_sum"](values, [1])
