"""The real libraries behind the operators' names, called with a case's inputs as they are."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Operators = dict[str, Callable[..., Any]]

MOST_SEGMENTS = 2**24  # a library has no memory limit to refuse more by


def stays_in_bounds(**_: Any) -> bool:
    return True


@dataclass
class Library:
    operators: Operators
    dtypes: tuple[str, ...] = ("int32", "int64", "float32", "float64")
    is_safe: Callable[..., bool] = stays_in_bounds


def open3d() -> Library:
    import torch
    from open3d.ml.torch import ops

    def reduce_subarrays_sum(values: Array, row_splits: Array) -> Any:
        return ops.reduce_subarrays_sum(torch.tensor(values), torch.tensor(row_splits))

    def is_safe(values: Array, row_splits: Array, **_: Any) -> bool:
        """It follows whatever the splits say."""
        within = (row_splits >= 0) & (row_splits <= values.size)
        return values.size == 0 or bool(row_splits.size and within.all())

    return Library({"reduce_subarrays_sum": reduce_subarrays_sum}, is_safe=is_safe)


def onnxruntime() -> Library:
    import onnxruntime
    import onnxruntime_extensions
    from onnx import TensorProto, helper

    values, segment_ids, output = (
        helper.make_tensor_value_info("values", TensorProto.FLOAT, None),
        helper.make_tensor_value_info("segment_ids", TensorProto.INT64, None),
        helper.make_tensor_value_info("output", TensorProto.FLOAT, None),
    )
    domain = "ai.onnx.contrib"
    node = helper.make_node("SegmentSum", ["values", "segment_ids"], ["output"], domain=domain)
    graph = helper.make_graph([node], "SegmentSum", [values, segment_ids], [output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid(domain, 1)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.register_custom_ops_library(onnxruntime_extensions.get_library_path())
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def segment_sum(values: Array, segment_ids: Array) -> Any:
        return session.run(None, {"values": values, "segment_ids": segment_ids})[0]

    def is_safe(values: Array, segment_ids: Array, **_: Any) -> bool:
        """It sizes the output by the last id, and adds a row before it looks at the next id."""
        if segment_ids.ndim != 1 or values.shape[:1] != segment_ids.shape:
            return True  # refused first
        if len(segment_ids) == 0:
            return False
        is_step = np.isin(np.diff(segment_ids), [0, 1])
        added = segment_ids[: 1 + int(np.cumprod(is_step).sum())]
        return bool(added[0] >= 0 and added[-1] <= segment_ids[-1] < MOST_SEGMENTS)

    return Library({"segment_sum": segment_sum}, ("float32",), is_safe)


def paddle() -> Library:
    import paddle

    def reduce_sum(
        values: Array, dim: Any = (0,), keep_dim: bool = False, reduce_all: bool = False
    ) -> Any:
        axis = None if reduce_all else list(dim)
        return paddle.sum(paddle.to_tensor(values), axis, values.dtype.name, keep_dim)

    return Library({"reduce_sum": reduce_sum})


def tensorflow() -> Library:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # or it logs every refusal
    import tensorflow as tf

    def unsorted_segment_sum(values: Array, segment_ids: Array, num_segments: int) -> Any:
        return tf.math.unsorted_segment_sum(values, segment_ids, np.int64(num_segments))

    def sorted_segment_sum(values: Array, segment_ids: Array, num_segments: Any = None) -> Any:
        """It takes no count, so the empty segments at the end are added here."""
        sums = np.asarray(tf.math.segment_sum(values, segment_ids))
        if num_segments is None:
            return sums
        return np.pad(sums, [(0, num_segments - len(sums))] + [(0, 0)] * (sums.ndim - 1))

    def is_safe(segment_ids: Array, num_segments: int = 0, **_: Any) -> bool:
        """It fills an output that reaches the last id, however far that is."""
        return bool(max(num_segments, *segment_ids.ravel()[-1:], 0) < MOST_SEGMENTS)

    operators: Operators = {
        "sorted_segment_sum": sorted_segment_sum,
        "unsorted_segment_sum": unsorted_segment_sum,
    }
    return Library(operators, is_safe=is_safe)


LIBRARIES = {load.__name__: load for load in (open3d, onnxruntime, paddle, tensorflow)}
