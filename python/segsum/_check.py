"""`segsum check` as a function, for tests."""

from __future__ import annotations

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

from segsum import _programs, _shipping
from segsum._adapt import ADAPT_KEYWORDS, Functions, adapt
from segsum._errors import CheckFailed, CheckIncomplete, Error

PASSED, FAILED = 0, 1
COMPILING_TIMEOUT = 300  # seconds; torch.compile's first call may well take the usual 30


class CheckResult(TypedDict, total=False):
    """One case at one dtype: one result of a result file, as result-files.md describes it."""

    impl: str
    case: str
    dtype: str
    status: str
    message: str
    known_failure: str
    rerun: str
    device: str
    clock: str
    size: int
    tags: list[str]
    judged: list[str]
    seconds: float


def check(
    plugin: str | os.PathLike[str] | ModuleType | Functions,
    *,
    like: str | None = None,
    **options: Any,
) -> list[CheckResult]:
    """Holds a plugin against the reference, in processes of its own, and returns the results.

    `plugin` is a name, the path of a .so or .py file, or an imported Python plugin. With `like`, it
    is a function, and the keywords of adapt() apply. The other options are those of `segsum check`:
    random=500, no_sweeps=True, dtype=["float32", "int32"], impl_option={"tile": 64}.

    Raises CheckFailed, an AssertionError, if a case fails. Raises Error if the check could not be
    made, or if the plugin ran no case; and CheckIncomplete, a kind of Error, if it ended early.
    """
    __tracebackhide__ = True  # pytest then points at the test
    if callable(plugin) or isinstance(plugin, Mapping):
        return check_function(plugin, like, options)
    if like is not None:
        raise Error(f"like is for a function, and {plugin!r} is none")
    impl = plugin.__file__ if isinstance(plugin, ModuleType) else os.fspath(plugin)
    if not impl:
        raise Error(f"{plugin!r} names no plugin")
    return conclude(*run_check(impl, options))


def check_function(
    function: Functions, like: str | None, options: dict[str, Any]
) -> list[CheckResult]:
    __tracebackhide__ = True
    if like is None:
        raise Error('a function needs `like`, such as like="torch_scatter.scatter"')
    if _shipping.is_unpacking:
        raise Error(
            "segsum.check() was called again when a worker imported the function's module. Call "
            'it from a test, or under `if __name__ == "__main__":`'
        )
    terms = {key: options.pop(key) for key in ADAPT_KEYWORDS if key in options}
    device = terms.pop("device", None) or ("cuda" if options.get("simulate") else "cpu")
    terms["device"], _, index = str(device).partition(":")
    options["device"] = index or None
    if _shipping.is_compiled(function):
        options.setdefault("timeout", COMPILING_TIMEOUT)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "function.py")
        path.write_text(_shipping.write_plugin(adapt(function, like=like, **terms)), "utf-8")
        status, printed, written = run_check(str(path), options | {"python": sys.executable})
    # That file is gone, and a copy would hold a lambda as it was before the user mended it.
    for row in written.get("results", []):
        if "rerun" in row:
            advice = rerun_advice(row["rerun"], options)
            printed, row["rerun"] = printed.replace(f"{row['rerun']}\n", f"{advice}\n"), advice
    printed = printed.replace(str(path), _shipping.name_of(function))
    results = conclude(status, printed, written)
    print(printed.rstrip())  # it says what was judged
    return results


def rerun_advice(command: str, given: dict[str, Any]) -> str:
    """Turns a command that reruns one case into keywords."""
    words = shlex.split(command)
    start = words.index("check")
    keywords = []
    for word, following in zip(words[start:], [*words[start + 1 :], "--"]):
        key = word[2:].replace("-", "_")
        value = True if following.startswith("--") else following
        picks_case = key in ("filter", "dtype", "random", "cases")
        if word.startswith("--") and key != "impl" and (picks_case or key not in given):
            is_number = isinstance(value, str) and value.isdigit()
            keywords.append(f"{key}={value if is_number else repr(value)}")
    settings = shlex.join(words[1 : start - 1])
    where = f", with {settings} in the environment" if settings else ""
    return f"add {', '.join(keywords)} to this segsum.check(){where}"


def run_check(impl: str, options: dict[str, Any]) -> tuple[int, str, dict[str, Any]]:
    """Gives the command's status, what it printed, and its result file."""
    with tempfile.TemporaryDirectory() as folder:
        result_file = Path(options.pop("json", None) or Path(folder, "check.json"))
        status, printed = _programs.run("check", impl=impl, json=result_file, **options)
        # Without these words, a file that is there may be an earlier run's.
        has_file = status in (PASSED, FAILED) or "segsum: incomplete: " in printed
        written = json.loads(result_file.read_bytes()) if has_file and result_file.exists() else {}
    return status, printed, written


def conclude(status: int, printed: str, written: dict[str, Any]) -> list[CheckResult]:
    __tracebackhide__ = True
    results: list[CheckResult] = written.get("results", [])
    if status < 0 or ("incomplete" in written and status != FAILED):  # fail_fast is a verdict
        unfinished = CheckIncomplete(printed)
        unfinished.results = results
        raise unfinished
    if status == FAILED:
        failure = CheckFailed(printed)
        failure.results = results
        raise failure
    if status != PASSED or not results:
        raise Error(printed)
    return results
