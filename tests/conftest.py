"""Fixtures for tests that run the built program. CTest sets SEGSUM_BUILD."""

import json
import os
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("SEGSUM_BUILD", source / "build")).resolve()


@pytest.fixture
def made_up_clock(build, monkeypatch):
    """Lets a plugin move the host's clock, by adding to the double `segsum_made_up_seconds`."""
    monkeypatch.setenv("SEGSUM_WORKER", str(build / "tests/made-up-clock-worker"))


@pytest.fixture
def interpreter(monkeypatch, tmp_path):
    """Python plugins run in the interpreter that runs the tests, which has NumPy."""
    path = sys.executable
    if runtime := os.environ.get("SEGSUM_SANITIZER_RUNTIME"):
        path = tmp_path / "sanitized-python"
        path.write_text(
            f"#!/bin/sh\nexport LD_PRELOAD={shlex.quote(runtime)}\n"
            # The interpreter leaks, and a report of a crash would push out the Python stack.
            "export ASAN_OPTIONS=detect_leaks=0:handle_segv=0\n"
            f'exec {shlex.quote(sys.executable)} "$@"\n'
        )
        path.chmod(0o755)
    monkeypatch.setenv("SEGSUM_PYTHON", str(path))
    return path


@pytest.fixture
def segsum(build, tmp_path):
    """Runs the program in the test's own folder and asserts its exit status."""

    def run(*arguments, status=0, env=None):
        done = subprocess.run(
            [build / "bin/segsum", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def check(segsum, tmp_path):
    """Runs `segsum check` and returns the rows of its result file."""

    def run(*arguments, **options):
        segsum("check", "--json", "check.json", *arguments, **options)
        return json.loads((tmp_path / "check.json").read_text())["results"]

    return run


@pytest.fixture(scope="session")
def affordable():
    """Options that leave the largest sweeps out of a sanitized run, where they take minutes."""
    but_those = "^([^s]|s[^w]|sweep/(values|length)/|sweep/width/.*/[0-9]{1,3}$)"
    return ["--filter", but_those] if os.environ.get("SEGSUM_SANITIZE") else []


@pytest.fixture(scope="session")
def not_large():
    """Options that leave out the sweeps and the large-… cases, which take most of a check."""
    return ["--no-sweeps", "--filter", "^([^l]|l[^a])"]


@pytest.fixture(scope="session")
def share(build):
    """Options for one of so many parts of the cases. The commit that was built chooses the part,
    so a failure comes again, and no case is always left out."""
    turn = zlib.crc32(subprocess.check_output([build / "bin/segsum", "--version"]))
    return lambda count: ["--shard", f"{turn % count + 1}/{count}"]


@pytest.fixture
def bench(segsum, tmp_path):
    """Runs `segsum bench` and returns the rows of its result file."""

    def run(*arguments, **options):
        segsum("bench", "--json", "bench.json", *arguments, **options)
        return json.loads((tmp_path / "bench.json").read_text())["benchmarks"]

    return run


@pytest.fixture
def case_file(tmp_path):
    """Writes the given cases to a case file and returns its path."""

    def write(*cases, name="cases.json"):
        path = tmp_path / name
        path.write_text(json.dumps({"format": 1, "cases": cases}))
        return path

    return write
