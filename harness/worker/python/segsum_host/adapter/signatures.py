"""What each `like` stands for. docs/reference/functions.md has the source of each convention."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

EVERY_REDUCTION = ("sum", "mean", "max", "min")
BY_IDS = ("unsorted", "sorted", "sorted_no_gaps")


class Operands(NamedTuple):
    """One call's inputs: a library's tensors, or NumPy's copies of them."""

    kernel: str
    values: Any
    indices: Any
    segment_count: int
    gather: Any = None
    weights: Any = None

    def arrays(self) -> dict[str, Any]:
        names = "values", "indices", "gather", "weights"
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass(frozen=True)
class Signature:
    library: str  # whose tensors it takes
    kernels: tuple[str, ...]
    arrange: Callable[[Operands], Arguments]
    reduction_keyword: str | None
    reductions: tuple[str, ...] = EVERY_REDUCTION  # by default
    claim: dict[str, Any] = field(default_factory=dict)
    ties: str = "one"
    optional_keywords: tuple[str, ...] = ()  # hints, which a function need not take
    adds_atomically: bool = False  # on CUDA, where such an addition flushes subnormal numbers
    marks_empty_argmax: bool = False  # with the number of rows
    is_flat: bool = False  # its values have one dimension, and no values give no output


def scatter(given: Operands) -> Arguments:
    return (given.values, given.indices), {"dim": 0, "dim_size": given.segment_count}


def segment_coo(given: Operands) -> Arguments:
    return (given.values, given.indices), {"dim_size": given.segment_count}


def values_and_splits(given: Operands) -> Arguments:
    return (given.values, given.indices), {}


def segment_reduce(given: Operands) -> Arguments:
    return (given.values,), {"offsets": given.indices}


def embedding_bag(given: Operands) -> Arguments:
    keywords = {"per_sample_weights": given.weights, "include_last_offset": True}
    return (given.gather, given.values, given.indices), keywords


def jax_segments(given: Operands) -> Arguments:
    is_sorted = given.kernel != "unsorted"
    keywords = {"num_segments": given.segment_count, "indices_are_sorted": is_sorted}
    return (given.values, given.indices), keywords


# Its max and min compare with > and <, which pass over a NaN.
TORCH_SCATTER = {"empties": ["zero"], "needs_non_negative_ids": True, "needs_no_nan": True}

SIGNATURES = {
    "torch_scatter.scatter": Signature(
        "torch",
        ("unsorted",),
        scatter,
        "reduce",
        claim=TORCH_SCATTER,
        adds_atomically=True,
        marks_empty_argmax=True,
    ),
    "torch_scatter.segment_coo": Signature(
        "torch",
        ("sorted", "sorted_no_gaps"),
        segment_coo,
        "reduce",
        claim=TORCH_SCATTER,
        adds_atomically=True,
        marks_empty_argmax=True,
    ),
    "torch_scatter.segment_csr": Signature(
        "torch",
        ("ragged",),
        values_and_splits,
        "reduce",
        claim=TORCH_SCATTER,
        marks_empty_argmax=True,
    ),
    "torch.segment_reduce": Signature(
        "torch", ("ragged",), segment_reduce, "reduce", ties="shared"
    ),
    "torch.embedding_bag": Signature(
        "torch",
        ("bag",),
        embedding_bag,
        "mode",
        reductions=("sum", "mean", "max"),
        claim={"needs_no_nan": True},
        ties="first",
    ),
    "jax.ops.segment_sum": Signature(
        "jax",
        BY_IDS,
        jax_segments,
        None,
        reductions=("sum",),
        # XLA flushes on a CPU, and takes an array without a copy only if it is aligned so.
        claim={"flushes_subnormals": True, "int32_indices": True, "alignment": 64},
        ties="shared",
        optional_keywords=("indices_are_sorted",),
    ),
    "open3d.reduce_subarrays_sum": Signature(
        "torch",
        ("ragged",),
        values_and_splits,
        None,
        reductions=("sum",),
        claim={"max_width": 1},
        is_flat=True,
    ),
}
