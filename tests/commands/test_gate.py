"""Times come from a made-up clock, so every verdict here is certain."""

import json
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

pytestmark = pytest.mark.usefixtures("made_up_clock")
TWO = "ragged/giant|dense/tall-axis1"


@pytest.fixture
def gate(segsum, plugin, tmp_path):
    """Gates a plugin against `steady`. Gives the result file, or else the error."""

    def run(candidate, *arguments, status, slower=0, size=4321, chosen=TWO, **env):
        env |= {
            "SEGSUM_SLOWED_PLUGIN": str(plugin("moody")),
            "SEGSUM_SLOWED_PERCENT": str(slower),
            "SEGSUM_SLOWED_KERNEL": "ragged",
        }
        done = segsum(
            *["gate", "--baseline", plugin("steady"), "--candidate", plugin(candidate)],
            *["--filter", chosen, "--sizes", size, "--no-sweeps"],
            *["--json", "gate.json", "--junit", "gate.xml", *arguments],
            status=status,
            env=env,
        )
        if status == 2:
            assert (tmp_path / "gate.json").exists() == ("--budget is too short" in done.stderr)
            return done.stderr
        return json.loads((tmp_path / "gate.json").read_text()) | {
            "printed": done.stdout,
            "told": done.stderr,
        }

    return run


def verdicts(result):
    return {row["case"]: row["verdict"] for row in result["results"]}


def test_one_slow_workload_is_a_regression(gate, tmp_path):
    result = gate("slowed", status=1, slower=15)
    assert result["verdict"] == "regression"
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "regression"}
    for row, ratio in zip(result["results"], (1, 1.15), strict=True):
        assert [row["low"], row["ratio"], row["high"]] == pytest.approx([ratio] * 3)
        assert row["pairs"] == 16
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite[@name='gate']")
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == [
        "ragged/giant [float32, 4321]"
    ]


def test_a_slowdown_within_the_margin_passes(gate):
    assert gate("slowed", "--margin", 20, status=0, slower=15)["verdict"] == "pass"


@pytest.mark.parametrize(("policy", "status"), [([], 3), (["pass"], 0), (["fail"], 1)])
def test_noise_is_inconclusive_after_every_stage(gate, policy, status):
    options = [f"--inconclusive={word}" for word in policy]
    result = gate("moody", *options, status=status, MOOD="restless")
    assert result["verdict"] == "inconclusive"
    for row in result["results"]:
        assert [row["low"], row["high"], row["pairs"]] == pytest.approx([0.8, 1.3, 512])


@pytest.mark.parametrize(
    "mood",
    ["declines", "crashes", "wrong", "slightly-wrong", "idles-when-timed", "replays"]
    + ["wrong-after-ten", "wrong-for-a-while", "returns-early"],
)
def test_a_workload_that_the_candidate_fails_is_an_error(gate, mood):
    result = gate("moody", status=1, MOOD=mood)
    assert result["verdict"] == "error"
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "error"}
    assert [result["results"][1][key] for key in ("ratio", "low", "high")] == [None] * 3


def test_a_workload_that_the_baseline_fails_is_skipped(gate):
    result = gate("moody", status=0, STEADY_MOOD="wrong")
    assert verdicts(result) == {"dense/tall-axis1": "pass"}
    assert "the baseline failed" in result["skipped"][0]["message"]


@pytest.mark.parametrize("mood", ["crashes", "wrong", "slightly-wrong"])
def test_the_candidate_must_be_right_where_the_baseline_is_skipped(gate, mood):
    result = gate("moody", status=1, MOOD=mood, STEADY_MOOD="declines")
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "error"}


def test_a_workload_that_both_decline_is_skipped_if_another_tries_that_claim(gate):
    moods = {"MOOD": "declines", "STEADY_MOOD": "declines"}
    result = gate("moody", status=0, size="4321,5000", **moods)
    assert [(row["case"], row["size"]) for row in result["skipped"]] == [("ragged/giant", 4321)]
    result = gate("moody", status=1, **moods)
    assert verdicts(result) == {"dense/tall-axis1": "pass", "claims/ragged": "error"}
    assert "ran none of its workloads" in result["results"][1]["message"]


