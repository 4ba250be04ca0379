"""Segmented reductions on arrays, and checks of kernels that compute them.

The manual is in share/doc/segsum under get_prefix(); start at reference/python-package.md.
"""

from segsum._adapt import adapt
from segsum._binding import VERSION as __version__
from segsum._cases import save_case
from segsum._check import CheckResult, check
from segsum._errors import CheckFailed, CheckIncomplete, Error
from segsum._operators import (
    axis_reduce,
    embedding_bag,
    ragged_reduce,
    ragged_sum,
    reduce_subarrays_sum,
    reduce_sum,
    segment_sum,
    sorted_segment_reduce,
    sorted_segment_sum,
    unsorted_segment_reduce,
    unsorted_segment_sum,
)
from segsum._programs import get_include, get_prefix

__all__ = [
    "CheckFailed",
    "CheckIncomplete",
    "CheckResult",
    "Error",
    "__version__",
    "adapt",
    "axis_reduce",
    "check",
    "embedding_bag",
    "get_include",
    "get_prefix",
    "ragged_reduce",
    "ragged_sum",
    "reduce_subarrays_sum",
    "reduce_sum",
    "save_case",
    "segment_sum",
    "sorted_segment_reduce",
    "sorted_segment_sum",
    "unsorted_segment_reduce",
    "unsorted_segment_sum",
]
