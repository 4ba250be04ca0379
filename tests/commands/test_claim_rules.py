"""The rules for claims: which cases a plugin gets, and what a pass and --strict then mean."""

import json
import os
import re
import subprocess

import pytest

RAGGED, UNSORTED, FIVE_KERNELS, BAG, SIX_KERNELS = 1, 8, 31, 32, 63
INT32, FLOAT32, FLOAT64, FOUR_DTYPES, FLOAT16, BFLOAT16, SIX_DTYPES = 1, 4, 8, 15, 16, 32, 63
SUM, MEAN, MAX, MIN, FOUR_REDUCTIONS = 1, 2, 4, 8, 15
FINITE, ZERO = 2, 4
VALIDATES, NON_NEGATIVE, NO_NAN, NARROW = 2, 32, 64, 128
# 22 flavours of four kernels, 6 sums without gaps, and a bag's sum, mean and max in 4 floats.
EVERY_CALL = 4 * 22 + 6 + 3 * 4


def claim(kernels, dtypes, reductions=0, empties=0, flags=VALIDATES):
    return f"{kernels} {dtypes} {reductions} {empties} {flags}"


PLAIN_SUMS = claim(FIVE_KERNELS, FOUR_DTYPES)
TWO_FLOATS = claim(RAGGED, FLOAT32), claim(RAGGED, FLOAT64)


@pytest.fixture
def claiming(plugin, monkeypatch):
    """The options that name serial under those claims. `limits` has a width and a size for each."""

    def options(*claims, limits=""):
        monkeypatch.setenv("CLAIMS", " ".join(claims))
        monkeypatch.setenv("CLAIM_LIMITS", limits)
        return "--impl", plugin("claimer")

    return options


@pytest.fixture
def knowing(tmp_path):
    def options(pattern):
        known = [{"case": pattern, "reason": "it is narrow"}]
        (tmp_path / "policy.json").write_text(json.dumps({"format": 1, "known_failures": known}))
        return "--policy", "policy.json"

    return options


def outcomes(rows):
    return {(row["case"], row["dtype"]): row["status"] for row in rows if row["impl"] != "core"}


def failures(rows):
    return [(row["case"], row["dtype"]) for row in rows if row["status"] == "fail"]


def test_what_is_not_claimed_has_no_result_even_under_strict(segsum, claiming, tmp_path):
    chosen = ["--filter", "^(ragged-three-rows|ragged-max-three|bag-sum-three)", "--strict"]
    printed = segsum("check", *claiming(*TWO_FLOATS), *chosen, "--json", "out.json").stdout
    assert re.search(
        r"claimer +2 passed .*\n +12 left out: kernels, reductions and .*\n +claimed: .*\n$",
        printed,
    )
    assert len(json.loads((tmp_path / "out.json").read_text())["results"]) == 2
    only_those = segsum("check", *claiming(PLAIN_SUMS), "--filter", "^bag-max-three", status=2)
    assert "it claims none of those selected" in only_those.stderr


@pytest.mark.parametrize(
    ("narrow", "limits", "cases", "reason"),
    [
        (claim(RAGGED, FLOAT32), "1", "^large-ragged-wide$", "claims widths up to 1 only"),
        (claim(RAGGED, FLOAT32), "1", "^sweep/width/ragged/2$", "claims widths up to 1 only"),
        (claim(RAGGED, FLOAT32), "0 99", "^large-ragged-wide$", "claims up to 99 elements only"),
        (
            claim(RAGGED, FLOAT32, flags=0),
            "",
            "^sweep/invalid/ragged/range",
            "it does not claim to",
        ),
        (claim(RAGGED, FLOAT32, flags=0), "", "^splits-", "it does not claim to validate"),
        (
            claim(RAGGED, FLOAT32, MAX),
            "",
            "^ragged-max-empty-is-zero$",
            'does not claim the "zero"',
        ),
        (
            claim(RAGGED, FLOAT32, MAX, flags=NO_NAN),
            "",
            "/non-finite-3x1$",
            "claims values without",
        ),
        (
            claim(UNSORTED, FLOAT32, flags=NON_NEGATIVE),
            "",
            "-drops-negative",
            "claims non-negative",
        ),
    ],
)
def test_what_is_named_but_not_covered_is_left_out_and_fails_strict(
    segsum, check, claiming, knowing, narrow, limits, cases, reason
):
    chosen = [*claiming(narrow, limits=limits), "--filter", f"^small/|{cases}"]
    assert set(outcomes(check(*chosen)).values()) == {"pass"}
    assert f" left out: {reason}" in segsum("check", *chosen).stdout
    refused = [row for row in check(*chosen, "--strict", status=1) if row["status"] != "pass"]
    assert {row["status"] for row in refused} == {"fail"}
    assert refused[0]["message"].startswith(f"left out under --strict: {reason}")

    known = [row for row in check(*chosen, "--strict", *knowing(cases)) if "known_failure" in row]
    assert len(known) == len(refused)
    assert "stale" not in segsum("check", *chosen, *knowing(f"^small/|{cases}")).stdout


