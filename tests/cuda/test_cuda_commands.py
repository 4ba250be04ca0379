"""The CUDA plugins and the emulator, through the command line."""

import os

import pytest

LESSONS = ["thread-per-row", "warp-per-row", "atomic-scatter"]
HAS_ADDRESS_SANITIZER = "address" in os.environ.get("SEGSUM_SANITIZE", "")


def kernel_rows(rows):
    return [row for row in rows if row["impl"] != "core"]


def test_the_emulated_kernels_pass_a_share_of_the_corpus(check):
    rows = kernel_rows(check("--impl", "cuda-emulated", "--no-sweeps", "--shard", "1/3"))
    passed = {row["dtype"] for row in rows if row["status"] == "pass"}
    assert passed == {"int32", "int64", "float32", "float64"}
    reasons = {row["message"] for row in rows if row["status"] != "pass"}
    assert reasons <= {"claims up to 1048576 elements only"}


def test_the_emulated_kernels_pass_a_share_of_the_sweeps(check):
    small = "^sweep/(width|length|values|order)/"
    rows = check("--impl", "cuda-emulated", "--filter", small, "--shard", "1/23")
    assert sum(row["status"] == "pass" for row in rows) > 100


@pytest.mark.parametrize("order", ["forward", "reverse"])
def test_the_emulated_kernels_pass_in_a_fixed_order(check, source, order):
    cases = source / "conformance/cases/skew.json"
    check(
        "--impl", "cuda-emulated", "--impl-option", f"order={order}", "--cases", cases, "--strict"
    )


def test_the_emulated_kernels_pass_random_cases(check):
    rows = check(
        "--impl", "cuda-emulated", "--random", 50, "--seed", 1, "--filter", "^random", "--strict"
    )
    assert len(kernel_rows(rows)) > 75


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_passes_what_it_claims(check, build, lesson):
    plugin = build / f"lessons/{lesson}-emulated.so"
    rows = kernel_rows(check("--impl", plugin, "--no-sweeps", "--shard", "1/7"))
    passed = {row["dtype"] for row in rows if row["status"] == "pass"}
    assert passed == {"int32", "int64", "float32", "float64"}


def test_the_emulated_kernels_print_nothing(segsum, source, build):
    def printed(plugin):
        cases = source / "conformance/cases/skew.json"
        # Under a wrapper, what a plugin prints is passed on even when it is right.
        return segsum("check", "--impl", plugin, "--cases", cases, "--wrap", "env").stderr

    assert "undefined value" in printed(build / "tests/plugins/early_return-emulated.so")
    assert printed("cuda-emulated") == ""


@pytest.mark.parametrize("order", ["forward", "reverse", "random"])
def test_threads_may_return_before_a_barrier_or_a_shuffle(check, build, order):
    plugin = build / "tests/plugins/early_return-emulated.so"
    options = ["--impl-option", f"order={order}", "--no-sweeps", "--shard", "1/5"]
    rows = kernel_rows(check("--impl", plugin, *options))
    assert sum(row["status"] == "pass" for row in rows) > 8


def test_the_emulator_is_never_timed(segsum):
    done = segsum("bench", "--impl", "cuda-emulated", "--sizes", "1K", status=2)
    assert "it has no clock" in done.stdout + done.stderr


def test_cuda_says_why_it_is_unavailable(segsum):
    done = segsum("check", "--impl", "cuda", status=2, env={"CUDA_VISIBLE_DEVICES": "-1"})
    reasons = [
        "SEGSUM_CUDA=OFF",
        "built without nvcc",
        "no NVIDIA driver",
        "cannot find a CUDA device",
    ]
    assert any(reason in done.stdout + done.stderr for reason in reasons)


@pytest.fixture
def check_planted(check, build, case_file):
    """Checks planted.cu with a fault, on rows that keep both of a block's warps busy."""
    values = {"shape": [300], "integers": [1, 99], "seed": 1}
    inputs = {"values": values, "row_splits": [0, 100, 105, 300]}
    cases = case_file({"name": "rows", "op": "ragged_sum", "dtype": "int32", "inputs": inputs})

    def run(fault, *arguments, status):
        plugin = build / "tests/plugins/planted-emulated.so"
        env = {"PLANTED_FAULT": fault}
        (row,) = check("--impl", plugin, "--cases", cases, *arguments, status=status, env=env)
        return row

    return run


def test_the_planted_kernel_is_right_without_its_faults(check_planted):
    assert check_planted("", status=0)["status"] == "pass"


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("missing-barrier", "expected"),
        ("divergent-barrier", "divergent barrier in block"),
        ("divergent-shuffle", "divergent warp operation in block"),
        ("write-past-end", "wrote past the end of output"),
    ],
)
def test_a_planted_fault_is_caught(check_planted, fault, report):
    row = check_planted(fault, status=1)
    assert row["status"] == "fail"
    assert report in row["message"]


@pytest.mark.parametrize(
    ("fault", "reason"), [("half-masks", "is outside the mask"), ("returned-lane", "has returned")]
)
def test_each_wrong_result_names_the_undefined_shuffle_once(
    check, source, build, case_file, fault, reason
):
    lines = (source / "tests/cuda/planted.cu").read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if "__shfl_down_sync" in text)
    inputs = {"values": [1, 2, 3, 4, 5], "row_splits": [0, 2, 5]}
    case = {"op": "ragged_sum", "dtype": "int32", "inputs": inputs}
    cases = case_file({"name": "first", **case}, {"name": "second", **case})
    plugin = build / "tests/plugins/planted-emulated.so"
    rows = check("--impl", plugin, "--cases", cases, status=1, env={"PLANTED_FAULT": fault})
    assert [row["status"] for row in rows] == ["fail", "fail"]
    for row in rows:
        verdict, printed = row["message"].split("it printed:")
        assert "expected" in verdict
        assert printed.count(f"planted.cu:{line}: note: a shuffle") == 1
        assert reason in printed


def test_one_fixed_order_can_miss_a_missing_barrier(check_planted):
    check_planted("missing-barrier", "--impl-option", "order=forward", status=1)
    check_planted("missing-barrier", "--impl-option", "order=reverse", status=0)


def test_the_corpus_finds_a_missing_barrier(check, source, build):
    plugin = build / "tests/plugins/planted-emulated.so"
    cases = source / "conformance/cases/tile-edges.json"
    rows = check(
        "--impl", plugin, "--cases", cases, status=1, env={"PLANTED_FAULT": "missing-barrier"}
    )
    assert "fail" in {row["status"] for row in rows}


@pytest.mark.skipif(not HAS_ADDRESS_SANITIZER, reason="needs a build with SEGSUM_SANITIZE=address")
@pytest.mark.parametrize("fault", ["read-past-end", "shared-past-end"])
def test_a_sanitizer_catches_what_spoils_no_output(check_planted, fault):
    row = check_planted(fault, status=1)
    assert row["status"] == "crash"
    assert "Sanitizer" in row["message"] or "runtime error" in row["message"]