def test_too_much_work_to_simulate_is_a_regression_if_it_is_new(gate):
    moods = {"MOOD": "modelled too-much-work", "STEADY_MOOD": "modelled"}
    result = gate("moody", status=1, **moods)
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "regression"}
    assert "too much work to simulate" in result["results"][1]["message"]
    gate("moody", status=0, size="4321,5000", **moods | {"STEADY_MOOD": moods["MOOD"]})


def test_a_glaring_slowdown_ends_the_gate_before_the_check(gate, segsum, tmp_path):
    result = gate("moody", status=1, MOOD_SLOWED="ragged*", MOOD_SLOWED_BY="700")
    [row] = result["results"]
    assert (row["case"], row["verdict"], row["pairs"]) == ("ragged/giant", "regression", 1)
    assert row["ratio"] == pytest.approx(700) and "700.000" in result["printed"]
    assert "the gate stopped there" in result["warnings"][0]
    assert len(ElementTree.parse(tmp_path / "gate.xml").findall(".//testcase")) == 1
    assert "regression" in segsum("report", "gate.json").stdout


def test_a_glaring_slowdown_that_the_first_look_misses_takes_one_pair_too(gate):
    slowed = {"MOOD_SLOWED": "ragged sum float64*", "MOOD_SLOWED_BY": "700"}
    result = gate("moody", status=1, MOOD="more-dtypes", STEADY_MOOD="more-dtypes", **slowed)
    assert [(row["dtype"], row["pairs"]) for row in result["results"]] == [("float64", 1)]


def test_a_regression_is_told_at_once_and_soon_ends_the_gate(gate):
    moods = {"MOOD": "restless", "MOOD_SLOWED": "ragged*", "MOOD_SLOWED_BY": "1.5"}
    result = gate("moody", status=1, **moods)
    assert verdicts(result) == {"ragged/giant": "regression"}
    assert result["told"].startswith("ragged/giant float32 4321: regression: 1.")
    assert "left 1 workloads undecided; --keep-going" in result["warnings"][0]
    result = gate("moody", "--keep-going", status=1, **moods)
    assert [row["pairs"] for row in result["results"]] == [512, 16]


def test_an_accepted_slowdown_is_not_glaring(gate, policy):
    accepted = policy("p.json", accepted=[{"case": ".", "ratio": 700, "reason": "meant"}])
    gate("moody", "--policy", accepted, status=0, MOOD_PACE="700")


def test_a_candidate_that_is_slow_in_some_processes_is_a_regression(gate, segsum):
    result = gate("moody", status=1, MOOD="uneven")
    for row in result["results"]:
        assert (row["verdict"], row["ratio"]) == ("regression", pytest.approx(1))
        assert row["slow_pairs"] == pytest.approx(0.3 * row["pairs"], abs=3)
    assert "far slower in" in result["printed"]
    assert "slow in" in segsum("report", "gate.json").stdout


def test_claims_that_shrink_fail_and_claims_that_both_lack_do_not(gate, segsum, plugin):
    assert set(verdicts(gate("narrow", status=1)).values()) == {"error"}
    sides = ["--baseline", plugin("narrow"), "--candidate", plugin("narrow")]
    done = segsum("gate", *sides, "--filter", "giant", "--sizes", "1K", "--no-sweeps", status=2)
    assert "nothing was compared" in done.stderr


def test_the_candidate_must_conform(gate):
    assert verdicts(gate("skips-empty-rows", status=1)) == {"conformance": "error"}


def test_modelled_times_need_one_pair(gate):
    result = gate("slowed", status=1, slower=6, MOOD="modelled", STEADY_MOOD="modelled")
    assert [(row["clock"], row["pairs"]) for row in result["results"]] == [("modelled", 1)] * 2
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "regression"}