def test_a_users_own_case_is_never_left_out(check, claiming, source):
    chosen = [
        "--cases",
        source / "conformance/cases/basics.json",
        "--filter",
        "^ragged-three-rows$",
    ]
    rows = check(*claiming(*TWO_FLOATS), *chosen)
    assert [row["status"] for row in rows] == ["skip", "skip", "pass", "pass"]
    assert len(failures(check(*claiming(*TWO_FLOATS), *chosen, "--strict", status=1))) == 2


def test_the_summary_leads_with_skips_and_strict_fails_them(segsum, claiming, knowing):
    chosen = [*claiming(*TWO_FLOATS), "--filter", "^small/|^sweep/width/ragged/2$"]
    env = {"TOO_MUCH_WORK": "100"}
    assert re.match(
        r"ok +claimer +1 skipped, 3 passed .*\n +1 skipped: too much work.*\n +\d+ left",
        segsum("check", *chosen, env=env).stdout,
    )
    assert (
        "skipped under --strict" in segsum("check", *chosen, "--strict", env=env, status=1).stdout
    )
    segsum("check", *chosen, "--strict", *knowing("^sweep/"), env=env)


@pytest.mark.parametrize(("limits", "env"), [("0 0 0 1", {}), ("", {"TOO_MUCH_WORK": "0"})])
def test_a_claim_that_is_never_tried_fails(check, claiming, knowing, not_large, limits, env):
    chosen = [*claiming(*TWO_FLOATS, limits=limits), *not_large]
    rows = check(*chosen, env=env, status=1)
    assert failures(rows) == [("untried/ragged", "float64")]
    assert rows[-1]["message"].startswith("claimed, but none of its selected cases ran. First, ")
    check(*chosen, "--dtype", "float32", env=env)
    assert "known_failure" in check(*chosen, *knowing("^untried/"), env=env)[-1]


def test_so_does_one_that_a_filter_or_a_file_selects_in_vain(check, claiming, source):
    impl = claiming(claim(RAGGED, FLOAT32), claim(RAGGED, FLOAT64), limits="0 0 0 2")
    for cases in [], ["--cases", source / "conformance/cases/basics.json"]:
        rows = check(*impl, *cases, "--filter", "^ragged-three-rows$", status=1)
        assert failures(rows) == [("untried/ragged", "float64")]


def test_a_gate_does_not_time_a_candidate_with_an_untried_claim(segsum, claiming):
    _, impl = claiming(*TWO_FLOATS, limits="0 1000 0 1")
    done = segsum("gate", "--baseline", impl, "--candidate", impl, "--no-sweeps", status=1)
    assert "First, untried/ragged: claimed, but none" in " ".join(done.stdout.split())


def test_one_shard_answers_for_each_claim(build, claiming, tmp_path):
    def untried_by_shard(least_rows, pattern):
        found = []
        for part in 1, 2, 3:
            command = [build / "bin/segsum", "check", *claiming(*TWO_FLOATS), "--json=o"]
            command += [f"--shard={part}/3", "--dtype=float64", "--filter", pattern]
            env = {**os.environ, "TOO_MUCH_WORK": str(least_rows)}
            subprocess.run(command, cwd=tmp_path, env=env, check=False)
            found += failures(json.loads((tmp_path / "o").read_text())["results"])
        return len(found)

    widths = "^sweep/width/ragged/[2-7]$"
    assert untried_by_shard(100, f"^small/ragged$|{widths}") == 0
    assert untried_by_shard(0, f"^small/ragged$|{widths}") == 1
    assert untried_by_shard(100, widths) == 3


@pytest.mark.parametrize("limits", ["0 0", "1 0", "0 2", "2 3", "0 7"])
def test_every_call_that_exists_is_tried_within_any_limits(check, claiming, limits):
    wary = claim(SIX_KERNELS, SIX_DTYPES, FOUR_REDUCTIONS, ZERO, NON_NEGATIVE | NO_NAN)
    rows = check(*claiming(wary, limits=limits), "--filter", "^small/", "--strict")
    assert [row["status"] for row in rows] == ["pass"] * EVERY_CALL
    assert all(row["size"] > 0 for row in rows)


def test_a_call_that_does_not_exist_is_not_owed(segsum, check, claiming):
    impossible = claim(RAGGED, INT32, MEAN), claim(BAG, FLOAT32, MIN), claim(BAG, INT32)
    check(*claiming(*impossible, claim(RAGGED, BFLOAT16, MIN)), "--no-sweeps", "--random", 5)
    done = segsum("check", *claiming(*impossible), "--no-sweeps", status=2)
    assert "ran no case" in done.stderr


def test_a_mask_with_an_undefined_bit_is_refused(segsum, claiming):
    done = segsum("check", *claiming(PLAIN_SUMS, claim(RAGGED, 2**32 - 1)), status=2)
    assert "claim 1 has the undefined bits 0xffffffc0 in `dtypes`" in done.stderr


@pytest.mark.parametrize(("limits", "member"), [("-1 0", "max_width"), ("0 -1", "max_elements")])
def test_a_negative_limit_is_refused(segsum, claiming, limits, member):
    done = segsum("check", *claiming(PLAIN_SUMS, limits=limits), status=2)
    assert f"claim 0 has a negative `{member}`" in done.stderr


