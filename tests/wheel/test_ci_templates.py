"""The templates of ci/, in a user's repository. No real service takes part."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from github_runner import Job
from troubled_kernel import TROUBLED, TROUBLES
from user_repository import QUICK, git


def test_the_history_job_keeps_a_chain_and_gates_against_the_tag(
    template, repository, api, cache, environment
):
    workflow = template("github-history.yml")
    workflow["env"]["OPTIONS"] = QUICK

    def push(commit):
        return Job(workflow, repository.folder, commit, {}, api, cache, environment)

    first = repository.commit(1000)
    repository.git("tag", "v1")
    job = push(repository.commit(1030))
    assert job.passed, job.log
    repository.commit(1045)  # pushed together with the next
    last = repository.commit(1060)
    job = push(last)
    assert not job.passed and "takes 1.060 times as long" in job.log
    assert job.steps["step"]["outputs"]["verdict"] == "pass", job.log
    again = push(last)  # which must try the same, and keep nothing
    assert again.steps["step"]["outputs"]["verdict"] == "pass" and "1.029" in again.summary

    kept = repository.git("ls-tree", "-r", "--name-only", "segsum-history").split()
    assert len(kept) == 5 and "index.html" in kept
    assert re.search(f"crept.*{last[:12]}", repository.git("show", "segsum-history:README.md"))
    assert first[:12] in repository.git("show", "segsum-history:index.html")


@pytest.fixture
def merge_request(template, repository, cache, environment, tmp_path):
    """Runs the GitLab job, in a folder that an earlier one has left its artifacts in."""
    [job] = template("gitlab-ci.yml").values()
    artifacts = {*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]}
    script = [line for line in job["before_script"] + job["script"] if "apt-get" not in line]

    def run(cost, checkout="HEAD", **variables):
        variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = repository.commit(1000, TROUBLES)
        variables["CI_COMMIT_SHA"] = repository.commit(cost)
        repository.git("checkout", "--quiet", checkout)
        shutil.copytree(cache, repository.folder / job["cache"]["paths"][0])
        for name in artifacts:
            (repository.folder / name).write_text("pass")
        own = {"OPTIONS": QUICK, "TMPDIR": cache, "PIP_COMPILE": "false", "TALLY": tmp_path / "n"}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join(script)],
            cwd=repository.folder,
            env=environment | job["variables"] | own | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        done.is_let_through = done.returncode in (0, job["allow_failure"]["exit_codes"])
        done.missing = artifacts - set(git(repository.folder, "ls-files", "--others").split())
        return done

    return run


def test_the_gitlab_job_fails_a_regression(merge_request):
    job = merge_request(1200)
    assert job.returncode == 1 and "regression" in job.stdout and not job.missing, job.stdout


@pytest.mark.parametrize(
    ("cost", "variables", "passes"),
    [
        (1040, {"TROUBLE": "noise"}, True),
        (1060, {"TROUBLE": "noise"}, False),
        (1000, {"TROUBLE": "baseline dies", "INCONCLUSIVE": "warn"}, False),
    ],
)
def test_the_gitlab_job_on_an_undecided_gate(merge_request, cost, variables, passes):
    job = merge_request(cost, OPTIONS=TROUBLED, **variables)
    assert "\ninconclusive: " in job.stdout and job.is_let_through == passes, job.stdout


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({"ratio": 1.04, "total_ratio": 1.04}, 3),
        ({"ratio": 1.0, "total_ratio": 1.9}, 1),
        ({"ratio": 1.2, "total_ratio": 1.2, "margin": 30}, 3),
        ({"ratio": None}, 1),
    ],
)
def test_which_estimate_is_held_against_which_margin(source, tmp_path, row, status):
    row = {"case": "giant", "size": 1024, "dtype": "float32", "verdict": "inconclusive", **row}
    (tmp_path / "gate.json").write_text(json.dumps({"margin": 5, "results": [row]}))
    command = [
        sys.executable,
        source / "scripts/action/undecided.py",
        "fail-if-slower",
        "gate.json",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")


def test_the_gitlab_job_refuses_a_checkout_of_the_base(merge_request):
    job = merge_request(1200, checkout="HEAD^")
    assert not job.is_let_through and "does not hold" in job.stdout and len(job.missing) == 3


def test_the_slurm_array(source, wheel, plain_environment, tmp_path):
    subprocess.run(["unzip", "-q", wheel, "-d", tmp_path], check=True)
    env = plain_environment | {"PATH": f"{tmp_path}/segsum/bin:{plain_environment['PATH']}"}
    env |= {"SLURM_JOB_PARTITION": "cpu", "SLURM_ARRAY_TASK_MIN": "1"}
    env |= {"SLURM_ARRAY_TASK_COUNT": "2", "SLURM_ARRAY_TASK_MAX": "2"}
    env |= {"CHECK_OPTIONS": "--repeat 1", "BENCH_OPTIONS": "--benchmark_min_time=2x --cold"}
    inputs = {"values": [1, 2], "row_splits": [0, 2]}
    cases = [
        {"name": name, "op": "ragged_sum", "dtype": "int32", "inputs": inputs} for name in "ab"
    ]
    (tmp_path / "cases.json").write_text(json.dumps({"format": 1, "cases": cases}))
    for task in "12":
        command = [source / "ci/slurm-array.sh", "--impl", "serial", "--cases", "cases.json"]
        subprocess.run(command, cwd=tmp_path, env=env | {"SLURM_ARRAY_TASK_ID": task}, check=True)
    subprocess.run("segsum report results/*.json", shell=True, cwd=tmp_path, env=env, check=True)
    assert len(list(tmp_path.glob("results/cpu-*.json"))) == 4

    again = env | {f"SLURM_ARRAY_TASK_{name}": "2" for name in ("ID", "MIN", "MAX")}
    again["SLURM_ARRAY_TASK_COUNT"] = "1"
    assert subprocess.run(command, cwd=tmp_path, env=again).returncode == 2
    (tmp_path / "results/cpu-bench-2.json").unlink()
    subprocess.run(command, cwd=tmp_path, env=again | {"SHARDS": "2"}, check=True)
    result = json.loads((tmp_path / "results/cpu-bench-2.json").read_text())
    assert result["context"]["shard"] == {"index": 2, "count": 2}
    assert [row["iterations"] for row in result["benchmarks"]] == [2]

    command[2] = "nonesuch"
    assert subprocess.run(command, cwd=tmp_path, env=env | {"SLURM_ARRAY_TASK_ID": "1"}).returncode
    assert not list(tmp_path.glob("results/cpu-*-1.json"))