@pytest.mark.parametrize(
    ("moods", "cause"),
    [
        ({"MOOD": "modelled"}, "cannot be compared with a measured"),
        ({"MOOD": "remodelled", "STEADY_MOOD": "modelled"}, "two models"),
        ({"MOOD": "clockless"}, "no clock"),
        ({"MOOD": "unavailable"}, "unavailable"),
        ({"STEADY_MOOD": "crashes-on-open"}, "baseline does not open"),
    ],
)
def test_what_cannot_be_compared_is_refused(gate, moods, cause):
    assert cause in gate("moody", status=2, **moods)


def test_a_budget_too_short_to_fail_in_is_refused_and_its_ratios_are_kept(gate, segsum, tmp_path):
    refusal = gate("moody", "--budget=1e-6", "--inconclusive=pass", status=2, MOOD_PACE="1.5")
    assert "--budget is too short" in refusal
    result = json.loads((tmp_path / "gate.json").read_text())
    assert result["verdict"] == "inconclusive"
    assert [row["ratio"] for row in result["results"]] == [pytest.approx(1.5), None]
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite[@name='gate']")
    assert len(suite.findall("testcase[failure]")) == 2
    assert "inconclusive" in segsum("report", "gate.json").stdout


def test_a_slow_start_does_not_eat_the_budget(gate):
    assert gate("moody", "--budget=4", status=0, MOOD="slow-to-start")["verdict"] == "pass"


def test_time_spent_suspended_does_not_eat_the_budget(gate):
    assert gate("moody", "--budget=4", status=0, MOOD="suspends")["verdict"] == "pass"


@pytest.mark.parametrize("size", [64, 4321])
def test_rare_stalls_are_a_regression(gate, size):
    """At the larger size an ordinary pair ends before the first stall."""
    result = gate("moody", status=1, size=size, MOOD="stalls")
    for row in result["results"]:
        assert (row["verdict"], row["stalls"]) == ("regression", True)
        assert row["total_ratio"] == pytest.approx(2, rel=0.2)
    assert "some calls stall" in result["printed"]


def test_a_long_round_takes_every_pair_and_finds_stalls(gate):
    many = {"chosen": "^(ragged|dense)/", "size": "256,4321"}
    rows = gate("moody", status=0, **many)["results"]
    assert {row["pairs"] for row in rows} == {16}
    rows = gate("moody", status=1, MOOD="stalls", **many)["results"]
    assert {row["verdict"] for row in rows} == {"regression"}


def test_stalls_that_both_sides_have_pass(gate):
    gate("moody", status=0, MOOD="stalls", STEADY_MOOD="stalls")


@pytest.mark.parametrize("factor", ["0.5", "0.003", "1000"])
@pytest.mark.parametrize(("side", "variable"), [("candidate", "MOOD"), ("baseline", "STEADY_MOOD")])
def test_a_wrong_timer_is_an_error(gate, side, variable, factor):
    for row in gate("moody", status=1, **{f"{variable}_TIMER": factor})["results"]:
        assert row["verdict"] == "error"
        assert row["message"].startswith(f"the {side} failed: its timer gave")


def test_an_improvement_is_shown_as_one(gate, segsum):
    result = gate("moody", status=0, MOOD_PACE="0.5")
    assert [row["improved"] for row in result["results"]] == [True, True]
    assert "pass, faster" in result["printed"]
    assert "2 faster" in segsum("report", "gate.json").stdout
    assert "improved" not in gate("moody", status=0, MOOD_PACE="0.99")["results"][0]


def test_a_candidate_that_is_too_fast_to_believe_gets_a_warning(gate, segsum):
    result = gate("moody", status=0, MOOD="on-a-device probed", MOOD_PACE="0.4")
    assert all(row["warning"].startswith("above the limit") for row in result["results"])
    assert "above the limit" in result["printed"]
    assert "above the limit" in segsum("report", "gate.json").stdout
    result = gate("moody", status=0, MOOD="on-a-device probed", MOOD_PACE="0.45")
    assert "above the limit" not in result["printed"]


