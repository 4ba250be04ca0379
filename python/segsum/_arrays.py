"""Turns what callers pass into what the binding reads in place: an array or a DLPack capsule."""

from __future__ import annotations

from typing import Any, Protocol, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segsum._errors import refusal


class SupportsDLPack(Protocol):
    def __dlpack__(self, *arguments: Any, **options: Any) -> Any: ...


Input = Union[ArrayLike, SupportsDLPack]
Output = Union[NDArray[Any], SupportsDLPack]

INT64 = np.dtype(np.int64)


def is_foreign_tensor(given: object) -> bool:
    return not isinstance(given, np.ndarray) and hasattr(given, "__dlpack__")


def export(tensor: Any) -> object:
    """Only DLPack 1 can carry a read-only tensor, and older libraries do not know its keyword."""
    try:
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        return tensor.__dlpack__()


def as_array(name: str, given: Any) -> NDArray[Any]:
    """Copies an array only if it is unaligned or byte-swapped."""
    if type(given) is np.ndarray:
        array = given
    elif is_foreign_tensor(given):
        array = np.from_dlpack(given)
    elif isinstance(given, np.ma.MaskedArray):
        raise refusal("bad_argument", f"{name} has a mask, which would be lost; pass its filled()")
    elif hasattr(given, "tocsr"):
        raise refusal("bad_argument", f"{name} is sparse; pass a CSR matrix's data and indptr")
    else:
        array = np.asarray(given)
    if array.flags.aligned and array.dtype.isnative:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def as_values(name: str, given: Any) -> object:
    return export(given) if is_foreign_tensor(given) else as_array(name, given)


def as_indices(name: str, given: Any) -> NDArray[np.int64]:
    """Widens integers of any other type."""
    array = as_array(name, given)
    if array.dtype is INT64:
        return array
    if array.size > 0 and array.dtype.kind not in "iu":  # NumPy takes [] for floats
        raise refusal("bad_dtype", f"{name} must be integers, not {array.dtype}")
    if array.size > 0 and array.dtype == np.uint64 and array.max() >= np.uint64(2**63):
        raise refusal("bad_dtype", f"{name} holds {array.max()}, which int64 cannot")
    return array.astype(INT64, copy=False)


def as_output(given: object) -> object:
    if is_foreign_tensor(given):
        return export(given)
    if not isinstance(given, np.ndarray):
        raise TypeError(f"out must be an array or a tensor, not {type(given).__name__}")
    return given


# Every operator's inputs, by name. Its other arguments are attributes.
INPUTS = {"values": as_values, "row_splits": as_indices, "segment_ids": as_indices}
