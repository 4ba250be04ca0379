"""The library that SEGSUM_CROSSCHECK names, as a plugin: so the reference judges its results."""

import os
from functools import partial
from typing import Any

import numpy as np
from libraries import LIBRARIES, Array, Operator

KERNELS = {
    "reduce_subarrays_sum": "ragged",
    "ragged_reduce": "ragged",
    "segment_sum": "sorted_no_gaps",
    "sorted_segment_reduce": "sorted",
    "unsorted_segment_reduce": "unsorted",
    "reduce_sum": "axis",
    "embedding_bag": "bag",
}


def run(name: str, operator: Operator, reduction: str, values: Array, *rest: Any) -> Any:
    *indices, output = rest
    if name == "reduce_subarrays_sum":  # without rows it has no output, and never calls the kernel
        return (
            operator.call(values[:, 0], *indices)[:, None] if len(values) else np.zeros_like(output)
        )
    if name == "reduce_sum":
        return operator.call(values, [1])
    if name == "segment_sum":
        return operator.call(values, *indices)
    count = [len(output)] if KERNELS[name] in ("sorted", "unsorted") else []
    return operator.call(values, *indices, *count, reduction=reduction)


NAME = os.environ["SEGSUM_CROSSCHECK"]
CLAIMS = []
for name, operator in LIBRARIES[NAME]().items():
    if name not in KERNELS:  # a sum, whose kernel the more general operator serves
        continue
    CLAIMS.append(
        {
            "kernels": [KERNELS[name]],
            "dtypes": operator.dtypes,
            "reductions": operator.reductions,
            "empties": [operator.empty],
            "max_width": 1 if name == "reduce_subarrays_sum" else None,
            **dict.fromkeys(operator.assumptions, True),
        }
    )
    for reduction in operator.reductions:
        globals()[f"{reduction}_{KERNELS[name]}"] = partial(run, name, operator, reduction)
