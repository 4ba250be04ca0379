"""NumPy's add.reduceat, add.at and einsum, which use one thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NAME = "numpy"
MAX_THREADS = 1
CLAIMS = [
    {
        "kernels": ["ragged", "sorted", "sorted_no_gaps", "unsorted", "axis"],
        "dtypes": ["int32", "int64", "float32", "float64"],
        "deterministic": True,
    }
]

# add.at is quick only on one dimension, and beats reduceat only on a few columns.
FEW_COLUMNS = 4


def sum_runs(values: Array, starts: Array, segments: Array, output: Array) -> None:
    """reduceat gives an element, not 0, for an empty run: so it gets only the others."""
    if len(segments) == len(output):
        np.add.reduceat(values, starts, out=output)
        return
    output.fill(0)
    output[segments] = np.add.reduceat(values, starts, dtype=values.dtype)


def scatter(values: Array, segment_ids: Array, output: Array) -> None:
    width = output.shape[1]
    output.fill(0)
    if width <= FEW_COLUMNS:
        for column in range(width):
            np.add.at(output[:, column], segment_ids, values[:, column])
    else:
        elements = segment_ids[:, None] * width + np.arange(width)
        np.add.at(output.ravel(), elements.ravel(), values.ravel())


def sum_ragged(values: Array, row_splits: Array, output: Array) -> None:
    segments = np.flatnonzero(row_splits[1:] != row_splits[:-1])
    sum_runs(values, row_splits[segments], segments, output)


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> None:
    if output.shape[1] <= FEW_COLUMNS:
        scatter(values, segment_ids, output)
        return
    starts = np.flatnonzero(np.diff(segment_ids, prepend=-1))
    sum_runs(values, starts, segment_ids[starts], output)


sum_sorted_no_gaps = sum_sorted


def sum_unsorted(values: Array, segment_ids: Array, output: Array) -> None:
    if segment_ids.min(initial=0) < 0:  # NumPy would count these from the end
        values, segment_ids = values[segment_ids >= 0], segment_ids[segment_ids >= 0]
    scatter(values, segment_ids, output)


def sum_axis(values: Array, output: Array) -> None:
    np.einsum("onw->ow", values, out=output)  # several times np.sum's speed on short axes