def by_dtype(result):
    return {(row["case"], row["dtype"]): row["verdict"] for row in result["results"]}


def test_other_dtypes_are_timed_too(gate):
    moods = {"STEADY_MOOD": "more-dtypes", "MOOD": "more-dtypes slow-but-in-float32"}
    assert by_dtype(gate("moody", status=1, **moods)) == {
        (case, dtype): "pass" if dtype == "float32" else "regression"
        for case in ("dense/tall-axis1", "ragged/giant")
        for dtype in ("float32", "float64", "int32")
    }
    gate("moody", "--dtype=float32", status=0, **moods)


@pytest.mark.parametrize(
    ("lost", "dtypes", "words"),
    [
        ("more-dtypes", ["int32", "float64"], "no longer claims the ragged kernel in int32"),
        ("deterministic", ["float32"], "no longer promises to be deterministic"),
        ("invariant", ["float32"], "no longer promises to be batch-invariant"),
    ],
)
def test_a_lost_claim_is_an_error_that_a_policy_can_excuse(gate, tmp_path, lost, dtypes, words):
    moods = {"STEADY_MOOD": lost}
    result = gate("moody", status=1, **moods)
    assert [key for key, found in by_dtype(result).items() if found == "error"] == [
        (f"claims/{kernel}", dtype) for kernel in ("ragged", "axis") for dtype in dtypes
    ]
    assert words in result["results"][0]["message"]
    known = [{"case": "^claims/", "reason": "on purpose"}]
    (tmp_path / "policy.json").write_text(json.dumps({"format": 1, "known_failures": known}))
    gate("moody", "--policy=policy.json", status=0, **moods)


@pytest.mark.parametrize(
    ("before", "now", "words"),
    [
        ("max", "", "no longer claims max for the ragged kernel in float32"),
        ("max empty-zero", "max", 'no longer claims a max with the "zero" convention'),
        ("max", "max needs-no-nan", "now needs values without NaN"),
        ("", "aligned", "now needs more alignment"),
        ("either-indices", "", "no longer takes int32 and int64 indices as they come"),
    ],
)
def test_any_narrower_claim_is_an_error(gate, before, now, words):
    result = gate("moody", status=1, chosen="giant", STEADY_MOOD=before, MOOD=now)
    assert words in result["results"][0]["message"]


@pytest.mark.parametrize(
    ("before", "now", "lost_width"),
    [(0, 4, 1), (4, 8, 4), (4, 2, None), (2, 0, None), (32, 64, 32)],
)
def test_a_width_multiple_may_only_fall_to_a_divisor(gate, before, now, lost_width):
    moods = {"STEADY_MOOD_MULTIPLE": str(before), "MOOD_MULTIPLE": str(now)}
    result = gate("moody", status=1 if lost_width else 0, chosen="^ragged/w64$", **moods)
    if lost_width:
        assert result["results"][0]["message"].endswith(f"rows of width {lost_width}")


def test_only_the_claims_that_are_selected_can_be_lost(gate):
    moods = {"STEADY_MOOD": "max halves", "MOOD_MAX_WIDTH": "1"}
    gate("moody", "--dtype=float32", status=0, chosen="^ragged/giant", **moods)
    gate("moody", "--dtype=float32", status=1, chosen="^ragged/(giant|w64)", **moods)
    gate("moody", "--dtype=float32", status=1, chosen="^ragged/(max-)?giant", **moods)
    gate("moody", status=1, chosen="^ragged/giant", **moods)


def test_a_new_claim_is_run_once_and_listed_as_skipped(gate):
    result = gate("moody", status=0, chosen="ragged/(max-)?giant", MOOD="max")
    assert [row["case"] for row in result["skipped"]] == ["ragged/max-giant"]
    assert result["printed"].split("\n\n")[-1].startswith("1 of 2 workloads were skipped")


