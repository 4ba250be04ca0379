"""Open3D's reduce_subarrays_sum, as a PyTorch operator on the CPU."""

from typing import Any

import open3d
import torch
from numpy.typing import NDArray
from open3d.ml.torch.ops import reduce_subarrays_sum

Array = NDArray[Any]

NAME = "open3d"
CLAIMS = [
    {
        "kernels": ["ragged"],
        "dtypes": ["int32", "int64", "float32", "float64"],
        "deterministic": True,
        "max_width": 1,
    }
]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        open3d.utility.set_max_threads(thread_count)
        self.driver = f"Open3D {open3d.__version__}, PyTorch {torch.__version__}"


def sum_ragged(values: Array, row_splits: Array, output: Array) -> Any:
    if len(values) == 0:  # Open3D would give no rows at all
        output.fill(0)
        return output
    sums = reduce_subarrays_sum(torch.from_numpy(values[:, 0]), torch.from_numpy(row_splits))
    return sums[:, None]
