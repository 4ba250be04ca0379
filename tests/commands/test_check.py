import json
import os
import pty
import re
import signal
import subprocess
import time
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

import pytest

EMPTY_ROW = {
    "name": "empty-row",
    "op": "ragged_sum",
    "dtype": "float32",
    "inputs": {"values": [1, 2, 3], "row_splits": [0, 2, 2, 3]},
    "expect": {"output": [3, 0, 3]},
}
NO_VALUES = {**EMPTY_ROW, "name": "no-values", "inputs": {"values": [], "row_splits": [0, 0]}}
NO_VALUES["expect"] = {"output": [0]}
FULL_ROWS = {**EMPTY_ROW, "name": "full-rows", "inputs": {"values": [1, 2], "row_splits": [0, 2]}}
FULL_ROWS["expect"] = {"output": [3]}


def statuses(rows):
    return [row["status"] for row in rows]


@pytest.mark.parametrize("impl", ["serial", "openmp"])
def test_corpus_and_random_cases_pass(check, not_large, impl):
    """test_cpu_conformance.py has the large cases and the sweeps."""
    rows = check("--impl", impl, "--strict", "--random", 150, "--seed", 1, *not_large)
    assert set(statuses(rows)) == {"pass"}
    tags = Counter(tag for row in rows for tag in row["tags"])
    assert tags["random"] == 2 * 150
    assert min(tags[tag] for tag in ("empty-segment", "invalid-index", "empty-input")) > 20
    assert len({(row["case"], row["dtype"]) for row in rows}) == len(rows)
    assert {row["impl"] for row in rows} == {"core", impl}


def test_opaque_memory_and_deferred_errors(check, plugin):
    rows = check("--impl", plugin("deferred"), "--strict", "--filter", "^[^l]", "--no-sweeps")
    assert sum("invalid-index" in row["tags"] for row in rows) > 100


def test_a_narrow_plugin_gets_only_what_it_claims(check, plugin):
    arguments = ["--impl", plugin("narrow"), "--filter", "^(unsorted-[^s]|ragged-empty)"]
    rows = [row for row in check(*arguments) if row["impl"] == "narrow"]
    assert {(row["dtype"], row["status"]) for row in rows} == {("float64", "pass")}
    assert any("invalid-index" in row["tags"] for row in rows)


def test_an_implementation_that_claims_nothing_selected_is_no_pass(segsum, plugin, case_file):
    done = segsum("check", "--impl", plugin("narrow"), "--cases", case_file(EMPTY_ROW), status=2)
    assert "ran no case" in done.stderr


def test_cases_that_need_no_plugin_do_not_pass_a_run_in_which_none_opened(segsum, case_file):
    refused = {**EMPTY_ROW, "name": "refused", "inputs": {"values": [1], "row_splits": []}}
    refused["expect"] = {"error": "empty_input"}
    done = segsum("check", "--cases", case_file(EMPTY_ROW, refused), "--device", 99, status=2)
    assert "every implementation was skipped" in done.stderr


def test_wrong_crashing_and_hanging_plugins_each_get_their_verdict(check, plugin, case_file):
    names = ["skips-empty-rows", "crashes", "hangs", "exits"]
    impls = [word for name in names for word in ("--impl", plugin(name))]
    rows = check(*impls, "--cases", case_file(NO_VALUES, FULL_ROWS), "--timeout", 2, status=1)
    assert statuses(rows) == ["fail", "pass", "crash", "pass", "timeout", "pass", "crash", "pass"]


def test_a_plugin_is_given_up_after_three_timeouts(check, plugin, case_file):
    cases = case_file(*({**NO_VALUES, "name": f"case-{i}"} for i in range(5)))
    rows = check("--impl", plugin("hangs"), "--cases", cases, "--timeout", 1, status=1)
    assert statuses(rows) == ["timeout"] * 3 + ["skip"] * 2


def test_failures_to_open_and_to_close(check, plugin, case_file):
    arguments = ["--impl", plugin("moody"), "--cases", case_file(EMPTY_ROW, FULL_ROWS)]
    rows = check(*arguments, status=1, env={"MOOD": "crashes-on-open"})
    assert statuses(rows) == ["crash", "skip"]
    assert "opening" in rows[0]["message"].split("it printed")[1]
    rows = check(*arguments, status=1, env={"MOOD": "crashes-on-close"})
    assert statuses(rows) == ["pass", "pass", "crash"]
    rows = check(*arguments, "--timeout", 1, status=1, env={"MOOD": "hangs-on-close"})
    assert statuses(rows) == ["pass", "pass", "timeout"]


def test_a_worker_that_cannot_be_run_is_not_the_plugins_fault(segsum):
    done = segsum("check", "--impl", "serial", "--wrap", "./nonesuch", status=2)
    assert "--wrap './nonesuch'" in done.stderr
    done = segsum("check", "--impl", "serial", status=2, env={"SEGSUM_WORKER": "./nonesuch"})
    assert "cannot run ./nonesuch" in done.stderr


