"""JAX's segment reductions and axis reductions, compiled for the CPU. None takes row splits."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from numpy.typing import NDArray

Array = NDArray[Any]

NAME = "jax"
REDUCTIONS = ["sum", "mean", "max", "min"]
TERMS = {
    "dtypes": ["int32", "int64", "float32", "float64", "float16", "bfloat16"],
    "reductions": REDUCTIONS,
    "flushes_subnormals": True,
}
CLAIMS = [
    {"kernels": ["sorted", "sorted_no_gaps", "unsorted"], **TERMS},
    {"kernels": ["axis"], **TERMS, "needs_no_nan": True},  # a max of a long axis can lose a NaN
]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        os.environ["PJRT_NPROC"] = str(thread_count)  # the size of XLA's pool
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.driver = f"JAX {jax.__version__}"


def compiled(*static: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A shape is compiled in the first call, which is not timed. Arrays that are aligned as a
    benchmark's are reach XLA without a copy."""
    return partial(jax.jit, static_argnames=static)


def widen(values: Any) -> Any:
    return values.astype(jnp.float32) if values.dtype.itemsize == 2 else values


@compiled("reduction", "count", "is_sorted")
def by_ids(values: Any, segment_ids: Any, reduction: str, count: int, is_sorted: bool) -> Any:
    if not is_sorted:  # JAX cuts ids to 32 bits, which could make a negative one valid
        segment_ids = jnp.maximum(segment_ids, -1)
    operator = getattr(jax.ops, "segment_sum" if reduction == "mean" else f"segment_{reduction}")
    reduce = partial(
        operator, segment_ids=segment_ids, num_segments=count, indices_are_sorted=is_sorted
    )
    result = reduce(widen(values))
    if reduction == "mean":
        result /= reduce(jnp.ones_like(segment_ids))[:, None].astype(result.dtype)
    return result.astype(values.dtype)


@compiled("reduction")
def by_axis(values: Any, reduction: str) -> Any:
    if reduction in ("max", "min") and values.shape[1] == 0:  # JAX refuses a max of nothing
        nothing = values.reshape(0, values.shape[2]), jnp.zeros(0, int)
        return by_ids(*nothing, reduction, len(values), True)
    return getattr(jnp, reduction)(widen(values), axis=1).astype(values.dtype)


def reduce_sorted(reduction: str, values: Array, segment_ids: Array, output: Array) -> Any:
    return by_ids(values, segment_ids, reduction, len(output), True)


def reduce_unsorted(reduction: str, values: Array, segment_ids: Array, output: Array) -> Any:
    return by_ids(values, segment_ids, reduction, len(output), False)


def reduce_axis(reduction: str, values: Array, output: Array) -> Any:
    return by_axis(values, reduction)


for reduction in REDUCTIONS:
    globals()[f"{reduction}_sorted"] = partial(reduce_sorted, reduction)
    globals()[f"{reduction}_sorted_no_gaps"] = partial(reduce_sorted, reduction)
    globals()[f"{reduction}_unsorted"] = partial(reduce_unsorted, reduction)
    globals()[f"{reduction}_axis"] = partial(reduce_axis, reduction)
