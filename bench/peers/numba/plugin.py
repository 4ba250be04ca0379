"""Plain loops under Numba's prange, with additions free to be reordered into vectors."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

# Each round of a benchmark starts a new process, which would otherwise compile everything again.
os.environ.setdefault("NUMBA_CACHE_DIR", os.path.join(sys.prefix, "numba-cache"))
import numba

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

NAME = "numba"
CLAIMS = [
    {
        "kernels": ["ragged", "sorted", "sorted_no_gaps", "unsorted", "axis"],
        "dtypes": ["int32", "int64", "float32", "float64"],
        "deterministic": True,
    },
    {
        "kernels": ["unsorted"],
        "dtypes": ["float32", "float64"],
        "reductions": ["max"],
        "deterministic": True,
    },
]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        numba.set_num_threads(min(thread_count, numba.config.NUMBA_NUM_THREADS))
        self.driver = f"Numba {numba.__version__}"
        self.configuration = f"{numba.threading_layer()} threads"


def compiled(**settings: object) -> Callable[[Function], Function]:
    """The rest of fastmath would assume that there is no NaN."""
    decorator = numba.njit(fastmath={"reassoc"}, cache=True, **settings)
    return cast(Callable[[Function], Function], decorator)


@compiled(inline="always")
def sum_scalars(scalars: Array, start: int, end: int) -> Any:
    """An unsigned index spares the loop a test for counting from the end, so it vectorises."""
    total = scalars.dtype.type(0)
    for row in range(np.uint64(start), np.uint64(end)):
        total += scalars[row]
    return total


@compiled(inline="always")
def sum_rows(values: Array, start: int, end: int, output: Array, segment: int) -> None:
    for column in range(values.shape[1]):
        output[segment, column] = 0
    for row in range(start, end):
        for column in range(values.shape[1]):
            output[segment, column] += values[row, column]


@compiled(inline="always")
def combine(left: Any, right: Any, is_max: bool) -> Any:
    return np.maximum(left, right) if is_max else np.add(left, right)


@compiled()
def scatter(values: Array, segment_ids: Array, output: Array, is_max: bool) -> None:
    """A constant `is_max` is part of its type, so Numba compiles it once for each."""
    if values.shape[1] == 1:
        scalars, results = values.reshape(-1), output.reshape(-1)
        for row, segment in enumerate(segment_ids):
            if segment >= 0:
                results[segment] = combine(results[segment], scalars[row], is_max)
        return
    for row, segment in enumerate(segment_ids):
        if segment >= 0:
            for column in range(values.shape[1]):
                before = output[segment, column]
                output[segment, column] = combine(before, values[row, column], is_max)


@compiled(parallel=True)
def sum_ragged(values: Array, row_splits: Array, output: Array) -> None:
    if values.shape[1] == 1:
        scalars = values.reshape(-1)
        for segment in numba.prange(len(output)):
            output[segment, 0] = sum_scalars(scalars, row_splits[segment], row_splits[segment + 1])
    else:
        for segment in numba.prange(len(output)):
            sum_rows(values, row_splits[segment], row_splits[segment + 1], output, segment)


@compiled(parallel=True)
def sum_in_parts(values: Array, segment_ids: Array, output: Array, part_count: int) -> None:
    """A range of segments for each thread. Asking here for their number would prevent caching."""
    for part in numba.prange(part_count):
        first, last = len(output) * part // part_count, len(output) * (part + 1) // part_count
        start, end = np.searchsorted(segment_ids, first), np.searchsorted(segment_ids, last)
        output[first:last] = 0
        scatter(values[start:end], segment_ids[start:end], output, False)


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> None:
    sum_in_parts(values, segment_ids, output, numba.get_num_threads())


sum_sorted_no_gaps = sum_sorted


@compiled(parallel=True)
def reduce_unsorted(
    values: Array, segment_ids: Array, output: Array, part_count: int, is_max: bool
) -> None:
    """A range of rows and a copy of the output for each thread."""
    parts = np.empty((part_count, output.shape[0], output.shape[1]), output.dtype)
    for part in numba.prange(part_count):
        start, end = len(values) * part // part_count, len(values) * (part + 1) // part_count
        if is_max:
            parts[part] = -np.inf
            scatter(values[start:end], segment_ids[start:end], parts[part], True)
        else:
            parts[part] = 0
            scatter(values[start:end], segment_ids[start:end], parts[part], False)
    output[:] = parts[0]
    results = output.reshape(-1)
    for part in range(1, part_count):
        others = parts[part].reshape(-1)
        for i in numba.prange(len(results)):
            results[i] = combine(results[i], others[i], is_max)


def sum_unsorted(values: Array, segment_ids: Array, output: Array) -> None:
    reduce_unsorted(values, segment_ids, output, numba.get_num_threads(), False)


def max_unsorted(values: Array, segment_ids: Array, output: Array) -> None:
    reduce_unsorted(values, segment_ids, output, numba.get_num_threads(), True)


@compiled(parallel=True)
def sum_even(values: Array, length: int, output: Array) -> None:
    if values.shape[1] == 1:
        scalars = values.reshape(-1)
        for segment in numba.prange(len(output)):
            start = numba.int64(segment) * length
            output[segment, 0] = sum_scalars(scalars, start, start + length)
    else:
        for segment in numba.prange(len(output)):
            start = numba.int64(segment) * length
            sum_rows(values, start, start + length, output, segment)


def sum_axis(values: Array, output: Array) -> None:
    outer, length, inner = values.shape
    rows = values.reshape(outer * length, inner)
    if outer > 1:
        sum_even(rows, length, output)
        return
    parts = np.empty((numba.get_num_threads(), inner), output.dtype)
    sum_ragged(rows, np.arange(len(parts) + 1) * length // len(parts), parts)
    parts.sum(axis=0, out=output[0])
