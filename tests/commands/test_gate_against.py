"""scripts/gate-against, on a repository of a user's own whose plugin runs on a made-up clock."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("made_up_clock")

AUTHOR = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
PLUGIN = """
#include <segsum/plugin.h>
extern double segsum_made_up_seconds;
static segsum_status run(void *device, const segsum_call *call, char *message) {
    const float *values = segsum_address(call->values);
    const int64_t *splits = segsum_address(call->indices);
    float *output = segsum_address(call->output);
    for (int64_t row = 0; row < call->segment_count; row++) {
        output[row] = 0;
        for (int64_t i = splits[row]; i < splits[row + 1]; i++)
            output[row] += values[i];
    }
    segsum_made_up_seconds += COST;
    return SEGSUM_OK;
}
static const segsum_claim claims[] = {{SEGSUM_RAGGED, SEGSUM_FLOAT32, .max_width = 1}};
const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mine", claims), .run = run};
    return &plugin;
}
"""


def commit(folder, **files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for command in (["add", *files], [*AUTHOR, "commit", "-qm", "Change"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my kernels"
    (folder / "notes").mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    commit(folder, **{"mine.c": PLUGIN.replace("COST", "0.001")})
    return folder


@pytest.fixture
def gate_against(source, build, repository, tmp_path):
    compile_it = f"cc -shared -fPIC -I'{source}/include' mine.c -o mine.so"

    def run(ref, status, *more, command=compile_it, plugin="mine.so", **env):
        (tmp_path / "scratch").mkdir(exist_ok=True)
        done = subprocess.run(
            [source / "scripts/gate-against", ref, "--build", command, "--plugin", plugin]
            + ["--filter", "giant", "--sizes", "1K", "--no-sweeps", "--json", "gate.json", *more],
            cwd=repository / "notes",
            env={**os.environ, "SEGSUM": build / "bin/segsum", "TMPDIR": tmp_path / "scratch"}
            | env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert not list((tmp_path / "scratch").iterdir())
        return done

    return run


def test_uncommitted_work_is_gated_against_the_ref(gate_against, repository):
    gate_against("HEAD", 0)
    slower = PLUGIN.replace("COST", "0.0012")
    (repository / "mine.c").write_text(slower)
    gate_against("HEAD", 1)
    result = json.loads((repository / "notes/gate.json").read_text())
    assert [row["ratio"] for row in result["results"]] == pytest.approx([1.2])
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True)[:12]
    assert [side["revision"] for side in result["implementations"]] == [head, f"{head}-dirty"]
    assert (repository / "mine.c").read_text() == slower


def test_what_goes_wrong_is_named(gate_against):
    assert "nonesuch" in gate_against("nonesuch", 2).stderr
    assert "build failed" in gate_against("HEAD", 2, command="false").stderr
    assert "did not make mine.so" in gate_against("HEAD", 2, command="true").stderr


def test_a_hooks_environment_leaves_the_repository_alone(gate_against, repository):
    head = repository / ".git/HEAD"
    before = head.read_text()
    gate_against("HEAD", 0, GIT_DIR=repository / ".git", GIT_WORK_TREE=repository)
    assert head.read_text() == before


def test_a_failed_checkout_is_no_regression(gate_against, repository):
    (repository / ".gitmodules").write_text('[submodule "gone"]\npath = gone\nurl = ./nowhere\n')
    for command in (
        ["update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},gone"],
        ["add", ".gitmodules"],
        [*AUTHOR, "commit", "-qm", "Add a submodule that cannot be fetched"],
    ):
        subprocess.run(["git", *command], cwd=repository, check=True)
    assert "cannot check out HEAD" in gate_against("HEAD", 2).stderr


def test_an_accepted_slowdown_passes_in_its_own_commit_only(gate_against, repository):
    accepted = [{"case": "giant", "ratio": 1.3, "reason": "now validates"}]
    policy = json.dumps({"format": 1, "accepted": accepted})
    commit(repository, **{"mine.c": PLUGIN.replace("COST", "0.0013"), "policy.json": policy})
    gate_against("HEAD~", 0, "--policy", "../policy.json")
    commit(repository, **{"mine.c": PLUGIN.replace("COST", "0.0016")})
    gate_against("HEAD~", 1, "--policy=../policy.json")


def test_git_bisect_finds_the_slow_commit_past_one_that_does_not_build(source, build, repository):
    costs = ["0.00101", "0.00102", "no C", "0.00103", "0.0013", "0.00131", "0.00132"]
    for cost in costs:
        commit(repository, **{"mine.c": PLUGIN.replace("COST", cost)})

    def git(*words):
        env = {**os.environ, "SEGSUM": build / "bin/segsum"}
        return subprocess.check_output(["git", *words], cwd=repository, env=env, text=True).strip()

    good, slow = git("rev-parse", "HEAD~7"), git("rev-parse", "HEAD~2")
    git("bisect", "start", "HEAD", good)
    log = git(
        *["bisect", "run", source / "scripts/gate-against", good, "--bisect", "--plugin=mine.so"],
        *[f"--build=cc -shared -fPIC -I'{source}/include' mine.c -o mine.so"],
        *["--filter=giant", "--sizes=1K", "--no-sweeps"],
    )
    assert f"{slow} is the first bad commit" in log
    assert "# skip:" in git("bisect", "log")


def test_bisect_ends_the_search_on_what_no_commit_can_mend(gate_against):
    gate_against("HEAD", 128, "--bisect", command="false")
    gate_against("HEAD", 128, "--bisect", "--mistyped")


MODULE = """
import mine
CLAIMS = [{"kernels": ["ragged"], "dtypes": ["float32"], "max_elements": 1024}]
def sum_ragged(values, row_splits, output):
    mine.add(values, row_splits, output)
