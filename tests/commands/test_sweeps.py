"""Which cases a plugin is given, on which threads, and what it is told of the rest."""

import json
import re
import subprocess

import pytest

WIDE = ["--filter", "^sweep/threads/ragged/wide"]


@pytest.fixture(autouse=True)
def no_thread_settings(monkeypatch):
    for name in "OMP_NUM_THREADS", "OMP_THREAD_LIMIT":
        monkeypatch.delenv(name, raising=False)


def test_an_extent_runs_once_in_a_claimed_dtype_and_under_large_in_each(check, plugin):
    extent = ["--filter", "^sweep/extent/ragged/rows-segments-525319x"]
    assert [row["dtype"] for row in check("--impl", "serial", *extent)] == ["float32"]
    [row] = check("--impl", plugin("picky"), *extent)
    assert (row["dtype"], row["status"], row["size"]) == ("int64", "pass", 525319)
    assert [r["dtype"] for r in check("--impl", "serial", *extent, "--dtype=int32")] == ["int32"]
    assert len(check("--impl", "serial", *extent, "--large")) == 4 + 1  # and one half


def test_own_cases_and_no_sweeps_leave_the_sweeps_out(segsum, source):
    for option in ["--no-sweeps"], ["--cases", source / "conformance/cases"]:
        done = segsum("check", "--impl", "serial", "--filter", "^sweep/", *option, status=2)
        assert "no case is selected" in done.stderr


def test_a_host_plugin_is_tried_on_other_teams_unless_threads_is_given(check, plugin, tmp_path):
    rows = check("--impl", plugin("picky"), *WIDE, env={"OMP_NUM_THREADS": "2"})
    assert [row["case"].removeprefix("sweep/threads/ragged/wide") for row in rows] == [
        *["", "/on-1", "/on-3", "/on-8", "/on-67", "/on-3-of-8"]
    ]
    assert (tmp_path / "teams").read_text().split() == ["2/", "1/", "3/", "8/", "67/", "8/3"]
    assert len(check("--impl", plugin("picky"), *WIDE, "--threads", 2)) == 1
    for impl in "serial", plugin("deferred"):
        assert len(check("--impl", impl, *WIDE, "--dtype", "float32")) == 1


def test_a_refused_team_is_skipped(check, plugin):
    env = {"PICKY": "no-three", "OMP_NUM_THREADS": "2"}
    rows = check("--impl", plugin("picky"), *WIDE, env=env)
    assert [row["status"] for row in rows] == ["pass", "pass", "skip", *["pass"] * 3]
    assert rows[2]["message"] == "it does not open on 3 threads: it needs a power of two"


def rerun(row, folder):
    done = subprocess.run(row["rerun"] + " --json again.json", shell=True, cwd=folder, check=False)
    [again] = json.loads((folder / "again.json").read_text())["results"]
    return done.returncode, again["message"]


def test_a_rerun_line_carries_the_thread_settings(check, plugin, tmp_path):
    chosen = ["--impl", plugin("trusts-its-team-size"), "--filter", "ragged/one-long-segment"]
    [row] = [row for row in check(*chosen, status=1) if row["status"] == "fail"]
    assert re.match(r"env OMP_THREAD_LIMIT=3 .*check --threads 8 ", row["rerun"])
    assert rerun(row, tmp_path) == (1, row["message"])

    env = {"OMP_NUM_THREADS": "5", "OMP_THREAD_LIMIT": "2", "OMP_SCHEDULE": "static, 1"}
    row = check(*chosen, status=1, env=env)[0]
    assert all(
        part in row["rerun"] for part in ["--threads 5", "LIMIT=2", "'OMP_SCHEDULE=static, 1'"]
    )
    assert rerun(row, tmp_path) == (1, row["message"])


@pytest.mark.parametrize("need", ["short-of-memory", "greedy"])
def test_a_sweep_that_outgrows_a_plugins_memory_is_skipped(check, plugin, need):
    widths = ["--filter", "^sweep/width/ragged/(64|128)$", "--dtype", "int64"]
    rows = check("--impl", plugin("picky"), *widths, env={"PICKY": need})
    assert [row["status"] for row in rows] == ["pass", "skip"]
    assert rows[1]["message"].startswith("too large for its memory")


