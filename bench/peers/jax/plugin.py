"""JAX's segment_sum and sum, compiled for the CPU. JAX has no sum that takes row splits."""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax
from numpy.typing import NDArray

Array = NDArray[Any]

NAME = "jax"
CLAIMS = [
    {
        "kernels": ["sorted", "sorted_no_gaps", "unsorted", "axis"],
        "dtypes": ["int32", "int64", "float32", "float64"],
        "flushes_subnormals": True,
    }
]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        os.environ["PJRT_NPROC"] = str(thread_count)  # the size of XLA's pool
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.driver = f"JAX {jax.__version__}"


# A shape is compiled in the first call, which is not timed. Arrays that are aligned as a
# benchmark's are reach XLA without a copy.
@functools.cache
def segment_sum(segment_count: int, is_sorted: bool) -> Callable[..., Any]:
    def compute(values: Any, segment_ids: Any) -> Any:
        if not is_sorted:  # JAX cuts ids to 32 bits, which could make a negative one valid
            segment_ids = jax.numpy.maximum(segment_ids, -1)
        return jax.ops.segment_sum(values, segment_ids, segment_count, indices_are_sorted=is_sorted)

    compiled: Callable[..., Any] = jax.jit(compute)
    return compiled


axis_sum = jax.jit(lambda values: values.sum(axis=1, dtype=values.dtype))


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> Any:
    return segment_sum(len(output), True)(values, segment_ids)


sum_sorted_no_gaps = sum_sorted


def sum_unsorted(values: Array, segment_ids: Array, output: Array) -> Any:
    return segment_sum(len(output), False)(values, segment_ids)


def sum_axis(values: Array, output: Array) -> Any:
    return axis_sum(values)
