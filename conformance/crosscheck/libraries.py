"""The real libraries behind the operators, called with a case's inputs as they are."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

INTEGERS, FLOATS, HALVES = ("int32", "int64"), ("float32", "float64"), ("float16", "bfloat16")
ALL_DTYPES = INTEGERS + FLOATS + HALVES
ALL_REDUCTIONS = ("sum", "mean", "max", "min")
MOST_SEGMENTS = 2**24  # a library has no memory limit to refuse more by


def stays_in_bounds(**_: Any) -> bool:
    return True


@dataclass
class Operator:
    call: Callable[..., Any]  # takes a case's inputs and attributes, but for `empty`
    dtypes: tuple[str, ...] = INTEGERS + FLOATS
    reductions: tuple[str, ...] = ("sum",)
    empty: str = "identity"
    assumptions: tuple[str, ...] = ()  # that it has to claim as a plugin
    is_namesake: bool = True  # otherwise it is not held to the operator's errors
    is_safe: Callable[..., bool] = stays_in_bounds


Library = dict[str, Operator]


def as_matrix(values: Array) -> Array:
    return values.reshape(len(values), int(np.prod(values.shape[1:])))


def ids_of(row_splits: Array) -> Array:
    return np.repeat(np.arange(len(row_splits) - 1), np.diff(row_splits))


def open3d() -> Library:
    import torch
    from open3d.ml.torch import ops

    def reduce_subarrays_sum(values: Array, row_splits: Array) -> Any:
        return ops.reduce_subarrays_sum(torch.tensor(values), torch.tensor(row_splits))

    def is_safe(values: Array, row_splits: Array, **_: Any) -> bool:
        """It follows whatever the splits say."""
        within = (row_splits >= 0) & (row_splits <= values.size)
        return values.size == 0 or bool(row_splits.size and within.all())

    return {"reduce_subarrays_sum": Operator(reduce_subarrays_sum, is_safe=is_safe)}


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

    return {"segment_sum": Operator(segment_sum, ("float32",), is_safe=is_safe)}


def paddle() -> Library:
    import paddle

    def reduce_sum(
        values: Array, dim: Any = (0,), keep_dim: bool = False, reduce_all: bool = False
    ) -> Any:
        axis = None if reduce_all else list(dim)
        return paddle.sum(paddle.to_tensor(values), axis, values.dtype.name, keep_dim)

    return {"reduce_sum": Operator(reduce_sum)}


def pytorch() -> Library:
    import ml_dtypes
    import torch

    def tensor(array: Array) -> Any:
        if array.dtype == ml_dtypes.bfloat16:
            return torch.tensor(array.view(np.int16)).view(torch.bfloat16)
        return torch.tensor(array)

    def array(result: Any, like: Array) -> Any:
        wide = result.float() if result.dtype == torch.bfloat16 else result
        return wide.numpy().astype(like.dtype).reshape(len(result), *like.shape[1:])

    def ragged(values: Array, row_splits: Array, reduction: str = "sum") -> Any:
        rows, offsets = tensor(values), tensor(row_splits)
        return array(torch.segment_reduce(rows, reduction, offsets=offsets, unsafe=True), values)

    def bag(
        values: Array, gather: Array, row_splits: Array, weights: Any = None, reduction: str = "sum"
    ) -> Any:
        result = torch.nn.functional.embedding_bag(
            tensor(gather),
            tensor(as_matrix(values)),
            tensor(row_splits),
            mode=reduction,
            per_sample_weights=None if weights is None else tensor(weights),
            include_last_offset=True,
        )
        return array(result, values)

    def has_valid_splits(gather: Array, row_splits: Array, **_: Any) -> bool:
        """It follows most others."""
        ends = [*row_splits.ravel()[:1], *row_splits.ravel()[-1:]]
        return ends == [0, gather.size] and bool((np.diff(row_splits) >= 0).all())

    floats, flags = FLOATS + HALVES, ("narrow_accumulator", "needs_no_nan")
    return {
        "ragged_reduce": Operator(ragged, floats, ALL_REDUCTIONS, is_namesake=False),
        "embedding_bag": Operator(
            bag, floats, ALL_REDUCTIONS, "zero", flags, is_safe=has_valid_splits
        ),
    }


def tensorflow() -> Library:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # or it logs every refusal
    import tensorflow as tf

    def unsorted(
        values: Array, segment_ids: Array, num_segments: int, reduction: str = "sum"
    ) -> Any:
        operator = getattr(tf.math, f"unsorted_segment_{reduction}")
        return operator(values, segment_ids, np.int64(num_segments))

    def in_order(
        values: Array, segment_ids: Array, num_segments: Any = None, reduction: str = "sum"
    ) -> Any:
        """It takes no count, so the empty segments at the end are added here."""
        result = np.asarray(getattr(tf.math, f"segment_{reduction}")(values, segment_ids))
        if num_segments is None:
            return result
        return np.pad(result, [(0, num_segments - len(result))] + [(0, 0)] * (result.ndim - 1))

    def bag(
        values: Array, gather: Array, row_splits: Array, weights: Any = None, reduction: str = "sum"
    ) -> Any:
        """It takes no weights, so they are applied first, as in tf.nn.embedding_lookup_sparse."""
        rows = values
        if weights is not None:
            wide = np.promote_types(values.dtype, np.float32)
            rows, gather = (
                (values[gather].astype(wide).T * weights.astype(wide)).T,
                np.arange(len(gather)),
            )
        operator = getattr(tf.sparse, f"segment_{reduction}")
        result = operator(rows, gather, ids_of(row_splits), len(row_splits) - 1)
        return np.asarray(result).astype(values.dtype)

    def is_safe(segment_ids: Array, num_segments: int = 0, **_: Any) -> bool:
        """It fills an output that reaches the last id, however far that is."""
        return bool(max(num_segments, *segment_ids.ravel()[-1:], 0) < MOST_SEGMENTS)

    flags = ("flushes_subnormals", "narrow_accumulator")
    return {
        "sorted_segment_sum": Operator(in_order, is_safe=is_safe),
        "unsorted_segment_sum": Operator(unsorted, is_safe=is_safe),
        "sorted_segment_reduce": Operator(
            in_order, ALL_DTYPES, ALL_REDUCTIONS, "zero", flags, is_safe=is_safe
        ),
        "unsorted_segment_reduce": Operator(
            unsorted, ALL_DTYPES, ALL_REDUCTIONS, "finite", flags, is_safe=is_safe
        ),
        "embedding_bag": Operator(
            bag, FLOATS + HALVES, ("sum", "mean"), "zero", flags[:1], is_namesake=False
        ),
    }


def jax() -> Library:
    import jax

    jax.config.update("jax_enable_x64", True)

    def by_ids(
        values: Array, segment_ids: Array, num_segments: Any = None, reduction: str = "sum"
    ) -> Any:
        """It cuts ids to 32 bits, which could make a negative one valid."""
        ids = np.maximum(segment_ids, -1)
        count = int(ids.max(initial=-1)) + 1 if num_segments is None else num_segments
        return getattr(jax.ops, f"segment_{reduction}")(values, ids, count)

    flags = ("flushes_subnormals", "narrow_accumulator")
    operator = Operator(
        by_ids, ALL_DTYPES, ("sum", "max", "min"), "identity", flags, is_namesake=False
    )
    return {"sorted_segment_reduce": operator, "unsorted_segment_reduce": operator}


def scipy() -> Library:
    from scipy.sparse import csr_array

    def bag(values: Array, gather: Array, row_splits: Array, weights: Any = None, **_: Any) -> Any:
        entries = np.ones(len(gather), values.dtype) if weights is None else weights
        matrix = csr_array((entries, gather, row_splits), (len(row_splits) - 1, len(values)))
        return (matrix @ as_matrix(values)).reshape(matrix.shape[0], *values.shape[1:])

    return {"embedding_bag": Operator(bag, FLOATS, is_namesake=False)}


LIBRARIES = {
    load.__name__: load for load in (open3d, onnxruntime, paddle, pytorch, tensorflow, jax, scipy)
}