@pytest.mark.parametrize("fault", ["leaks", "overflows"])
def test_a_leak_or_an_overflow_is_not_taken_for_that(check, plugin, fault):
    widths = ["--filter", "^sweep/width/ragged/(128|256)$", "--dtype", "int64"]
    rows = check("--impl", plugin("picky"), *widths, env={"PICKY": fault}, status=1)
    assert [row["status"] for row in rows] == ["fail", "fail"]


def test_a_timeout_is_skipped_for_a_slow_plugin_and_not_for_one_that_hangs(check, plugin):
    chosen = ["--impl", plugin("picky"), "--filter=/ragged/(length-65837x|2$)", "--timeout=2"]
    row = check(*chosen, env={"PICKY": "slow"})[-1]
    assert (row["status"], row["message"].split(":")[0]) == ("skip", "too slow")
    assert check(*chosen, env={"PICKY": "hangs"}, status=1)[-1]["status"] == "timeout"


def test_a_sweep_past_the_memory_limit_is_skipped(check):
    chosen = ["--filter", "extent/axis/length-[0-9]", "--dtype", "float32"]
    rows = check("--impl", "serial", *chosen, "--max-memory", "1M")
    assert [row["message"] for row in rows] == ["", "too large for --max-memory"]


def test_coverage_shows_what_was_tried(segsum, plugin):
    chosen = "ragged/(2|3|4|64|65|segments-301x1-in-65837|wide.*)$"
    options = ["--filter", chosen, "--dtype", "int64", "--coverage"]
    printed = segsum("check", "--impl", plugin("picky"), *options, env={"OMP_NUM_THREADS": "5"})
    assert re.search(
        r"ragged in int64: 12 cases, 0 with a bad index\n"
        r" +largest   3001 rows, 278 in one segment, 65837 segments, 65837 outputs\n"
        r" +widths    1-4, 64, 65, 67\n"
        r" +threads   1, 3, 5, 8, 67\n"
        r" +indices   int32 in 0, int64 in 12\n"
        r" +ragged in float64: claimed, but never tried\n",
        printed.stdout,
    )


def test_random_cases_are_drawn_within_the_claims_under_their_own_names(check, plugin, tmp_path):
    random = ["--filter", "^random/", "--random", 30, "--seed", 4]
    rows = check("--impl", plugin("drops-vector-tail"), *random, status=1)
    assert len({row["case"] for row in rows}) == 30
    assert {row["status"] for row in rows} == {"pass", "fail"}
    row = next(r for r in rows if r["status"] == "fail" and int(r["case"].split("/")[2]) >= 30)
    assert rerun(row, tmp_path) == (1, row["message"])
    [same] = check("--impl", "serial", "--filter", f"^{row['case']}$", "--random=9999", "--seed=4")
    assert (same["size"], same["dtype"]) == (row["size"], row["dtype"])


def test_repeat_finds_what_takes_more_calls_and_is_in_the_rerun_line(check, plugin, tmp_path):
    chosen = ["--impl", plugin("wraps-its-call-counter"), "--filter", "^subarrays-three-rows$"]
    check(*chosen, "--dtype", "float32")
    [row] = check(*chosen, "--dtype", "float32", "--repeat", 500, status=1)
    assert rerun(row, tmp_path) == (1, row["message"])


def test_assumptions_are_listed_and_reported(segsum, check, plugin):
    impl = ["--impl", plugin("control-with-assumptions")]
    assert "needs non-negative ids, needs 256-byte alignment" in segsum("list", *impl).stdout
    rows = check(*impl, "--filter", "^unsorted-", "--dtype", "float32")
    assert {row["status"] for row in rows} == {"pass"}
    assert "non-negative ids, 256-byte alignment" in segsum("report", "check.json").stdout


def test_the_gate_holds_its_candidate_to_the_sweeps(segsum, plugin):
    sides = ["--baseline", plugin("steady"), "--candidate", plugin("rounds-at-width-256")]
    assert "sweep/width/ragged/256" in segsum("gate", *sides, status=1).stdout


def test_a_saved_failure_on_a_pattern_holds_that_pattern(check, plugin, tmp_path):
    impl = ["--impl", plugin("guesses-unit-weights")]
    check(*impl, "--filter", "pattern/bag-weighted/2400x1-", "--save-failures", "saved", status=1)
    [row] = check(*impl, "--cases", "saved", status=1)
    assert row["message"].startswith("output[")
    [path] = (tmp_path / "saved").glob("*.json")
    weights = json.loads(path.read_text())["cases"][0]["inputs"]["weights"]["data"]
    assert set(weights[:64]) == {1} != set(weights)
