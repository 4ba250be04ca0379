"""--jobs changes how long a check takes and nothing else. Also --fail-fast, and the summary."""

import json
import re
import signal

import pytest

WIDTHS = ["--filter", "^sweep/width/ragged/"]
MEMORY = ["--max-memory", "8G"]  # or a small machine would afford fewer jobs


@pytest.fixture
def neighbourly(check, plugin):
    """Checks that plugin in two jobs, both of which make a call."""

    def run(habit, *options, status=0):
        chosen = ["--impl", plugin("neighbourly"), "--jobs", 2, *MEMORY, *(options or WIDTHS)]
        return check(*chosen, status=status, env={"NEIGHBOURLY": habit, "MEETS": "1"})

    return run


def count_workers(folder):
    return len((folder / "workers").read_text().split())


def timeless(rows):
    return [{**row, "seconds": 0} for row in rows]


@pytest.mark.parametrize("name", ["skips-empty-rows", "crashes", "trusts-its-team-size"])
def test_results_and_the_console_do_not_depend_on_the_jobs(segsum, plugin, tmp_path, name):
    def outcome(jobs):
        options = ["--jobs", jobs, *MEMORY, "--random=40", "--seed=1", "--coverage", "--json=o"]
        printed = segsum("check", "--impl", plugin(name), *options, status=1).stdout
        return printed, timeless(json.loads((tmp_path / "o").read_text())["results"])

    assert outcome(1) == outcome(2) == outcome(5)


@pytest.mark.parametrize(
    ("habit", "options"),
    [
        ("", ["--jobs=1", *MEMORY, *WIDTHS]),
        ("", ["--jobs=3", "--max-memory=1G", *WIDTHS]),
        ("", ["--jobs=3", *MEMORY, "--filter=^ragged-three-rows$"]),
        ("", ["--wrap=env", *MEMORY, *WIDTHS]),
        ("is-a-gpu", [*MEMORY, *WIDTHS]),
    ],
)
def test_where_one_job_is_all_there_is(check, plugin, tmp_path, habit, options):
    check("--impl", plugin("neighbourly"), *options, env={"NEIGHBOURLY": habit})
    assert count_workers(tmp_path) == 1


def test_jobs_are_granted_on_a_gpu_if_asked_for(neighbourly, tmp_path):
    neighbourly("is-a-gpu")
    assert count_workers(tmp_path) == 2


@pytest.mark.parametrize("habit", ["stalls", "starves", "is-exclusive"])
def test_a_neighbour_fails_no_right_plugin(neighbourly, tmp_path, habit):
    rows = neighbourly(habit, *WIDTHS, "--timeout", 2, "--strict")
    assert len(rows) > 80 and count_workers(tmp_path) >= 2


def test_a_case_that_looks_for_races_runs_alone(neighbourly, tmp_path):
    rows = neighbourly(
        "races", "--filter=^sweep/(width/ragged/|threads/ragged/wide$)", "--threads=2"
    )
    assert any(row["case"].endswith("/wide") for row in rows[1:-1])
    assert not (tmp_path / "crowded").exists()


@pytest.mark.parametrize(("jobs", "calls"), [(1, ".."), (2, "...")])
def test_a_call_is_timed_alone_before_a_case_is_skipped_for_it(
    check, plugin, tmp_path, jobs, calls
):
    cases = "--filter=/ragged/(length-65837x1-in-1|short-segments)$"
    options = ["--impl", plugin("neighbourly"), "--jobs", jobs, *MEMORY, "--threads=2", cases]
    rows = check(*options, env={"NEIGHBOURLY": "dawdles"})
    assert [row["message"].split(":")[0] for row in rows] == ["", "too slow"]
    assert (tmp_path / "calls").read_text() == calls


def test_any_workers_failure_to_close_counts(neighbourly):
    rows = neighbourly("others-crash-on-close", status=1)
    assert [row["case"] for row in rows if row["status"] != "pass"] == ["(closing)"]


@pytest.mark.parametrize(
    ("habit", "status", "reason"),
    [("others-signal", -signal.SIGTERM, "SIGTERM"), ("others-are-killed", 2, "ulimit -t")],
)
def test_any_job_can_end_the_run_early(neighbourly, tmp_path, habit, status, reason):
    rows = neighbourly(habit, status=status)
    assert {row["status"] for row in rows} <= {"pass"}
    assert reason in json.loads((tmp_path / "check.json").read_text())["incomplete"]


def test_fail_fast_gives_the_results_up_to_the_first_failure(check, segsum, plugin, tmp_path):
    impls = ["--impl", plugin("drops-vector-tail"), "--impl", plugin("control")]
    whole = timeless(check(*impls[:2], status=1))
    first = next(i for i, row in enumerate(whole) if row["status"] == "fail")
    assert timeless(check(*impls, "--fail-fast", "--jobs=3", status=1)) == whole[: first + 1]
    assert "--fail-fast" in json.loads((tmp_path / "check.json").read_text())["incomplete"]
    check(*impls[2:], "--fail-fast", "--no-sweeps")
    assert "incomplete" not in json.loads((tmp_path / "check.json").read_text())


def test_a_pass_says_what_was_claimed_and_what_was_not_tried(segsum, plugin):
    chosen = ["--impl", plugin("control-with-weak-claims"), "--no-sweeps"]
    printed = segsum("check", *chosen).stdout
    assert len(printed.splitlines()) <= 12
    assert re.search(r"^ok +control-with-weak-claims +\d+ passed", printed, re.M)
    assert "left out: kernels, reductions and dtypes that it does not claim" in printed
    some = segsum("check", "--impl=serial", "--filter=^small/ragged$", "--dtype=int32").stdout
    assert some.endswith("every kernel; every dtype; 105 of its 106 combinations not tried\n")


def test_coverage_counts_only_the_int32_indices_that_were_sent(segsum, plugin):
    impl = ["--impl", plugin("control-with-reductions")]
    widened = segsum("check", *impl, "--filter=int32-splits", "--coverage").stdout
    assert "indices   int32 in 0, int64 in" in widened
    assert re.search(r"^int32-indices +-$", widened, re.M)
    impl = ["--impl", plugin("control-with-either-indices")]
    both = segsum("check", *impl, "--filter=ragged.*int32-splits$", "--coverage").stdout
    assert "indices   int32 in 1, int64 in 1" in both
    assert re.search(r"^int32-indices +1/1$", both, re.M)


def test_the_long_built_in_cases_agree_with_the_reference(check, source):
    """A check takes their typed answers on trust, unless they come by --cases."""
    rows = check("--impl=serial", "--cases", source / "conformance/cases", "--filter=^large-")
    assert {row["status"] for row in rows} == {"pass"}