def test_skips_are_folded(gate):
    result = gate("moody", status=0, chosen="^ragged/(giant|max-)", size=1024, MOOD="max")
    count = len(result["skipped"])
    assert count > 2 and result["printed"].count("ragged/max-") == 1
    assert f" and {count - 1} more: only the candidate claims it\n" in result["printed"]


def test_the_tag_optional_means_nothing(gate, case_file):
    values = {"shape": [10, 2], "fill": 1}
    case = {"name": "mine", "op": "reduce_sum", "dtype": "float32", "inputs": {"values": values}}
    cases = case_file(case | {"tags": ["optional"]})
    result = gate("moody", "--cases", cases, status=1, chosen="mine", MOOD_MAX_WIDTH="1")
    assert verdicts(result) == {"claims/axis": "error", "mine": "error"}


def test_a_baseline_that_is_killed_once_is_tried_again(gate):
    result = gate("moody", status=1, MOOD_PACE="3", STEADY_MOOD="killed-once")
    assert set(verdicts(result).values()) == {"regression"}
    assert result["skipped"] == []


@pytest.mark.parametrize("mood", ["dies-later", "crashes-when-timed", "faults-when-timed"])
def test_a_baseline_that_ran_and_then_died_is_no_pass(gate, mood):
    result = gate("moody", "--inconclusive=pass", status=3, STEADY_MOOD=mood)
    assert verdicts(result) == {"dense/tall-axis1": "pass", "ragged/giant": "inconclusive"}
    assert "the baseline failed: " in result["results"][1]["message"]


def test_a_baseline_that_never_ran_is_skipped(gate):
    assert verdicts(gate("moody", status=0, STEADY_MOOD="crashes")) == {"dense/tall-axis1": "pass"}


def test_a_fix_for_hangs_is_held_to_the_other_workloads(segsum, plugin, tmp_path):
    sides = ["--baseline", plugin("steady"), "--candidate", plugin("moody"), "--no-sweeps"]
    chosen = ["--filter=fixed4|uniform8|giant", "--sizes=4321,5000", "--timeout=2", "--json=g.json"]
    segsum("gate", *sides, *chosen, env={"STEADY_MOOD": "hangs"})
    result = json.loads((tmp_path / "g.json").read_text())
    assert [row["size"] for row in result["results"] + result["skipped"]] == [5000] * 3 + [4321] * 3


@pytest.mark.parametrize("side", ["baseline", "candidate"])
def test_code_that_is_replaced_during_the_gate_is_an_error(segsum, plugin, tmp_path, side):
    (tmp_path / "current.so").write_bytes(plugin("moody").read_bytes())
    (tmp_path / "next.so").write_bytes(plugin("steady").read_bytes())
    sides = {"baseline": plugin("steady"), "candidate": plugin("steady"), side: "./current.so"}
    options = [f"--{name}={path}" for name, path in sides.items()]
    done = segsum(
        "gate",
        *options,
        "--filter=giant",
        "--sizes=1K",
        "--no-sweeps",
        status=1,
        env={"MOOD": "replaced"},
    )
    assert f"current.so, which the {side} loads, was replaced on disk" in done.stdout


def test_the_same_code_passes_with_a_note(gate, segsum):
    result = gate("steady", "--baseline-revision=old", "--candidate-revision=new", status=0)
    baseline, candidate = result["implementations"]
    assert (baseline["revision"], candidate["revision"]) == ("old", "new")
    assert baseline["code_hash"] == candidate["code_hash"]
    assert "both sides loaded the same code" in result["printed"]
    assert "Both sides loaded the same code" in segsum("report", "gate.json").stdout
    assert "same code" not in gate("moody", status=0)["printed"]


def test_each_side_has_its_own_environment(gate):
    [row, _] = gate(
        "steady",
        "--candidate-env=STEADY_MOOD_PACE=3",
        "--baseline-env=STEADY_MOOD_PACE=2",
        status=1,
    )["results"]
    assert row["ratio"] == pytest.approx(1.5)


