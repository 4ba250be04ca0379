"""PyTorch's segment_reduce, embedding_bag, scatter_add_ and sum, on the CPU."""

from typing import Any

import torch
from numpy.typing import NDArray

Array = NDArray[Any]

NAME = "pytorch"
KERNELS = ["sorted", "sorted_no_gaps", "unsorted", "axis"]
CLAIMS = [
    # segment_reduce takes no integers.
    {"kernels": ["ragged", *KERNELS], "dtypes": ["float32", "float64"], "deterministic": True},
    {"kernels": KERNELS, "dtypes": ["int32", "int64"], "deterministic": True},
]

# From this width on, embedding_bag's threads repay the building of its offsets.
BAG_WIDTH = 16


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        torch.set_num_threads(thread_count)
        torch.set_grad_enabled(False)
        self.driver = f"PyTorch {torch.__version__}"


def sum_bags(values: torch.Tensor, row_splits: torch.Tensor) -> torch.Tensor:
    rows = torch.arange(len(values))
    return torch.nn.functional.embedding_bag(
        rows, values, row_splits, mode="sum", include_last_offset=True
    )


def scatter(values: torch.Tensor, segment_ids: torch.Tensor, output: torch.Tensor) -> None:
    output.zero_()
    if output.shape[1] == 1:
        output.view(-1).scatter_add_(0, segment_ids, values.view(-1))
    else:
        output.index_add_(0, segment_ids, values)


def suits_bags(values: torch.Tensor) -> bool:
    return bool(values.is_floating_point() and len(values) > 0 and values.shape[1] >= BAG_WIDTH)


def sum_ragged(values: Array, row_splits: Array, output: Array) -> Any:
    rows, splits = torch.from_numpy(values), torch.from_numpy(row_splits)
    if suits_bags(rows):
        return sum_bags(rows, splits)
    sums = torch.segment_reduce(rows.squeeze(1), "sum", offsets=splits, unsafe=True)
    return sums.view(output.shape)


def sum_sorted(values: Array, segment_ids: Array, output: Array) -> Any:
    rows, ids, sums = map(torch.from_numpy, (values, segment_ids, output))
    if suits_bags(rows):
        ends = torch.bincount(ids, minlength=len(sums)).cumsum(0)
        return sum_bags(rows, torch.nn.functional.pad(ends, (1, 0)))
    scatter(rows, ids, sums)
    return output


sum_sorted_no_gaps = sum_sorted


def sum_unsorted(values: Array, segment_ids: Array, output: Array) -> None:
    rows, ids, sums = map(torch.from_numpy, (values, segment_ids, output))
    try:
        scatter(rows, ids, sums)
    except (IndexError, RuntimeError):  # a negative id; looking for one first would cost a pass
        scatter(rows[ids >= 0], ids[ids >= 0], sums)


def sum_axis(values: Array, output: Array) -> None:
    sums = torch.from_numpy(output)
    torch.sum(torch.from_numpy(values), 1, dtype=sums.dtype, out=sums)
