"""A user's repository of a dozen commits, whose plugin has a made-up clock with 1% of noise."""

import json
import os
import subprocess

import pytest
from history_page import changes
from user_repository import UserRepository

pytestmark = pytest.mark.usefixtures("made_up_clock")

# Each commit's time over its parent's.
RATIOS = [1, 1, 1, 1.10, 1, 1, 1.02, 1.02, 1.02, 1.02, 1, 1]
STEP, CREEP = 3, (6, 9)
ACCEPTED = {"case": "^ragged/", "ratio": 1.2, "reason": "now validates its splits"}
WORKLOAD = ["--sizes", "1K", "--filter", "^ragged/zipf$"]


@pytest.fixture
def repository(tmp_path):
    made = UserRepository(tmp_path / "kernels")
    made.commits, made.cost = [], 1000
    for number, ratio in enumerate(RATIOS):
        made.cost *= ratio
        policy = {"format": 1, "accepted": [ACCEPTED] if number >= STEP else []}
        made.commits.append(made.commit(made.cost, {"policy.json": json.dumps(policy)})[:12])
    return made


@pytest.fixture
def environment(source, build, tmp_path):
    return {
        "SEGSUM": str(build / "bin/segsum"),
        "CPATH": str(source / "include"),
        "TICKETS": str(tmp_path / "tickets"),
    }


@pytest.fixture
def gate(source, repository, environment, tmp_path):
    def against_parent(commit):
        repository.git("checkout", "--quiet", commit)
        done = subprocess.run(
            [source / "scripts/gate-against", "HEAD^", "--build", "make -B", "--no-sweeps"]
            + ["--plugin", "mykernel.so", "--policy", "policy.json", *WORKLOAD]
            + ["--json", tmp_path / f"{commit}.json", "--label", f"runner {commit}"],
            cwd=repository.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    return against_parent


def assert_names_the_step_and_the_creep(markdown, commits):
    first, last = (commits[number] for number in CREEP)
    assert changes(markdown) == [
        ("ragged/zipf", f"crept over {first} to {last}", pytest.approx(8.2, abs=2.5)),
        ("ragged/zipf", f"stepped at {commits[STEP]}", pytest.approx(10, abs=1.5)),
    ], markdown


def test_the_gates_of_a_dozen_commits(gate, repository, segsum, tmp_path):
    for number, commit in enumerate(repository.commits[1:], 1):
        status, printed = gate(commit)
        assert status == 0, printed  # the step is accepted, and the creep passes unseen
        row = json.loads((tmp_path / f"{commit}.json").read_text())["results"][0]
        assert (row["ratio"] > 1.05) == (number == STEP)
    files = sorted(tmp_path.glob("*.json"))  # by hash, and so in no order
    assert_names_the_step_and_the_creep(
        segsum("report", "--history", *files).stdout, repository.commits
    )

    status, printed = gate(repository.commit(repository.cost * 1.10))
    assert status == 1 and "regression" in printed, printed  # the entry is still in the file


def test_the_benchmarks_of_a_dozen_commits(repository, environment, segsum, tmp_path):
    for commit in repository.commits:
        repository.git("checkout", "--quiet", commit)
        subprocess.run(
            ["make", "-sB"], cwd=repository.folder, env=os.environ | environment, check=True
        )
        plugin = ["--impl", repository.folder / "mykernel.so", "--revision", commit]
        quick = "--benchmark_min_time=0.01"
        segsum("bench", *plugin, *WORKLOAD, quick, "--json", f"{commit}.json", env=environment)
    printed = segsum("report", "--history", *sorted(tmp_path.glob("*.json"))).stdout
    assert_names_the_step_and_the_creep(printed, repository.commits)
