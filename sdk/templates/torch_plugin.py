"""A PyTorch plugin on a device's own memory: transfers are not timed.

Check:  segsum check --impl torch_plugin.py
Without a GPU, add --impl-option backend=cpu. Claiming bfloat16 takes the package ml_dtypes."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

CLAIMS = [
    {
        "kernels": ["ragged"],
        "dtypes": ["float16", "bfloat16", "float32", "float64"],
        "reductions": ["sum", "max"],
    }
]


def sum_ragged(values: torch.Tensor, row_splits: torch.Tensor, output: torch.Tensor) -> Any:
    return torch.segment_reduce(values, "sum", offsets=row_splits, unsafe=True)


def max_ragged(values: torch.Tensor, row_splits: torch.Tensor, output: torch.Tensor) -> Any:
    return torch.segment_reduce(values, "max", offsets=row_splits, unsafe=True)


class Device:
    @staticmethod
    def count() -> int:
        return max(int(torch.cuda.device_count()), 1)

    def __init__(self, index: int, thread_count: int, *, backend: str = "cuda") -> None:
        self.place = torch.device(backend, index)
        self.module = torch.get_device_module(self.place)
        self.module.set_device(self.place)
        self.name = self.module.get_device_name(index) if backend != "cpu" else "CPU"
        self.driver = f"PyTorch {torch.__version__}"

    def allocate(self, size: int) -> torch.Tensor:
        return torch.empty(size, dtype=torch.uint8, device=self.place)

    def upload(self, to: torch.Tensor, source: NDArray[np.uint8]) -> None:
        to.copy_(torch.from_numpy(source))

    def download(self, to: NDArray[np.uint8], source: torch.Tensor) -> None:
        torch.from_numpy(to).copy_(source)

    def view(self, memory: torch.Tensor, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        # Without a Device, kernels get NumPy arrays. One of bfloat16 becomes a tensor through a
        # 16-bit view: torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        return memory.view(getattr(torch, dtype.name)).view(shape)

    def synchronise(self) -> None:
        self.module.synchronize()
