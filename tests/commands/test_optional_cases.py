"""Which cases of halves, other reductions and bags a plugin gets, going by what it claims."""

import json
import re
import subprocess

import pytest

RAGGED, UNSORTED, FIVE_KERNELS, BAG = 1, 8, 31, 32
FLOAT32, FOUR_DTYPES, FLOAT16, BFLOAT16 = 4, 15, 16, 32
SUM, MEAN, MAX = 1, 2, 4
FINITE, ZERO = 2, 4
VALIDATES, NO_NAN, NARROW = 2, 64, 128


def claim(kernels, dtypes, reductions=0, empties=0, flags=VALIDATES):
    return f"{kernels} {dtypes} {reductions} {empties} {flags}"


PLAIN_SUMS = claim(FIVE_KERNELS, FOUR_DTYPES)


@pytest.fixture
def claiming(plugin, monkeypatch):
    """The options that name serial under those claims."""

    def options(*claims):
        monkeypatch.setenv("CLAIMS", " ".join(claims))
        return "--impl", plugin("claimer")

    return options


def outcomes(rows):
    return {(row["case"], row["dtype"]): row["status"] for row in rows if row["impl"] != "core"}


def test_what_is_not_claimed_gets_one_line_and_no_results(segsum, claiming, tmp_path):
    chosen = ["--filter", "^(ragged-three-rows|ragged-max-three|bag-sum-three)", "--strict"]
    printed = segsum("check", *claiming(PLAIN_SUMS), *chosen, "--json", "out.json").stdout
    assert re.search(r"claimer +4 passed .*\n +10 left out: optional .*\n\n", printed)
    assert len(json.loads((tmp_path / "out.json").read_text())["results"]) == 4
    only_those = segsum("check", *claiming(PLAIN_SUMS), "--filter", "^bag-max-three", status=2)
    assert "it claims none of those selected" in only_those.stderr


def test_strict_counts_a_skip_once_a_claim_names_what_is_optional_in_it(check, claiming):
    chosen = ["--strict", "--filter", "^(ragged|sorted)-(max|min)-three"]
    impl = claiming(PLAIN_SUMS, claim(RAGGED, FLOAT32, MAX))
    assert outcomes(check(*impl, *chosen, "--dtype=float32", "--dtype=float16", status=1)) == {
        ("ragged-max-three-segments", "float32"): "pass",
        ("sorted-max-three-segments", "float32"): "fail",
    }


def test_strict_does_not_count_a_plain_sum_under_a_newer_operator(check, claiming):
    impl = claiming(claim(RAGGED, FLOAT32))
    rows = check(*impl, "--strict", "--filter", "^(ragged|sorted)-sum-int32-(splits|ids)$")
    assert sorted(outcomes(rows).values()) == ["pass", "skip", "skip"]


def test_strict_counts_every_skip_of_a_users_own_case(check, claiming, source):
    chosen = ["--cases", source / "conformance/cases", "--filter", "^ragged-max-three", "--strict"]
    assert set(outcomes(check(*claiming(PLAIN_SUMS), *chosen, status=1)).values()) == {"fail"}


def test_one_convention_is_enough_and_serves_the_cases_that_name_none(check, claiming):
    impl = claiming(claim(RAGGED, FLOAT32, MAX, FINITE | ZERO))
    chosen = ["--filter", "^ragged-max-(empty-is|no-rows)", "--dtype", "float32", "--strict"]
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