def test_each_side_runs_in_its_own_folder(gate, tmp_path):
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
    folders = ["--baseline-folder=old", "--candidate-folder=new"]
    gate("moody", *folders, status=0, MOOD="", STEADY_MOOD="")
    tickets = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*-tickets")}
    assert tickets == {"old/steady-tickets", "new/moody-tickets"}


def test_a_device_for_one_process_cannot_be_gated(gate):
    moods = dict.fromkeys(["MOOD", "STEADY_MOOD"], "on-a-device exclusive")
    assert "exclusive mode" in gate("moody", status=2, **moods)


def test_a_shard_with_nothing_to_time_passes_if_another_has_some(gate, segsum, plugin):
    assert gate("moody", "--shard=3/3", status=0)["results"] == []
    assert "incomplete" in segsum("report", "gate.json").stdout
    sides = ["gate", "--baseline", plugin("steady"), "--candidate", plugin("moody"), "--no-sweeps"]
    segsum(*sides, "--sizes=1K", "--filter=giant|sorted/w3", "--shard=2/2")
    segsum(*sides, "--sizes=1K", "--filter=sorted/w", "--shard=2/2", status=2)
    segsum(*sides, "--sizes=32K,64K", "--filter=sorted/w", "--shard=2/2", status=2)


@pytest.fixture
def policy(tmp_path):
    def write(name, **lists):
        (tmp_path / name).write_text(json.dumps({"format": 1, **lists}))
        return name

    return write


def test_a_policy_can_widen_a_margin(gate, segsum, policy, tmp_path):
    margins = [{"case": "^ragged/", "percent": 20, "reason": "noisy <atomics>"}]
    result = gate("moody", "--policy", policy("p.json", margins=margins), status=1, MOOD_PACE="1.1")
    assert verdicts(result) == {"dense/tall-axis1": "regression", "ragged/giant": "pass"}
    assert result["results"][1]["margin"] == 20
    [use] = result["policy"]["margins"][0]["uses"]
    assert (use["case"], use["size"]) == ("ragged/giant", 4321)
    junit = ElementTree.parse(tmp_path / "gate.xml").findtext(".//system-out")
    assert "noisy <atomics>" in junit and "noisy <atomics>" in result["printed"]
    assert "a margin of 20%" in segsum("report", "gate.json").stdout


ACCEPTED = {"case": ".", "ratio": 1.3, "reason": "now validates"}


@pytest.mark.parametrize(
    ("own", "baselines", "pace", "status"),
    [
        ([ACCEPTED], [], 1.36, 0),
        ([ACCEPTED], [], 1.37, 1),
        ([ACCEPTED], [ACCEPTED], 1.3, 1),
        ([ACCEPTED | {"reason": "reworded"}], [ACCEPTED], 1.3, 1),
        ([ACCEPTED] * 2, [ACCEPTED], 1.3, 0),
        ([ACCEPTED] * 2, [], 1.69, 0),
    ],
)
def test_an_accepted_slowdown_holds_until_the_baseline_has_it(
    gate, policy, own, baselines, pace, status
):
    files = ["--policy", policy("new.json", accepted=own)]
    files += ["--baseline-policy", policy("old.json", accepted=baselines)]
    result = gate("moody", *files, status=status, MOOD_PACE=str(pace))
    assert sum(entry["stale"] for entry in result["policy"]["accepted"]) == len(baselines)
    assert ("the baseline has it too" in result["printed"]) == bool(baselines)


def test_calibration_slows_only_what_the_gate_times(source, build, plugin, tmp_path):
    (tmp_path / "scripts").mkdir()
    shutil.copy(source / "scripts/calibration.py", tmp_path / "scripts")
    script = shutil.copy(source / "scripts/calibrate-gate", tmp_path / "scripts")
    (tmp_path / "build").symlink_to(build)
    counts = ["--idle=0", "--busy=0", "--slowed=2", "--percents=15"]
    table = subprocess.check_output(
        [script, "--impl", plugin("steady"), *counts, "--filter=dense/all", "--sizes=1K"], text=True
    )
    assert "| one kernel 15% slower | 2 | 0 | 0 | 2 | 0 |" in table
