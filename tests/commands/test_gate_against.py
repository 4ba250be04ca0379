"""scripts/gate-against, on a repository of a user's own whose plugin has a made-up timer."""

import json
import os
import subprocess

import pytest

AUTHOR = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
PLUGIN = """
#include <segsum/plugin.h>
static double elapsed;
static segsum_status run(void *device, const segsum_call *call, char *message) {
    const float *values = segsum_address(call->values);
    const int64_t *splits = segsum_address(call->indices);
    float *output = segsum_address(call->output);
    for (int64_t row = 0; row < call->segment_count; row++) {
        output[row] = 0;
        for (int64_t i = splits[row]; i < splits[row + 1]; i++)
            output[row] += values[i];
    }
    elapsed += COST;
    return SEGSUM_OK;
}
static segsum_status start(void *device, char *message) { return elapsed = 0; }
static segsum_status stop(void *device, double *seconds, char *message) {
    *seconds = elapsed;
    return SEGSUM_OK;
}
static const segsum_claim claims[] = {{SEGSUM_RAGGED, SEGSUM_FLOAT32, .max_width = 1}};
const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mine", claims), .run = run,
                                         .start_timer = start, .stop_timer = stop};
    return &plugin;
}
"""


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my kernels"
    (folder / "notes").mkdir(parents=True)
    (folder / "mine.c").write_text(PLUGIN.replace("COST", "0.001"))
    for command in (["init", "-q"], ["add", "."], [*AUTHOR, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture
def gate_against(source, build, repository, tmp_path):
    def run(ref, status, command=f"cc -shared -fPIC -I'{source}/include' mine.c -o mine.so", **env):
        (tmp_path / "scratch").mkdir(exist_ok=True)
        done = subprocess.run(
            [source / "scripts/gate-against", ref, "--build", command, "--plugin", "mine.so"]
            + ["--filter", "giant", "--sizes", "1K", "--json", "gate.json"],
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
    [row] = json.loads((repository / "notes/gate.json").read_text())["results"]
    assert row["ratio"] == pytest.approx(1.2)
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
