"""ONNX Runtime's ReduceSum, and SegmentSum from onnxruntime-extensions."""

import functools
from typing import Any

import numpy as np
import onnxruntime
import onnxruntime_extensions
from numpy.typing import NDArray
from onnx import helper

Array = NDArray[Any]

NAME = "onnxruntime"
CLAIMS = [
    # No integers: ReduceSum saturates them, and rounds int64 past 2^53.
    {"kernels": ["axis"], "dtypes": ["float32", "float64"]},
    {"kernels": ["sorted", "sorted_no_gaps"], "dtypes": ["float32"], "deterministic": True},
]

EXTENSIONS = "ai.onnx.contrib"
options = onnxruntime.SessionOptions()


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        options.intra_op_num_threads = thread_count
        # Or its idle threads would spin through the next implementation's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.register_custom_ops_library(onnxruntime_extensions.get_library_path())
        self.driver = (
            f"ONNX Runtime {onnxruntime.__version__}, "
            f"extensions {onnxruntime_extensions.__version__}"
        )


@functools.cache
def session_for(operator: str, dtype: np.dtype[Any]) -> Any:
    """A model of one node: output = operator(values, indices)."""
    settings = {"keepdims": 0} if operator == "ReduceSum" else {"domain": EXTENSIONS}
    node = helper.make_node(operator, ["values", "indices"], ["output"], **settings)
    values, indices, output = (
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(kind), None)
        for name, kind in [("values", dtype), ("indices", np.dtype(np.int64)), ("output", dtype)]
    )
    model = helper.make_model(
        helper.make_graph([node], operator, [values, indices], [output]),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(EXTENSIONS, 1)],
        ir_version=8,
    )
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def run(operator: str, values: Array, indices: Array, output: Array) -> None:
    """Bound, so that it reads and writes the caller's arrays in place."""
    session = session_for(operator, values.dtype)
    binding = session.io_binding()
    binding.bind_cpu_input("values", values)
    binding.bind_cpu_input("indices", indices)
    binding.bind_output("output", "cpu", 0, output.dtype.type, output.shape, output.ctypes.data)
    session.run_with_iobinding(binding)


def sum_sorted_no_gaps(values: Array, segment_ids: Array, output: Array) -> None:
    run("SegmentSum", values, segment_ids, output)


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> None:
    """SegmentSum ends at the last id and refuses gaps. Looking for one first would cost a pass."""
    end = int(segment_ids[-1]) + 1 if len(segment_ids) else 0
    output[end:] = 0
    if end == 0:
        return
    try:
        run("SegmentSum", values, segment_ids, output[:end])
    except RuntimeError:
        segments, gapless_ids = np.unique(segment_ids, return_inverse=True)
        sums = np.empty_like(output[: len(segments)])
        run("SegmentSum", values, gapless_ids, sums)
        output.fill(0)
        output[segments] = sums


def sum_axis(values: Array, output: Array) -> None:
    """Axes of 1 are dropped, since ReduceSum picks its quick loops by the shape."""
    outer, length, inner = values.shape
    before, after = [outer] * (outer > 1), [inner] * (inner > 1)
    axes = np.array([len(before)], np.int64)
    run("ReduceSum", values.reshape(*before, length, *after), axes, output.reshape(before + after))
