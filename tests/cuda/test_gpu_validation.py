"""The parts of scripts/gpu-validate that need no build: its refusals, lock and speed targets."""

import csv
import fcntl
import json
import subprocess

import pytest


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def judge(source, tmp_path):
    """Judges figures that meet every target, but for `changes`. None takes a row away."""
    files = sorted((source / "bench/workloads").glob("*.json"))
    names = [case["name"] for file in files for case in json.loads(file.read_text())["cases"]]

    def with_changes(changes):
        figures = {
            ("cuda", name): (1, 0.61 if name.startswith("sorted") else 0.71) for name in names
        }
        figures |= {("cub", name): (5.1, 0.1) for name in names if name.startswith("ragged")}
        figures |= {("cub", "dense/all"): (0.96, 0.9), ("cuda", "unsorted/w1-1m"): (1, 0.1)}
        with (tmp_path / "bench.csv").open("w") as stream:
            rows = csv.writer(stream, lineterminator="\n")
            rows.writerow(["kind", "impl", "case", "seconds", "fraction_of_limit"])
            rows.writerows(
                ["bench", *key, *(row or ("", ""))] for key, row in (figures | changes).items()
            )
        script = source / "scripts/gpu-targets.awk"
        return run(
            "awk", "-v", "kernel=cuda", "-v", "peer=cub", "-f", script, tmp_path / "bench.csv"
        )

    return with_changes


def test_figures_just_above_the_targets_pass(judge):
    assert judge({}).returncode == 0


@pytest.mark.parametrize(
    ("impl", "workload", "figures", "status"),
    [
        ("cuda", "ragged/empty90", (1, 0.69), 1),
        ("cuda", "dense/nchw-c", (1, 0.69), 1),
        ("cuda", "sorted/w3", (1, 0.59), 1),
        ("cub", "dense/all", (0.95, 0.9), 1),
        ("cub", "ragged/zipf", (4.9, 0.1), 1),
        ("cub", "ragged/uniform64", None, 2),
    ],
)
def test_a_miss_is_named(judge, impl, workload, figures, status):
    done = judge({(impl, workload): figures})
    (complaint,) = [line for line in done.stdout.splitlines() if not line.startswith("ok")]
    assert workload in complaint
    assert done.returncode == status


def test_an_untimed_workload_is_no_pass(judge):
    done = judge({("cuda", "unsorted/w1-1k"): None})
    assert (done.returncode, done.stdout.splitlines()[-1]) == (2, "FAIL  cuda has 21 times, not 22")


def test_a_folder_with_files_is_refused(source, tmp_path):
    (tmp_path / "summary.txt").write_text("earlier")
    done = run(source / "scripts/gpu-validate", "--rehearse", tmp_path)
    assert done.returncode == 2
    assert "is not empty" in done.stderr
    assert (tmp_path / "summary.txt").read_text() == "earlier"


def test_a_worker_waits_for_the_lock(check, tmp_path):
    one_case = ["--impl", "serial", "--filter", "^subarrays-three-rows$", "--dtype", "int32"]
    env = {"SEGSUM_WORKER_LOCK": str(tmp_path / "lock")}
    (row,) = check(*one_case, env=env, status=1)
    assert "cannot lock SEGSUM_WORKER_LOCK" in row["message"]

    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (row,) = check(*one_case, "--timeout", 1, env=env, status=1)
        assert row["status"] == "timeout"
    check(*one_case, env=env)
