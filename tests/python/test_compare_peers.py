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
    assert "GB/s on about 2^15 float32 elements" in table
    [row] = [line for line in table.splitlines() if line.startswith("| `sorted/w3`")]
    assert [float(cell.strip(" ×")) for cell in row.split("|")[2:-1]] == pytest.approx(
        [
            ours["limit_bytes_per_second"] / 1e9,
            ours["bytes_per_second"] / 1e9,
            ours["fraction_of_limit"],
            peer["bytes_per_second"] / 1e9,
            peer["real_time"] / ours["real_time"],
        ],
        abs=0.051,
    )
    assert table.endswith("Missing: jax (it did not load).\n")
    assert table == (tmp_path / "out/peers.md").read_text()
    assert "numpy" in (tmp_path / "out/peers.html").read_text()


def test_several_runs_give_the_median_of_each_run_s_lead(compare, source, tmp_path):
    compare("numpy", "--sizes", "32K", "--filter", "^sorted/w3$")
    results = json.loads((tmp_path / "out/peers.json").read_text())

    def save(name):
        (tmp_path / name).write_text(json.dumps(results))
        return tmp_path / name

    def table(*paths):
        command = [sys.executable, source / "bench/peers/table.py", *paths]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    runs = []
    for speeds in (10, 2), (20, 10), (30, 5):
        for row, speed in zip(results["benchmarks"], speeds, strict=True):
            row["bytes_per_second"] = speed * 1e9
        runs.append(save(f"{len(runs)}.json"))
    assert "| 5.0 | 5.00× (2.00 to 6.00) |" in table(*runs).stdout

    results["untimed"] = [{**results["benchmarks"].pop(), "status": "crash"}]
    assert "| crash | – |" in table(*runs, save("crashed.json")).stdout

    results["context"]["machine"]["cpus"] += 1
    refused = table(*runs, save("elsewhere.json"))
    assert refused.returncode == 2
    assert "differ in 'machine'" in refused.stderr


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
