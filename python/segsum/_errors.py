"""The exceptions. Each can be made from its message alone, as pickle and DataLoader do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segsum._check import CheckResult


class Error(ValueError):
    """segsum refused a call.

    `name` is the error's, such as "splits_decrease". `position` is that of the first bad split,
    id or gather index, or None.
    """

    __module__ = "segsum"
    name = "bad_argument"
    position: int | None = None


class CheckFailed(AssertionError):
    """A plugin failed check(). `results` has every result, as check() would have returned them."""

    __module__ = "segsum"
    results: Sequence[CheckResult] = ()


class CheckIncomplete(Error, RuntimeError):
    """A signal or a limit ended check() early. `results` has what was finished."""

    __module__ = "segsum"
    name = "incomplete"
    results: Sequence[CheckResult] = ()


def refusal(name: str, cause: str, position: int | None = None) -> Error:
    place = "" if position is None else f" at position {position}"
    error = Error(f"{name}{place}: {cause}")
    error.name, error.position = name, position
    return error


def from_library(name: str, position: int, message: bytes) -> Exception:
    """The binding calls this with a segsum_error."""
    cause = message.decode(errors="replace")
    if name == "out_of_memory":
        return MemoryError(cause)
    return refusal(name, cause, None if position < 0 else position)
