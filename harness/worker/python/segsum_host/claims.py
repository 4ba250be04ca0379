"""Reads a module's claims, as docs/reference/plugins.md describes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from segsum_host import abi
from segsum_host.errors import Refusal

CLAIM_LISTS = {
    "kernels": abi.KERNELS,
    "dtypes": abi.DTYPES,
    "reductions": abi.REDUCTIONS,
    "empties": abi.EMPTIES,
}
CLAIM_NUMBERS = ("max_width", "max_elements", "alignment", "width_multiple")
CLAIM_KEYS = (*CLAIM_LISTS, "accuracy", *abi.FLAGS, *CLAIM_NUMBERS)


def require_known(word: object, known: Iterable[str], where: str) -> None:
    if word not in list(known):
        raise Refusal(f"{where}: {word!r} is none of {', '.join(known)}")


def read_limit(value: object, where: str, bits: int) -> int:
    if value is None:
        return 0
    if type(value) is not int or not 0 < value < 2 ** (bits - 1):
        raise Refusal(f"{where} must be a positive {bits}-bit integer, not {value!r}")
    return value


def read_names(names: object, bits: dict[str, int], where: str) -> int:
    if not isinstance(names, (list, tuple)) or not names:
        raise Refusal(f"{where} must list one or more of {', '.join(bits)}")
    for name in names:
        require_known(name, bits, where)
    return sum(bits[name] for name in set(names))


def read_claim(claim: object, where: str) -> abi.Claim:
    if not isinstance(claim, dict):
        raise Refusal(f"{where} must be a dict, not {claim!r}")
    for key, value in claim.items():
        require_known(key, CLAIM_KEYS, where)
        if key in abi.FLAGS and not isinstance(value, bool):
            raise Refusal(f"{where}[{key!r}] must be True or False, not {value!r}")
    accuracy = claim.get("accuracy", "any_order")
    require_known(accuracy, abi.ACCURACIES, f"{where}['accuracy']")
    listed = {"reductions": ["sum"], "empties": ["identity"], **claim}
    return abi.Claim(
        **{
            key: read_names(listed.get(key), bits, f"{where}[{key!r}]")
            for key, bits in CLAIM_LISTS.items()
        },
        accuracy=abi.ACCURACIES[accuracy],
        flags=sum(bit for flag, bit in abi.FLAGS.items() if claim.get(flag)),
        **{key: read_limit(claim.get(key), f"{where}[{key!r}]", 64) for key in CLAIM_NUMBERS},
    )


def read_claims(claims: object) -> list[abi.Claim]:
    if not isinstance(claims, (list, tuple)) or not claims:
        example = 'CLAIMS = [{"kernels": ["ragged"], "dtypes": ["float32"]}]'
        raise Refusal(f"it needs a list of claims, such as {example}")
    return [read_claim(claim, f"CLAIMS[{i}]") for i, claim in enumerate(claims)]


def calls_under(claim: abi.Claim) -> Iterator[tuple[str, str]]:
    """Each reduction and kernel that segsum may send. No operator asks for the other pairs."""
    has_floats = any("float" in dtype for dtype in abi.names_in(claim.dtypes, abi.DTYPES))
    for kernel in abi.names_in(claim.kernels, abi.KERNELS):
        for reduction in abi.names_in(claim.reductions, abi.REDUCTIONS):
            needs_floats = kernel == "bag" or reduction == "mean"
            if (has_floats or not needs_floats) and (reduction, kernel) != ("min", "bag"):
                yield reduction, kernel
