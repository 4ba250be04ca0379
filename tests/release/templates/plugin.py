"""A whole plugin. Check:  segsum check --impl plugin.py"""

from typing import Any

CLAIMS = [{"kernels": ["ragged"], "dtypes": ["float32", "float64"]}]


def sum_ragged(values: Any, row_splits: Any, output: Any) -> None:
    for segment in range(len(output)):
        output[segment] = values[row_splits[segment] : row_splits[segment + 1]].sum(axis=0)
