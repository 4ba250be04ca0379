"""Row lengths that a team has measured: drawn from by a case, or given to `segsum run`."""

import json

import numpy as np
import pytest


def workload(rule, shape):
    inputs = {"values": {"shape": shape, "fill": 1}, "row_splits": {"lengths": rule, "seed": 7}}
    return {"name": "ours", "op": "ragged_sum", "dtype": "int32", "inputs": inputs}


def expecting(case, sums):
    """The values are ones, so the sums are the lengths."""
    return {**case, "expect": {"output": sums}}


def draw(lengths, rows, seed=7):
    """As docs/reference/case-files.md says, with SplitMix64."""
    ordered, drawn, mask = sorted(lengths), [], 2**64 - 1
    while rows > 0:
        bits = seed = (seed + 0x9E3779B97F4A7C15) & mask
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & mask
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & mask
        drawn.append(min(rows, ordered[(bits ^ bits >> 31) * len(ordered) >> 64]))
        rows -= drawn[-1]
    return drawn


@pytest.mark.parametrize("dtype", ["<i4", ">u2", "<i8"])
def test_a_file_and_its_histogram_give_the_same_rows(check, case_file, tmp_path, dtype):
    lengths = [5000, 3, 0, 4096, 3, 17, 4095, 0, 3, 5000]
    (tmp_path / "team").mkdir()
    np.save(tmp_path / "team/lengths.npy", np.array(lengths, dtype))
    histogram = np.column_stack(np.unique(lengths, return_counts=True)).tolist()
    for rule in [{"file": "lengths.npy"}, {"histogram": histogram}]:
        case = expecting(workload(rule, [100_000]), draw(lengths, 100_000))
        [row] = check("--impl", "serial", "--cases", case_file(case, name="team/cases.json"))
        assert row["status"] == "pass"


def test_they_are_drawn_from_at_any_size(bench, case_file):
    case = {**workload({"histogram": [[1, 3], [9, 1]]}, ["n"]), "least_size": 64}
    options = ["--impl", "serial", "--sizes", "64,256K", "--benchmark_min_time=0.001"]
    small, large = bench(*options, "--cases", case_file(case))
    assert (small["size"], large["size"]) == (64, 2**18)
    segments = len(draw([1, 1, 1, 9], 2**18))
    assert large["bytes"] == 4 * 2**18 + 8 * (segments + 1) + 4 * segments


@pytest.mark.parametrize(
    ("lengths", "words"),
    [
        ([1.0, 2.0], "its dtype is float64; convert it with astype() to an integer type"),
        ([[1, 2], [3, 4]], "it has rank 2, not 1"),
        (3, "it has rank 0, not 1"),
        ([1, -2], "element 1 is negative: -2"),
        ([0, 0], "it has no length above 0"),
        (np.zeros(0, int), "it has no length above 0"),
    ],
)
def test_a_bad_file_is_named(segsum, case_file, tmp_path, lengths, words):
    np.save(tmp_path / "lengths.npy", lengths)
    cases = case_file(workload({"file": "lengths.npy"}, [10]))
    refusal = segsum("check", "--cases", cases, status=2).stderr
    assert f"inputs.row_splits: lengths: file lengths.npy: {words}" in refusal


@pytest.fixture
def run(segsum, tmp_path):
    def with_lengths(lengths, *arguments, op="ragged_sum", status=0):
        (tmp_path / "values.json").write_text("[[1, 10], [2, 20], [3, 30]]")
        np.save(tmp_path / "lengths.npy", lengths)
        inputs = ["--values", "values.json", "--row-lengths", "lengths.npy"]
        return segsum("run", op, *inputs, *arguments, status=status)

    return with_lengths


def test_run_takes_lengths(run):
    printed = run(np.array([2, 0, 1], np.uint8)).stdout
    assert json.loads(printed)["data"] == [3, 30, 0, 0, 3, 30]


@pytest.mark.parametrize(
    ("lengths", "arguments", "words"),
    [
        ([2, -1, 2], [], "bad_argument at position 1: row_lengths[1] is negative: -1"),
        ([0, 2, 3], [], "length_mismatch at position 2: row_lengths[2] is 3 but values has only 1"),
        ([1, 1], [], "length_mismatch: row_lengths adds up to 2 but values has 3 rows"),
        ([1.0, 2.0], [], "bad_dtype: row_lengths must be integers, not float64"),
        ([[3]], [], "bad_rank: row_lengths has rank 2"),
        ([3], ["--row-splits", "lengths.npy"], "not both"),
        ([3], ["--out", "lengths.npy"], "would overwrite an input"),
    ],
)
def test_run_names_what_is_wrong_with_lengths(run, lengths, arguments, words):
    assert words in run(lengths, *arguments, status=2).stderr


def test_an_operator_without_splits_takes_no_lengths(run):
    assert "takes no --row-splits or --row-lengths" in run([3], op="reduce_sum", status=2).stderr
