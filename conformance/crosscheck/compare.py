"""Runs the golden cases through one library, and holds its differences against the docs."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from libraries import LIBRARIES, Array, Library, Operator

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent.parent / "docs/reference/crosscheck.md"
BOUNDED_ROUNDINGS = 256
HALF_ROUNDOFFS = {"float16": 2**-11, "bfloat16": 2**-8}

# The rows of segsum.adapt's table, by the library that they stand for.
LIKES = {
    "open3d": ["open3d.reduce_subarrays_sum"],
    "pytorch": ["torch.segment_reduce", "torch.embedding_bag"],
    "jax": ["jax.ops.segment_sum"],
    "torch_scatter": [
        f"torch_scatter.{name}" for name in ("scatter", "segment_coo", "segment_csr")
    ],
}

Case = dict[str, Any]
Difference = tuple[str, str, str]  # case, dtype, what happened


def is_written_out(tensor: Any) -> bool:
    return not isinstance(tensor, dict) or "data" in tensor or "fill" in tensor


def read_tensor(tensor: Any, dtype: str) -> Array:
    if not isinstance(tensor, dict):
        number = int if dtype.startswith("int") else float
        elements = np.array(tensor, object)
        return np.array([*map(number, elements.flat)], dtype).reshape(elements.shape)
    dtype, shape = tensor.get("dtype", dtype), [*map(int, tensor["shape"])]
    if "fill" in tensor:
        return np.full(shape, read_tensor(tensor["fill"], dtype))
    return read_tensor(tensor["data"], dtype).reshape(shape)


def read_arguments(case: Case, dtype: str) -> dict[str, Any]:
    arguments = dict(case.get("attrs", {}))
    arguments.pop("empty", None)  # a library has only its own
    if "num_segments" in arguments:
        arguments["num_segments"] = int(arguments["num_segments"])
    for name, tensor in case["inputs"].items():
        arguments[name] = read_tensor(tensor, dtype if name in ("values", "weights") else "int64")
    return arguments


def is_offered(operator: Operator, case: Case, dtype: str) -> bool:
    attrs = case.get("attrs", {})
    reduction = attrs.get("reduction", "sum")
    has_convention = reduction != "sum" and case["op"] != "embedding_bag"
    is_invalid = "error" in case.get("expect", {})
    return (
        dtype in operator.dtypes
        and reduction in operator.reductions
        and (not has_convention or attrs.get("empty", "identity") == operator.empty)
        and (not is_invalid or (operator.is_namesake and "empty" not in attrs))
    )


def golden_cases(library: Library) -> Iterator[tuple[Case, str]]:
    for path in sorted(HERE.parent.glob("cases/*.json")):
        for case in json.loads(path.read_text())["cases"]:
            for dtype in np.atleast_1d(case["dtype"]).tolist():
                if case["op"] in library and is_offered(library[case["op"]], case, dtype):
                    yield case, dtype


def describe(array: Array) -> str:
    return f"{array.dtype} {list(array.shape)} {array.ravel()[:4].tolist()}"


def total_magnitude(arguments: dict[str, Any]) -> Any:
    terms = arguments["values"].astype(np.float64)
    if "gather" in arguments:
        terms = terms[arguments["gather"]].T * np.float64(arguments.get("weights", 1))
    return np.abs(terms[np.isfinite(terms)]).sum(dtype=np.longdouble)


def is_close(output: Array, expected: Array, arguments: dict[str, Any]) -> bool:
    """Coarse, with the magnitude of all the terms: the reference judges each element later."""
    if (output.shape, output.dtype) != (expected.shape, expected.dtype):
        return False
    if output.dtype.kind == "i":
        return np.array_equal(output, expected)
    found, wanted = output.astype(np.float64), expected.astype(np.float64)
    if arguments.get("reduction") in ("max", "min"):
        return np.array_equal(found, wanted, equal_nan=True)
    accumulator = np.finfo(np.float64 if output.dtype == np.float64 else np.float32)
    magnitude = total_magnitude(arguments)
    if magnitude > accumulator.max:  # some order of additions overflows
        return True
    allowed = float(BOUNDED_ROUNDINGS * accumulator.epsneg * magnitude)
    last_place = 2 * HALF_ROUNDOFFS.get(output.dtype.name, 0)
    return np.allclose(found, wanted, rtol=last_place, atol=allowed, equal_nan=True)


def find_difference(operator: Operator, case: Case, arguments: dict[str, Any]) -> str | None:
    """Any refusal agrees with any error: the libraries have no common names for them."""
    expect, values = case["expect"], arguments["values"]
    try:
        output = np.asarray(operator.call(**arguments))
    except Exception as error:
        return None if "error" in expect else f"refuses it: {' '.join(str(error).split())[:160]}"
    if "error" in expect:
        return f"gives {describe(output)}, not {expect['error']}"
    expected = read_tensor(expect["output"], values.dtype.name)
    if is_close(output, expected, arguments):
        return None
    return f"gives {describe(output)}, not {describe(expected)}"


def compare_operators(library: Library, tally: Counter[str]) -> Iterator[Difference]:
    """Shapes, dtypes and refusals, on the cases that Python can build."""
    for case, dtype in golden_cases(library):
        expect = case.get("expect", {})
        if not expect or not all(map(is_written_out, [*case["inputs"].values(), *expect.values()])):
            tally["invalid and generated, left out"] += "error" in expect
            continue
        operator, arguments = library[case["op"]], read_arguments(case, dtype)
        if expect.get("error") == "too_large" or not operator.is_safe(**arguments):
            tally["unsafe, left out"] += 1
            continue
        tally["operator calls"] += 1
        if difference := find_difference(operator, case, arguments):
            yield case["name"], dtype, difference


def check_kernels(plugin: str, name: str, segsum: str, tally: Counter[str]) -> Iterator[Difference]:
    """The results of every valid case, generated ones too."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "check.json")
        options = ["--no-sweeps", "--timeout", "300"]
        done = subprocess.run(
            [segsum, "check", "--impl", HERE / plugin, *options, "--json", results],
            env={**os.environ, "SEGSUM_PYTHON": sys.executable, "SEGSUM_CROSSCHECK": name},
            stdout=subprocess.DEVNULL,
            check=False,
        )
        if done.returncode not in (0, 1):
            sys.exit(f"segsum check could not run {name}")
        for row in json.loads(results.read_text())["results"]:
            if row["impl"] != "core" and row["status"] != "skip":
                tally["cases judged by the reference"] += 1
                tally.update(f"on the {part}" for part in row.get("judged", []))
                if row["status"] != "pass":
                    yield row["case"], row["dtype"], row["message"].partition("\n")[0][:160]