def test_an_unavailable_plugin_is_a_skip_unless_named(segsum, check, plugin, case_file, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/moody.so").symlink_to(plugin("moody"))
    env = {"MOOD": "unavailable", "SEGSUM_PLUGIN_PATH": "more"}
    cases = case_file(EMPTY_ROW)
    [row] = [row for row in check("--cases", cases, env=env) if row["impl"] == "moody"]
    assert (row["status"], row["message"]) == ("skip", "unavailable: no such hardware")
    assert "no such hardware" in segsum("check", "--impl", "moody", status=2, env=env).stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"expect": {"output": [3, 0, 4]}}, "output[2] is 4"),
        ({"expect": {"output": [3, 0]}}, "shape [2]"),
        ({"expect": {"error": "splits_end"}}, "inputs are valid"),
        ({"inputs": {"values": [1], "row_splits": [0, 2]}}, "splits_end"),
        (
            {
                "inputs": {"values": [1], "row_splits": [0, 2]},
                "expect": {"error": "splits_end", "position": 0},
            },
            "gives 1",
        ),
    ],
)
def test_a_wrong_expect_is_the_files_fault(segsum, case_file, tmp_path, change, cause):
    cases = case_file({**EMPTY_ROW, **change})
    done = segsum("check", "--impl", "serial", "--cases", cases, "--json", "out.json", status=2)
    assert all(part in done.stderr for part in ("cases.json", "empty-row", "expect", cause))
    assert not (tmp_path / "out.json").exists()


def test_built_in_cases_past_the_memory_limit_are_skipped(segsum, check, source):
    chosen = ["--impl", "serial", "--filter", "^large-(float32-count|ragged-wide)|^small/"]
    rows = check(*chosen, "--max-memory", "128M")
    check(*chosen, "--max-memory", "128M", "--strict", status=1)
    assert [(row["status"], row["message"]) for row in rows[:2]] == [
        ("pass", ""),
        ("skip", "too large for --max-memory"),
    ]
    rows = check("--impl", "serial", "--max-memory", "1K", "--no-sweeps")
    assert {row["message"] for row in rows} == {"", "too large for --max-memory"}
    own = ["--cases", source / "conformance/cases/large.json", "--max-memory", "128M"]
    assert "too_large" in segsum("check", *chosen, *own, status=2).stderr


def test_shards_together_are_the_whole(check):
    def cases(*more):
        rows = check("--impl=serial", "--filter=empty|random", "--random=9", "--seed=2", *more)
        return [(row["impl"], row["case"], row["dtype"]) for row in rows]

    shards = [cases("--shard", f"{k}/3") for k in (1, 2, 3)]
    assert sorted(sum(shards, [])) == sorted(cases())
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_the_printed_seed_repeats_a_run(segsum, check, tmp_path):
    arguments = ["--impl", "serial", "--filter", "^random/", "--random", 5]
    seed = segsum("check", *arguments, "--json", "fresh.json").stdout.split("--seed ")[1].split()[0]
    fresh = json.loads((tmp_path / "fresh.json").read_text())["results"]
    again = check(*arguments, "--seed", seed)
    assert [(r["case"], r["size"]) for r in fresh] == [(r["case"], r["size"]) for r in again]


def test_awkward_names_stay_text_and_rerun(check, plugin, case_file, tmp_path):
    name = 'a.b* <it\'s> $(touch x) "é" [1]&'
    cases = case_file({**EMPTY_ROW, "name": name}, EMPTY_ROW, name="my cases.json")
    impl = plugin("prints-garbage")
    rows = check("--impl", impl, "--cases", cases, "--junit", "out.xml", status=1)
    assert rows[0]["case"] == name
    assert "it printed" in rows[0]["message"]
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert suite.find("testcase").get("name") == f"{name} [float32]"

    rerun = subprocess.run(
        rows[0]["rerun"] + " --json again.json", shell=True, cwd=tmp_path, check=False
    )
    assert rerun.returncode == 1
    assert [r["case"] for r in json.loads((tmp_path / "again.json").read_text())["results"]] == [
        name
    ]
    assert not (tmp_path / "x").exists()


def test_namesakes_are_told_apart(check, case_file):
    rows = check("--impl", "serial", "--impl", "serial", "--cases", case_file(EMPTY_ROW))
    assert [row["impl"] for row in rows] == ["serial", "serial#2"]


