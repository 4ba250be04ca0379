"""A function as a plugin. The worker that loads the plugin does the adapting."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Union

Functions = Union[Callable[..., Any], Mapping[str, Callable[..., Any]]]

# check() takes these for adapt(), and any other keyword for an option of the command.
ADAPT_KEYWORDS = (
    *("dtypes", "reductions", "device", "gradient", "ties"),
    *("kernels", "empties", "accuracy", "max_width", "max_elements", "alignment", "width_multiple"),
    *("deterministic", "batch_invariant", "validates_indices"),
    *("int32_indices", "either_indices"),
    *("needs_zeroed_output", "needs_non_negative_ids", "needs_no_nan"),
    *("flushes_subnormals", "narrow_accumulator"),
)


def adapt(
    function: Functions,
    *,
    like: str,
    dtypes: Sequence[str] | None = None,
    reductions: Sequence[str] | None = None,
    device: object = "cpu",
    gradient: bool | None = None,
    ties: str | None = None,
    **claim: object,
) -> dict[str, object]:
    """Makes a whole plugin file of one line: PLUGIN = segsum.adapt(function, like=...).

    `like` names the library function whose signature and conventions `function` has, such as
    "torch_scatter.scatter". `function` may also be a dict, with a function for each reduction.
    The defaults are float32 and every reduction that the signature has. `device` is "cpu" or
    "cuda". The gradient is judged if the result has one: `gradient` True demands one, and False
    leaves it alone. `ties` is "one", "first" or "shared". Any key of a claim may be given too.

    The arguments are checked when segsum loads the file.
    """
    terms = {"dtypes": dtypes, "reductions": reductions, "gradient": gradient, "ties": ties}
    return {"function": function, "like": like, "device": device, **terms, **claim}