"""
PACKAGE = """
def add(values, row_splits, output):
    for row in range(len(output)):
        output[row] = values[row_splits[row] : row_splits[row + 1]].sum(0)
"""
# What `pip install .` comes to, without its build tools.
INSTALL = """python -c "import shutil, sysconfig
shutil.copy('package/mine.py', sysconfig.get_path('purelib'))" """


@pytest.fixture
def gate_package(gate_against, repository):
    """Hashes and paths show what each side loaded. The margin is too wide for times to matter."""
    commit(repository, **{"plugin.py": MODULE, "package/mine.py": PACKAGE})

    def run(status, command, **env):
        options = ["--margin=1000", "--inconclusive=pass"]
        env["SEGSUM_PYTHON"] = sys.executable
        return gate_against("HEAD", status, *options, command=command, plugin="plugin.py", **env)

    return run


def test_each_side_installs_into_its_own_environment(gate_package, repository):
    (repository / "package/mine.py").write_text(PACKAGE + "# changed")
    assert "same code" not in gate_package(0, INSTALL).stdout
    baseline, candidate = json.loads((repository / "notes/gate.json").read_text())[
        "implementations"
    ]
    assert baseline["code_hash"] != candidate["code_hash"]


def test_unchanged_code_passes_with_a_note(gate_package):
    assert "both sides loaded the same code" in gate_package(0, INSTALL).stdout


@pytest.mark.parametrize("way", ["installed by the build", "installed before", "the work tree"])
def test_one_copy_of_the_repositorys_code_for_both_sides_is_refused(
    gate_package, repository, tmp_path, way
):
    folder = repository / "package" if way == "the work tree" else tmp_path / "site"
    folder.mkdir(exist_ok=True)
    if way == "installed before":
        (repository / "package/mine.py").write_text(PACKAGE + "# changed")
        (folder / "mine.py").write_text(PACKAGE + "# changed")
    command = f"cp package/mine.py '{folder}'" if way == "installed by the build" else "true"
    refusal = gate_package(2, command, PYTHONPATH=str(folder)).stderr
    assert f"from one path:\n{folder}/mine.py\n" in refusal
    assert not (repository / "notes/gate.json").exists()


def test_a_signal_to_the_script_reaches_the_gate(gate_against, tmp_path):
    program = tmp_path / "waiting"
    program.write_text("""#!/bin/sh
trap 'echo saved; exit 143' TERM
kill $PPID
for _ in $(seq 600); do sleep 0.1; done
""")
    program.chmod(0o755)
    assert "saved" in gate_against("HEAD", 143, SEGSUM=program).stdout
