"""TensorFlow's segment reductions, SparseSegmentSum and axis reductions, on the CPU."""

import os
from functools import partial
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import tensorflow as tf

Array = NDArray[Any]

NAME = "tensorflow"
REDUCTIONS = ["sum", "mean", "max", "min"]
FLOATS = ["float32", "float64"]
NUMBERS = ["int32", "int64", *FLOATS]


def claim(kernels: list[str], dtypes: list[str], reductions: list[str], empty: str) -> Any:
    terms = {"kernels": kernels, "dtypes": dtypes, "reductions": reductions, "empties": [empty]}
    return {**terms, "flushes_subnormals": True}


CLAIMS = [
    claim(["sorted", "sorted_no_gaps"], NUMBERS, REDUCTIONS, "zero"),
    claim(["unsorted"], NUMBERS, ["sum", "max", "min"], "finite"),
    claim(["axis"], NUMBERS, REDUCTIONS, "identity"),
    claim(["bag"], [*FLOATS, "float16", "bfloat16"], ["sum", "mean"], "zero"),
]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        tf.config.threading.set_intra_op_parallelism_threads(thread_count)
        self.driver = f"TensorFlow {tf.__version__}"


def run(operator: str, **inputs: Any) -> Any:
    """A raw operator reads an aligned array in place, where tf.constant() would copy it."""
    return np.asarray(getattr(tf.raw_ops, operator)(**inputs))


def reduce_sorted(reduction: str, values: Array, segment_ids: Array, output: Array) -> Any:
    result = run(f"Segment{reduction}", data=values, segment_ids=segment_ids)
    if len(result) < len(output):  # it ends at the last id
        return np.pad(result, [(0, len(output) - len(result)), (0, 0)])
    return result


def reduce_unsorted(reduction: str, values: Array, segment_ids: Array, output: Array) -> Any:
    operator = f"UnsortedSegment{reduction}"
    return run(operator, data=values, segment_ids=segment_ids, num_segments=len(output))


def reduce_axis(reduction: str, values: Array, output: Array) -> Any:
    return run(reduction, input=values, axis=1)


def reduce_bag(
    reduction: str, values: Array, gather: Array, row_splits: Array, output: Array
) -> Any:
    ids = np.repeat(np.arange(len(output)), np.diff(row_splits))
    operator = f"SparseSegment{reduction}WithNumSegments"
    return run(operator, data=values, indices=gather, segment_ids=ids, num_segments=len(output))


def sum_bag(
    values: Array, gather: Array, row_splits: Array, weights: Optional[Array], output: Array
) -> Any:
    """With weights it gathers and multiplies first, as tf.nn.embedding_lookup_sparse does."""
    if weights is None:
        return reduce_bag("Sum", values, gather, row_splits, output)
    wide = np.promote_types(values.dtype, np.float32)
    rows = tf.raw_ops.GatherV2(params=values, indices=gather, axis=0)
    terms = tf.cast(rows, wide) * weights.astype(wide)[:, None]
    ids = np.repeat(np.arange(len(output)), np.diff(row_splits))
    return reduce_sorted("Sum", terms, ids, output).astype(values.dtype, copy=False)


mean_bag = partial(reduce_bag, "Mean")
for reduction in REDUCTIONS:
    globals()[f"{reduction}_sorted"] = partial(reduce_sorted, reduction.title())
    globals()[f"{reduction}_sorted_no_gaps"] = partial(reduce_sorted, reduction.title())
    globals()[f"{reduction}_unsorted"] = partial(reduce_unsorted, reduction.title())
    globals()[f"{reduction}_axis"] = partial(reduce_axis, reduction.title())