def documented_cases(name: str) -> set[str]:
    """The last column of the table under the library's heading."""
    section = PAGE.read_text().partition(f"## `{name}`")[2].partition("\n## ")[0]
    cells = re.findall(r"^\|.*\|(.*)\|$", section, re.MULTILINE)
    return set(re.findall(r"`([^`]+)`", " ".join(cells)))


def report(name: str, differences: list[Difference], tally: Counter[str]) -> bool:
    """Says whether they are those that the page lists."""
    documented, found = documented_cases(name), {case for case, _, _ in differences}
    for case, dtype, what in differences:
        print(f"{'known' if case in documented else 'NEW  '} {name}  {case}  {dtype}: {what}")
    for case in sorted(documented - found):
        print(f"GONE  {name}  {case}: {PAGE.name} lists it, but it agrees")
    counts = "; ".join(f"{count} {what}" for what, count in sorted(tally.items()) if count)
    print(f"{name}: {len(found)} cases differ ({counts})")
    return found == documented


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices={**LIBRARIES, **LIKES})
    parser.add_argument("segsum", help="the program")
    arguments = parser.parse_args()
    np.seterr(all="ignore")  # some cases overflow, or hold NaN, on purpose
    name, segsum, agrees = arguments.library, arguments.segsum, True
    if name in LIBRARIES:
        tally = Counter[str]()
        differences = [
            *compare_operators(LIBRARIES[name](), tally),
            *check_kernels("kernels.py", name, segsum, tally),
        ]
        agrees = report(name, differences, tally)
    for like in LIKES.get(name, []):
        tally = Counter[str]()
        agrees &= report(like, [*check_kernels("adapted.py", like, segsum, tally)], tally)
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
