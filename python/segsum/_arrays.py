"""Turns what the binding cannot read as it is into a plain array or a DLPack capsule."""

from __future__ import annotations

import sys
from typing import Any, Protocol, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segsum._errors import refusal


class SupportsDLPack(Protocol):
    def __dlpack__(self, *arguments: Any, **options: Any) -> Any: ...


Input = Union[ArrayLike, SupportsDLPack]
Output = Union[NDArray[Any], SupportsDLPack]


def numpy_dtype(name: str) -> np.dtype[Any]:
    """The binding calls this, for the dtype of a result."""
    if name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401 (it teaches NumPy the name)
        except ModuleNotFoundError:
            cause = (
                "NumPy has no bfloat16 for the result; install ml_dtypes, or pass a tensor as out"
            )
            raise refusal("bad_dtype", cause) from None
    return np.dtype(name)


def is_foreign_tensor(given: object) -> bool:
    return not isinstance(given, np.ndarray) and hasattr(given, "__dlpack__")


def require_plain(name: str, tensor: Any) -> None:
    """DLPack would drop a tensor's gradient or its sign."""
    if getattr(tensor, "requires_grad", False):
        raise refusal("bad_argument", f"{name} requires a gradient, which segsum does not give")
    if hasattr(tensor, "is_neg") and tensor.is_neg():
        raise refusal("bad_argument", f"{name} is a negated view; pass its resolve_neg()")


def export(name: str, tensor: Any) -> object:
    """Only DLPack 1 can carry a read-only tensor, and older libraries do not know its keyword."""
    require_plain(name, tensor)
    try:
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        return tensor.__dlpack__()


def as_array(name: str, given: Any) -> NDArray[Any]:
    """Copies an array only if it is unaligned or byte-swapped."""
    if is_foreign_tensor(given):
        require_plain(name, given)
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
    return export(name, given) if is_foreign_tensor(given) else as_array(name, given)


def as_indices(name: str, given: Any) -> NDArray[Any]:
    """Widens integers of any type but int32 and int64."""
    array = as_array(name, given)
    if array.dtype == np.int32 and array.ndim == 1:
        return array
    if array.size > 0 and array.dtype.kind not in "iu":  # NumPy takes [] for floats
        raise refusal("bad_dtype", f"{name} must be integers, not {array.dtype}")
    if array.size > 0 and array.dtype == np.uint64 and array.max() >= np.uint64(2**63):
        raise refusal("bad_dtype", f"{name} holds {array.max()}, which int64 cannot")
    return array.astype(np.int64, copy=False)


def require_array(name: str, given: object) -> None:
    """A bare DLPack capsule will not do for writing, since its owner could not be told."""
    if not isinstance(given, np.ndarray) and not is_foreign_tensor(given):
        raise TypeError(f"{name} must be an array or a tensor, not {type(given).__name__}")


def as_output(name: str, given: object) -> object:
    require_array(name, given)
    return export(name, given) if is_foreign_tensor(given) else np.asarray(given)


def announce_write(name: str, given: Any) -> bool:
    """Raises a PyTorch tensor's version, so that a backward pass which saved it fails.

    The binding calls this. True means that the tensor may be written, whatever its DLPack can say.
    """
    require_array(name, given)
    owner = given
    while isinstance(owner, np.ndarray):  # such as a tensor's numpy()
        owner = owner.base
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(owner, torch.Tensor):
        return False
    if torch.autograd.forward_ad.unpack_dual(owner)[1] is not None:
        raise refusal("bad_argument", f"{name} has a tangent, which segsum does not give")
    if not owner.is_inference():  # which has no version, and cannot be saved for a backward pass
        # A write to none of its elements raises the version, in every PyTorch that has DLPack.
        owner.as_strided((0,), (1,)).zero_()
    return True


# Every operator's inputs, by name. Its other arguments are attributes.
INPUTS = {
    "values": as_values,
    "row_splits": as_indices,
    "segment_ids": as_indices,
    "gather": as_indices,
    "weights": as_values,
}


def convert(name: str, given: object) -> object:
    """The binding calls this."""
    return (as_output if name == "out" else INPUTS[name])(name, given)