def test_one_convention_is_enough_and_serves_the_cases_that_name_none(check, claiming):
    impl = claiming(claim(RAGGED, FLOAT32, MAX, FINITE | ZERO))
    chosen = ["--filter", "^ragged-max-(empty-is|no-rows)", "--dtype", "float32"]
    assert [case for case, _ in outcomes(check(*impl, *chosen))] == [
        "ragged-max-empty-is-finite-float32",
        "ragged-max-empty-is-zero",
        "ragged-max-no-rows",
    ]


def test_a_sweep_runs_once_for_each_kind_of_work(check):
    rows = check("--impl", "serial", "--filter", "^sweep/width/ragged[^/]*/768$")
    kernels = [row["case"].split("/")[2] for row in rows]
    assert [row["dtype"] for row in rows[:4]] == ["int32", "int64", "float32", "float64"]
    assert kernels[:4] == ["ragged"] * 4
    assert kernels[4] == "ragged-mean" or rows[4]["dtype"] in ("float16", "bfloat16")
    assert kernels[5:] in (["ragged-max"], ["ragged-min"])


def test_the_largest_sweeps_run_under_one_reduction_which_is_claimed(check, claiming):
    chosen = ["--filter", "^sweep/(extent|invalid)/ragged[^/]*/(length-2098187x|range-at)"]
    assert {(r["case"].split("/")[2], r["dtype"]) for r in check("--impl", "serial", *chosen)} == {
        ("ragged", "float32")
    }
    rows = check(*claiming(claim(RAGGED, BFLOAT16, MAX, ZERO, VALIDATES | NO_NAN)), *chosen)
    assert [(r["case"].split("/")[2], r["status"]) for r in rows] == [("ragged-max", "pass")] * 2


def test_a_filter_and_a_dtype_choose_any_flavour_of_a_sweep(check):
    name = "sweep/width/unsorted-min/768"
    for dtype in "int64", "bfloat16":
        rows = check("--impl", "serial", "--filter", f"^{name}$", "--dtype", dtype)
        assert outcomes(rows) == {(name, dtype): "pass"}


def test_random_reductions_are_drawn_within_the_claims(check, claiming):
    impl = claiming(claim(UNSORTED, FLOAT16, MAX, ZERO, NO_NAN), claim(BAG, FLOAT32, MEAN, flags=0))
    rows = check(*impl, "--strict", "--filter", "^random/[a-z]", "--random", 60, "--seed", 1)
    assert len(outcomes(rows)) == 60
    assert {(row["case"].split("/")[1], row["dtype"], row["status"]) for row in rows} == {
        ("max", "float16", "pass"),
        ("mean", "float32", "pass"),
    }


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("starts-max-from-zero", ["--filter", "^random/", "--random", 12, "--seed", 1]),
        ("drops-weights-in-tail", ["--filter", "^random/", "--random", 12, "--seed", 1]),
        ("averages-means", ["--filter", "^sweep/power/.*/2-long-ends"]),
    ],
)
def test_a_failure_reruns_shrinks_and_fails_again(check, plugin, tmp_path, name, chosen):
    impl = ["--impl", plugin(name)]
    row = next(row for row in check(*impl, *chosen, status=1) if row["status"] == "fail")
    line = row["rerun"] + " --json again.json --save-failures saved"
    assert subprocess.run(line, shell=True, cwd=tmp_path, check=False).returncode == 1
    [again] = json.loads((tmp_path / "again.json").read_text())["results"]
    assert again["message"].startswith(row["message"] + "\nsaved with")
    [saved] = check(*impl, "--cases", "saved", status=1)
    assert saved["size"] < min(row["size"], 300)
    check("--impl", "serial", "--cases", "saved")


def test_claims_are_listed_recorded_and_reported(segsum, check, claiming, tmp_path):
    impl = claiming(claim(RAGGED, FLOAT16, SUM | MAX, FINITE | ZERO, NO_NAN | NARROW))
    assert (
        "ragged in float16: sum, max; empty segments as finite, zero; any order, "
        "needs no NaN in a max or min, adds halves in half precision"
    ) in " ".join(segsum("list", *impl).stdout.split())
    check(*impl, "--filter", "^ragged-max-three")
    [record] = json.loads((tmp_path / "check.json").read_text())["implementations"]
    assert (record["reductions"], record["empties"]) == (["sum", "max"], ["finite", "zero"])
    assert record["needs_no_nan"] is record["narrow_accumulator"] is True
    assert re.search(
        r"sum, max +\| finite, zero +\| no NaN in a max or min, halves added in half precision",
        segsum("report", "check.json").stdout,
    )


def test_coverage_tells_reductions_apart(segsum, claiming):
    impl = claiming(claim(RAGGED, FLOAT32, MEAN | MAX))
    printed = segsum("check", *impl, "--filter", "^ragged-max-three", "--coverage").stdout
    assert "ragged mean in float32: claimed, but never tried" in printed
    assert "ragged max in float32: 1 case" in printed
