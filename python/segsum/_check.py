"""`segsum check` as a function, for tests."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

from segsum import _programs
from segsum._errors import CheckFailed, CheckIncomplete, Error

PASSED, FAILED = 0, 1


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
    seconds: float


def check(plugin: str | os.PathLike[str] | ModuleType, **options: Any) -> list[CheckResult]:
    """Holds a plugin against the reference, in processes of its own, and returns the results.

    `plugin` is a name, the path of a .so or .py file, or an imported Python plugin. The options are
    those of `segsum check`: random=500, no_sweeps=True, dtype=["float32", "int32"],
    impl_option={"tile": 64}.

    Raises CheckFailed, an AssertionError, if a case fails. Raises Error if the check could not be
    made, or if the plugin ran no case; and CheckIncomplete, a kind of Error, if it ended early.
    """
    __tracebackhide__ = True  # pytest then points at the test
    impl = plugin.__file__ if isinstance(plugin, ModuleType) else os.fspath(plugin)
    if not impl:
        raise Error(f"{plugin!r} names no plugin")
    with tempfile.TemporaryDirectory() as folder:
        result_file = Path(options.pop("json", None) or Path(folder, "check.json"))
        status, printed = _programs.run("check", impl=impl, json=result_file, **options)
        # Without these words, a file that is there may be an earlier run's.
        has_file = status in (PASSED, FAILED) or "segsum: incomplete: " in printed
        written = json.loads(result_file.read_bytes()) if has_file and result_file.exists() else {}
    results: list[CheckResult] = written.get("results", [])
    if status < 0 or "incomplete" in written:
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