@pytest.mark.parametrize(("name", "most_values"), [("drops-vector-tail", 40), ("crashes", 0)])
def test_a_failure_shrinks_and_fails_again(check, plugin, case_file, name, most_values):
    case = {"name": "long", "op": "ragged_sum", "dtype": "float32"}
    case["inputs"] = {
        "values": {"shape": [5000 if most_values else 0], "uniform": [1, 2], "seed": 1},
        "row_splits": {"lengths": {"fixed": 333}} if most_values else [0] * 50,
    }
    impl = ["--impl", plugin(name)]
    [first] = check(*impl, "--cases", case_file(case), "--save-failures", "saved", status=1)
    [again] = check(*impl, "--cases", "saved", status=1)
    assert again["status"] == first["status"]
    assert again["size"] <= most_values
    assert statuses(check("--impl", "serial", "--cases", "saved")) == ["pass"]


@pytest.fixture
def twelve_failures(plugin, case_file):
    cases = case_file(*({**EMPTY_ROW, "name": f"case-{i}"} for i in range(12)))
    return "--impl", plugin("skips-empty-rows"), "--cases", cases


def test_a_failure_that_cannot_be_saved_is_still_reported(segsum, twelve_failures, tmp_path):
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/skips-empty-rows.case-0.float32.json").symlink_to("/dev/full")
    outputs = ["--save-failures", "saved", "--json", "out.json"]
    printed = segsum("check", *twelve_failures, *outputs, status=1).stdout
    assert re.search(r"case-0 .*\n.*never written.*\n.*\n +not saved: .*No space left", printed)
    rows = json.loads((tmp_path / "out.json").read_text())["results"]
    assert statuses(rows) == ["fail"] * 12
    assert "\nnot saved: " in rows[0]["message"] and "\nsaved with " in rows[1]["message"]


@pytest.mark.parametrize("option", ["--json", "--junit"])
def test_failures_that_no_file_takes_are_all_printed(segsum, twelve_failures, option):
    done = segsum("check", *twelve_failures, option, "/dev/full", status=1)
    assert "cannot write /dev/full" in done.stderr
    assert re.findall(r"^FAIL .* case-(\d+)", done.stdout, re.M) == [str(i) for i in range(12)]
    segsum("check", "--impl", "serial", *twelve_failures[2:], option, "/dev/full", status=2)


def test_a_rerun_line_has_the_names_of_variables_and_no_values(segsum, plugin, tmp_path):
    sides = ["--baseline", plugin("steady"), "--candidate", plugin("skips-empty-rows")]
    sides += [f"--candidate-env={name}=hunter2" for name in ("TOKEN", "$(touch x)")]
    outputs = ["--json", "out.json", "--junit", "out.xml", "--no-sweeps"]
    done = segsum("gate", *sides, "--baseline-env=OTHER=hunter2", *outputs, status=1)
    written = [path.read_text() for path in tmp_path.iterdir()]
    assert len(written) == 2 and "hunter2" not in "".join([done.stdout, done.stderr, *written])

    line = ElementTree.parse(tmp_path / "out.xml").find(".//failure").text.split("rerun: ")[1]
    assert line.startswith("""env TOKEN="${TOKEN?}" '$(touch x)'=VALUE """)
    for env, words in ({}, "TOKEN"), ({"TOKEN": "a b"}, "never written"):
        again = subprocess.run(line, shell=True, cwd=tmp_path, env=env, capture_output=True)
        assert again.returncode and words.encode() in again.stdout + again.stderr
    assert not (tmp_path / "x").exists()


def test_wrap_starts_the_worker_under_a_command(check, case_file, tmp_path):
    wrap = """sh -c 'touch wrapped; exec "$@"' sh"""
    assert statuses(check("--impl", "serial", "--cases", case_file(EMPTY_ROW), "--wrap", wrap)) == [
        "pass"
    ]
    assert (tmp_path / "wrapped").exists()


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals(segsum, build, case_file, no_colour, coloured):
    arguments = ["check", "--impl", "serial", "--cases", case_file(EMPTY_ROW)]
    assert "\033" not in segsum(*arguments).stdout
    reader, terminal = pty.openpty()
    env = {**os.environ, "NO_COLOR": no_colour}
    subprocess.run([build / "bin/segsum", *arguments], stdout=terminal, env=env, check=True)
    assert (b"\033[32m" in os.read(reader, 4096)) == coloured


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split(") ")[1][0] != "Z"
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_being_killed_leaves_no_worker_and_no_file(build, plugin, case_file, tmp_path):
    wrap = """sh -c 'echo $$ > pid; exec "$@"' sh"""
    arguments = ["--impl", plugin("hangs"), "--cases", case_file(NO_VALUES), "--wrap", wrap]
    running = subprocess.Popen(
        [build / "bin/segsum", "check", *arguments, "--json", "out.json"], cwd=tmp_path
    )
    worker = wait_for(
        lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text().strip()
    )
    wait_for(lambda: "memfd:segsum" in Path(f"/proc/{worker}/maps").read_text())
    running.kill()
    assert running.wait() == -signal.SIGKILL
    wait_for(lambda: not is_running(worker))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.json", "pid"]
