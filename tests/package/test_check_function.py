"""segsum.check(), as a user's pytest test calls it."""

import importlib.util
import json
import subprocess
import sys

import pytest

import segsum

QUICK = {"filter": "empty-middle", "no_sweeps": True}


@pytest.fixture
def template(source):
    return source / "sdk/templates/plugin.py"


@pytest.fixture
def faulty(template, tmp_path):
    path = tmp_path / "my kernel.py"
    path.write_text(template.read_text().replace("range(len(output))", "range(1, len(output))"))
    return path


def test_it_returns_the_rows_of_a_result_file(template):
    results = segsum.check(template, dtype=["float32", "int32"], random=None, **QUICK)
    assert {(row["dtype"], row["status"]) for row in results} == {("float32", "pass")}
    assert all(row.keys() <= segsum.CheckResult.__annotations__.keys() for row in results)


def test_a_claim_that_is_never_tried_fails(template, tmp_path):
    path = tmp_path / "cramped.py"
    more = "CLAIMS += [{'kernels': ['ragged'], 'dtypes': ['int32'], 'max_elements': 1}]\n"
    path.write_text(template.read_text() + more)
    with pytest.raises(segsum.CheckFailed, match="untried/ragged  int32"):
        segsum.check(path, **QUICK)


def test_it_takes_a_module_and_keeps_a_file_that_is_asked_for(template, tmp_path):
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("k", template))
    results = segsum.check(module, json=tmp_path / "kept.json", **QUICK)
    assert json.loads((tmp_path / "kept.json").read_text())["results"] == results


def test_a_failure_carries_the_results(faulty):
    with pytest.raises(segsum.CheckFailed, match=r"output\[0\] was never written") as caught:
        segsum.check(faulty, **QUICK)
    assert "fail" in {row["status"] for row in caught.value.results}


def test_fail_fast_ends_in_a_failure_and_not_early(faulty):
    with pytest.raises(segsum.CheckFailed) as caught:
        segsum.check(faulty, fail_fast=True, jobs=2)
    assert [row["status"] for row in caught.value.results if row["status"] != "pass"] == ["fail"]


@pytest.mark.parametrize(("name", "kept"), [("SIGTERM", ["pass"]), ("SIGKILL", [])])
def test_a_check_that_ends_early_is_no_pass(template, case_file, tmp_path, name, kept):
    path = tmp_path / "stopping.py"
    path.write_text(f"""{template.read_text()}
import os, signal
right = sum_ragged
def sum_ragged(values, *others):
    if len(values) == 2:
        os.kill(os.getppid(), signal.{name})
        signal.pause()
    right(values, *others)
""")
    one, two = (
        {"name": f"{n}", "op": "ragged_sum", "dtype": "float32"}
        | {"inputs": {"values": [1] * n, "row_splits": [0, n]}}
        for n in (1, 2)
    )
    (tmp_path / "old.json").write_text('{"results": [{"status": "stale"}]}')
    with pytest.raises(segsum.CheckIncomplete, match="ended by signal") as caught:
        segsum.check(path, cases=case_file(one, two), json=tmp_path / "old.json")
    assert [row["status"] for row in caught.value.results] == kept


def test_pytest_shows_segsums_message_at_the_users_line(faulty, tmp_path):
    test = tmp_path / "test_mine.py"
    test.write_text(f"import segsum\ndef test():\n    segsum.check({str(faulty)!r}, **{QUICK})\n")
    done = subprocess.run([sys.executable, "-m", "pytest", test], capture_output=True, text=True)
    assert done.returncode == 1
    assert "was never written" in done.stdout and "rerun: " in done.stdout
    assert "test_mine.py:3: CheckFailed" in done.stdout


@pytest.mark.parametrize(
    ("plugin", "options", "words"),
    [
        ("absent.py", {}, "absent.py: No such file"),
        ("serial", {"filtre": "x"}, "unknown option '--filtre'"),
        ("serial", {"filter": "no such case"}, "nothing ran"),
        ("openmp", {"impl_option": {"tier": "sse"}}, "unknown tier 'sse'"),
        ("", {}, "names no plugin"),
    ],
)
def test_a_check_that_cannot_be_made_is_no_pass(plugin, options, words):
    with pytest.raises(segsum.Error, match=words):
        segsum.check(plugin, **options)
