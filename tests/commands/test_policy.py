"""--policy lets known failures through, and says so everywhere."""

import json
import xml.etree.ElementTree as ElementTree

import pytest

REASON = "tracked as <b>12</b> & soon"


def case(name, row_splits, dtype="float32"):
    inputs = {"values": [1, 2], "row_splits": row_splits}
    return {"name": name, "op": "ragged_sum", "dtype": dtype, "inputs": inputs}


@pytest.fixture
def policy(tmp_path):
    def write(*entries, **whole):
        known = [{"reason": REASON, **entry} for entry in entries]
        (tmp_path / "policy.json").write_text(
            json.dumps({"format": 1, "known_failures": known, **whole})
        )
        return "--policy", "policy.json"

    return write


@pytest.fixture
def faulty(plugin, case_file):
    """The options for a plugin that fails two cases of three."""
    cases = case_file(case("empty/a", [0, 0, 2]), case("empty/b", [0, 2, 2]), case("full", [0, 2]))
    return "--impl", plugin("skips-empty-rows"), "--cases", cases


def test_each_use_is_listed_everywhere(segsum, faulty, policy, tmp_path):
    outputs = ["--json", "out.json", "--junit", "out.xml", "--save-failures", "saved", "--strict"]
    printed = segsum("check", *faulty, *policy({"case": "^empty/"}), *outputs).stdout
    assert "1 passed, 2 known to fail" in printed
    assert f"known ^empty/: {REASON}\n      fail  skips-empty-rows  empty/a  float32\n" in printed
    assert list((tmp_path / "saved").iterdir()) == []

    written = json.loads((tmp_path / "out.json").read_text())
    assert [(row["status"], row.get("known_failure")) for row in written["results"]] == [
        *[("skip", REASON), ("skip", REASON), ("pass", None)]
    ]
    [entry] = written["policy"]["known_failures"]
    assert ([use["case"] for use in entry["uses"]], entry["stale"]) == (
        ["empty/a", "empty/b"],
        False,
    )
    skipped = ElementTree.parse(tmp_path / "out.xml").findall(".//skipped")
    assert [each.text.split(": output")[0] for each in skipped] == [f"known failure ({REASON})"] * 2

    segsum("report", "out.json", "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "2 let through" in page and "empty/b (float32)" in page and "<b>12" not in page


@pytest.mark.parametrize("entry", [{"case": "/a$"}, {"case": "^empty/", "dtype": "float64"}])
def test_any_other_failure_still_fails(segsum, faulty, policy, entry):
    assert (
        "FAIL  skips-empty-rows  empty/b"
        in segsum("check", *faulty, *policy(entry), status=1).stdout
    )


def test_an_entry_that_no_longer_applies_is_pointed_out(segsum, faulty, policy, plugin):
    entries = policy({"case": "^empty/"}, {"case": "^full$"}, {"case": "elsewhere"})
    printed = segsum("check", *faulty, *entries, "--json", "out.json").stdout
    assert "stale ^full$" in printed and "its 1 case passed" in printed
    assert "elsewhere" not in printed  # other cases than these may need it
    assert segsum("report", "out.json").stdout.count("no longer applies") == 1
    printed = segsum("check", "--impl", plugin("steady"), *policy({"case": "elsewhere"})).stdout
    assert "it names no case that ran" in printed


def test_a_report_calls_no_entry_stale_that_another_shard_has_used(segsum, faulty, policy):
    for part in 1, 2, 3:
        segsum("check", *faulty, *policy({"case": "."}), f"--shard={part}/3", f"--json={part}.out")
    assert "no longer applies" in segsum("report", "3.out").stdout
    assert "no longer applies" not in segsum("report", "1.out", "2.out", "3.out").stdout


def test_known_hangs_do_not_have_the_plugin_given_up(check, plugin, policy, case_file):
    cases = case_file(*(case(f"hang-{i}", [0, 0, 2]) for i in range(4)))
    chosen = ["--impl", plugin("hangs"), "--cases", cases, "--timeout", 1]
    rows = check(*chosen, *policy({"case": "[012]"}), status=1)
    assert [row["status"] for row in rows] == ["skip"] * 3 + ["timeout"]


def test_a_policy_cannot_pass_a_plugin_that_passes_nothing(segsum, plugin, policy):
    chosen = ["--impl", plugin("changes-floating-point-mode"), "--no-sweeps"]
    assert "passed no case" in segsum("check", *chosen, *policy({"case": "."}), status=2).stderr


def test_no_entry_excuses_a_plugin_that_crashes_as_it_opens(segsum, faulty, policy, plugin):
    chosen = ["--impl", plugin("moody"), *faulty[2:], *policy({"case": "."})]
    segsum("check", *chosen, status=1, env={"MOOD": "crashes-on-open"})


@pytest.mark.usefixtures("made_up_clock")
def test_the_gate_takes_known_failures_of_cases_and_of_workloads(segsum, plugin, policy, tmp_path):
    sides = ["gate", "--baseline", plugin("steady"), "--no-sweeps", "--json", "gate.json"]
    wrong = [*sides, "--candidate", plugin("moody"), "--filter=giant|tall-axis1", "--sizes=4321"]
    env = {"MOOD": "wrong"}
    segsum(*wrong, *policy({"case": "^dense/"}), status=1, env=env)
    segsum(*wrong, *policy({"case": "^ragged/giant$"}), env=env)
    [row] = json.loads((tmp_path / "gate.json").read_text())["skipped"]
    assert row["message"].startswith(f"known failure ({REASON}): the candidate failed")

    flushing = [*sides, "--candidate", plugin("flushes-subnormals"), "--filter=giant", "--sizes=1K"]
    segsum(*flushing, status=1)
    segsum(*flushing, *policy({"case": "subnormal"}), "--margin", 1000)
    assert "subnormals (float32)" in segsum("report", "gate.json").stdout


@pytest.mark.parametrize(
    ("entry", "whole", "words"),
    [
        ({"case": "a", "reason": " "}, {}, "known_failures[0]: reason: expected a string that is"),
        ({}, {}, 'known_failures[0]: missing key "case"'),
        ({"case": "("}, {}, 'case: "(" is no regular expression'),
        ({"case": "a", "dtype": "float"}, {}, "dtype: expected one of int32"),
        ({"case": "a", "cases": "b"}, {}, 'unknown key "cases"'),
        (
            {"case": "a"},
            {"margins": [{"case": "a", "reason": "b"}]},
            'margins[0]: missing key "percent"',
        ),
        ({"case": "a"}, {"margins": [{"case": "a", "percent": 1001, "reason": "b"}]}, "percent: "),
        ({"case": "a"}, {"accepted": [{"case": "a", "ratio": 0.3, "reason": "b"}]}, "[0]: ratio: "),
        ({"case": "a"}, {"accepted": [{"case": "a", "ratio": 1.3}]}, 'missing key "reason"'),
        ({"case": "a"}, {"format": 2}, "format: 2 needs a newer segsum"),
        ({"case": "a"}, {"known_failures": {}}, "known_failures: expected an array"),
    ],
)
def test_a_bad_policy_is_refused_by_name(segsum, faulty, policy, entry, whole, words):
    refusal = segsum("check", *faulty, *policy(entry, **whole), status=2).stderr
    assert "policy.json: " in refusal and words in refusal


def test_no_output_overwrites_the_policy(segsum, faulty, policy):
    done = segsum("check", *faulty, *policy(), "--json", "policy.json", status=2)
    assert "would overwrite an input" in done.stderr
