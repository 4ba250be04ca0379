"""SciPy's product of a CSR matrix and a dense one, which uses one thread."""

from typing import Any, Optional

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]

NAME = "scipy"
MAX_THREADS = 1
CLAIMS = [{"kernels": ["ragged", "bag"], "dtypes": ["float32", "float64"], "deterministic": True}]


class Device:
    def __init__(self, index: int, thread_count: int) -> None:
        self.driver = f"SciPy {scipy.__version__}"


def sum_bag(
    values: Array, gather: Array, row_splits: Array, weights: Optional[Array], output: Array
) -> Any:
    if weights is None:
        weights = np.ones(len(gather), values.dtype)
    return csr_array((weights, gather, row_splits), shape=(len(output), len(values))) @ values


def sum_ragged(values: Array, row_splits: Array, output: Array) -> Any:
    return sum_bag(values, np.arange(len(values)), row_splits, None, output)
