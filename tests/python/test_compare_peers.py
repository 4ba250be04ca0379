"""scripts/compare-peers, on environments that are already there: nothing is installed."""

import json
import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def compare(source, build, interpreter, tmp_path):
    """NumPy's environment is this interpreter, and JAX's is broken."""
    for peer, command in [("numpy", f'exec "{interpreter}" "$@"'), ("jax", "exit 1")]:
        python = tmp_path / peer / "bin/python"
        python.parent.mkdir(parents=True)
        python.write_text(f"#!/bin/sh\n{command}\n")
        python.chmod(0o755)
        shutil.copy(source / "bench/peers" / peer / "requirements.txt", tmp_path / peer)

    def run(peers, *options, status=0):
        settings = {"SEGSUM_PEERS": peers, "SEGSUM_PEER_ENVS": tmp_path, "SEGSUM_PEER_OUT": "out"}
        done = subprocess.run(
            [source / "scripts/compare-peers", *options],
            cwd=tmp_path,
            env={**os.environ, **settings, "SEGSUM_BUILD": build},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def test_the_table_holds_one_run_s_figures_and_names_the_missing(compare, tmp_path):
    table = compare("numpy jax", "--sizes", "32K", "--filter", "^sorted/w3$").stdout
    ours, peer = json.loads((tmp_path / "out/peers.json").read_text())["benchmarks"]
    assert (ours["impl"], peer["impl"]) == ("openmp", "numpy")
    assert "on about 2^15 float32 elements" in table
    speed, ratio = ours["bytes_per_second"] / 1e9, peer["time_ratio"]
    interval = f"{peer['time_ratio_low']:.2f} to {peer['time_ratio_high']:.2f}"
    assert f"| `sorted/w3` | {speed:.1f} | {ratio:.2f}× | {interval} |" in table
    assert table.endswith("Missing: jax (it did not load).\n")
    assert table == (tmp_path / "out/peers.md").read_text()
    assert "numpy" in (tmp_path / "out/peers.html").read_text()


def test_the_interval_is_the_fastest_peer_s_and_a_failure_shows(source, tmp_path):
    def timed(impl, ratio):
        ratios = {"time_ratio": ratio, "time_ratio_low": ratio - 1, "time_ratio_high": ratio + 1}
        return {**result, "impl": impl, "bytes_per_second": 1e10, **ratios}

    result = {"case": "dense/all", "dtype": "float32", "size": 1024}
    results = json.loads((source / "tests/report/format-1/bench.json").read_text())
    [first, *_] = results["context"]["implementations"]
    names = "openmp", "slow", "quick", "absent", "broken"
    results["context"]["implementations"] = [{**first, "impl": name} for name in names]
    results["benchmarks"] = [timed("openmp", 1), timed("slow", 9), timed("quick", 3)]
    results["untimed"] = [{**result, "impl": "broken", "status": "crash"}]
    results["context"]["incomplete"] = "stopped by SIGTERM"
    (tmp_path / "peers.json").write_text(json.dumps(results))
    command = [sys.executable, source / "bench/peers/table.py", tmp_path / "peers.json"]
    table = subprocess.check_output(command, text=True)
    assert "| `dense/all` | 10.0 | 9.00× | 3.00× | – | crash | 2.00 to 4.00 |" in table
    assert table.startswith("INCOMPLETE")


@pytest.mark.parametrize(
    ("peers", "options", "words"),
    [
        ("cupy", [], "no peer is named 'cupy'"),
        ("jax", [], "every peer is missing"),
        ("numpy", ["--sizes", "many"], "--sizes"),
        ("numpy", ["--sizes", "1K", "--max-memory", "4K"], "openmp timed no workload"),
    ],
)
def test_nothing_to_compare_is_an_error(compare, peers, options, words):
    assert words in compare(peers, *options, status=2).stderr
