"""The action and the templates of ci/, in a user's repository. No real service takes part."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from github_runner import TOKEN, Api, Job
from user_repository import QUICK, UserRepository, git


@pytest.fixture
def repository(tmp_path):
    return UserRepository(tmp_path / "my kernels")


@pytest.fixture
def environment(plain_environment, build):
    """The wheel's worker gives way to one whose clock the plugin moves, so verdicts are certain."""
    return plain_environment | {"SEGSUM_WORKER": str(build / "tests/made-up-clock-worker")}


@pytest.fixture
def api():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def cache(wheel, tmp_path):
    (tmp_path / "cache").mkdir()
    shutil.copy(wheel, tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def template(source):
    return lambda name: yaml.safe_load((source / "ci" / name).read_text())


@pytest.fixture
def pull_request(template, repository, api, cache, environment, tmp_path):
    """Opens one that changes the cost, and runs the template on its trial merge. Meanwhile main has
    moved on, from the 500 microseconds that the event still names to 1000."""

    def run(cost, files=None, noisy=False, **inputs):
        repository.git("checkout", "--quiet", "-B", "main")
        stale = repository.commit(500)
        repository.commit(1000)
        repository.git("checkout", "--quiet", "-B", "change")
        head = repository.commit(cost, files)
        merge = repository.git(
            "commit-tree", "-m", "Merge", "-p", "main", "-p", head, "HEAD^{tree}"
        )
        repository.git("update-ref", "refs/pull/7/merge", merge)
        event = {"pull_request": {"number": 7, "base": {"sha": stale}, "head": {"sha": head}}}
        workflow = template("github-actions.yml")
        workflow["jobs"]["gate"]["steps"][1]["with"] |= {"options": QUICK, **inputs}
        env = environment | ({"TICKETS": str(tmp_path / "tickets")} if noisy else {})
        job = Job(workflow, repository.folder, merge, event, api, cache, env)
        job.verdict = job.steps["segsum"]["outputs"]["verdict"]
        return job

    return run


def test_a_regression_fails_and_its_fix_updates_the_one_comment(pull_request, api):
    api.comments += ["Looks good."] * 150
    job = pull_request(1200)
    assert (job.passed, job.verdict) == (False, "regression"), job.log
    assert re.search(r"^::error title=.*ragged/zipf::.* takes 1.200 times as long", job.log, re.M)
    assert "ragged/zipf" in job.summary and job.summary.strip() in api.comments[150]
    assert job.artifacts == {"gate.json", "gate.xml", "summary.md", "report.html"}

    failure = api.comments[150]
    job = pull_request(1000)
    assert (job.passed, job.verdict) == (True, "pass"), job.log
    assert "::error" not in job.log and "::warning" not in job.log
    assert len(api.comments) == 151 and job.summary.strip() in api.comments[150] != failure


@pytest.mark.parametrize(("choice", "level"), [("warn", "warning"), ("fail", "error")])
def test_an_inconclusive_gate_is_annotated(pull_request, choice, level):
    options = "--no-sweeps --sizes 1K --filter giant --budget 2"
    job = pull_request(1050, noisy=True, inconclusive=choice, options=options)
    assert (job.passed, job.verdict) == (choice == "warn", "inconclusive"), job.log
    assert f"::{level} title=segsum%3A inconclusive on ragged/giant::" in job.log


def test_an_accepted_slowdown_passes(pull_request):
    accepted = [{"case": "^ragged/", "ratio": 1.3, "reason": "now validates"}]
    policy = {"policy.json": json.dumps({"format": 1, "accepted": accepted})}
    job = pull_request(1200, policy, policy="policy.json")
    assert job.passed and "now validates" in job.summary, job.log


def test_a_broken_build_is_told_and_never_sees_the_token(pull_request, api):
    job = pull_request(1000, build=f"env | grep {TOKEN[:-1]}; echo '<b>no' 100%; false")
    assert (job.passed, job.verdict) == (False, "not-run")
    assert "&lt;b&gt;no 100%" in api.comments[0] and "<b>no 100%25%0A" in job.log
    assert TOKEN not in job.log


def test_a_fork_gets_its_verdict_without_a_comment(pull_request, api):
    api.may_write = False
    job = pull_request(1000)
    assert job.passed and "::notice title=segsum%3A no comment was written" in job.log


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
    assert "step" not in push(last).steps

    kept = repository.git("ls-tree", "-r", "--name-only", "segsum-history").split()
    assert len(kept) == 5 and "index.html" in kept
    assert re.search(f"crept.*{last[:12]}", repository.git("show", "segsum-history:README.md"))
    assert first[:12] in repository.git("show", "segsum-history:index.html")


def test_the_gitlab_job(template, repository, cache, environment):
    [job] = template("gitlab-ci.yml").values()
    base = repository.commit(1000)
    repository.commit(1200)
    shutil.copytree(cache, repository.folder / job["cache"]["paths"][0])
    variables = job["variables"] | {"OPTIONS": QUICK, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])],
        cwd=repository.folder,
        env=environment | variables | {"TMPDIR": cache, "PIP_COMPILE": "false"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "regression" in done.stdout.lower(), done.stdout + done.stderr
    artifacts = [*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]
    assert set(artifacts) <= set(git(repository.folder, "ls-files", "--others").split())


def test_the_slurm_array(source, wheel, plain_environment, tmp_path):
    subprocess.run(["unzip", "-q", wheel, "-d", tmp_path], check=True)
    env = plain_environment | {"PATH": f"{tmp_path}/segsum/bin:{plain_environment['PATH']}"}
    env |= {"SLURM_JOB_PARTITION": "cpu", "SLURM_ARRAY_TASK_MIN": "1"}
    env |= {"SLURM_ARRAY_TASK_COUNT": "2"}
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
