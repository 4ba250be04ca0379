"""Plain loops under Numba's prange, with additions free to be reordered into vectors."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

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
    return cast(Callable[[Function], Function], numba.njit(fastmath={"reassoc"}, **settings))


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


def make_scatter(combine: np.ufunc) -> Callable[[Array, Array, Array], None]:
    @compiled()
    def scatter(values: Array, segment_ids: Array, output: Array) -> None:
        if values.shape[1] == 1:
            scalars, results = values.reshape(-1), output.reshape(-1)
            for row, segment in enumerate(segment_ids):
                if segment >= 0:
                    results[segment] = combine(results[segment], scalars[row])
            return
        for row, segment in enumerate(segment_ids):
            if segment >= 0:
                for column in range(values.shape[1]):
                    output[segment, column] = combine(output[segment, column], values[row, column])

    return scatter


scatter_sums = make_scatter(np.add)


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
def sum_sorted(values: Array, segment_ids: Array, output: Array) -> None:
    """A range of segments for each thread."""
    part_count = numba.get_num_threads()
    for part in numba.prange(part_count):
        first, last = len(output) * part // part_count, len(output) * (part + 1) // part_count
        start, end = np.searchsorted(segment_ids, first), np.searchsorted(segment_ids, last)
        output[first:last] = 0
        scatter_sums(values[start:end], segment_ids[start:end], output)


sum_sorted_no_gaps = sum_sorted


def make_unsorted(combine: np.ufunc, identity: float) -> Callable[[Array, Array, Array], None]:
    scatter = make_scatter(combine)

    @compiled(parallel=True)
    def reduce_unsorted(values: Array, segment_ids: Array, output: Array) -> None:
        """A range of rows and a copy of the output for each thread."""
        part_count = numba.get_num_threads()
        parts = np.empty((part_count, output.shape[0], output.shape[1]), output.dtype)
        for part in numba.prange(part_count):
            start, end = len(values) * part // part_count, len(values) * (part + 1) // part_count
            parts[part] = identity
            scatter(values[start:end], segment_ids[start:end], parts[part])
        output[:] = parts[0]
        results = output.reshape(-1)
        for part in range(1, part_count):
            others = parts[part].reshape(-1)
            for i in numba.prange(len(results)):
                results[i] = combine(results[i], others[i])

    return reduce_unsorted


sum_unsorted = make_unsorted(np.add, 0)
max_unsorted = make_unsorted(np.maximum, -np.inf)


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
