"""Our CUDA plugins through the command line, and kernels whose threads part ways."""

import json

import pytest


def kernel_rows(rows):
    return [row for row in rows if row["impl"] != "core"]


def test_our_kernels_pass_skewed_cases_and_print_nothing(segsum, source):
    cases = ["--cases", source / "conformance/cases/skew.json", "--dtype", "float32"]
    # Under a wrapper, what a plugin prints is passed on even when it is right.
    printed = segsum("check", "--impl", "cuda-sim", *cases, "--strict", "--wrap", "env").stderr
    assert [line for line in printed.splitlines() if not line.endswith("] cuda-sim")] == []


@pytest.mark.parametrize(
    "lesson",
    ["thread-per-row", "warp-per-row", "block-per-row", "atomic-scatter", "merge-path-cuda"],
)
def test_a_lesson_passes_a_share_of_the_cases(check, build, not_large, lesson):
    plugin = build / f"lessons/{lesson}-sim.so"
    rows = kernel_rows(check("--impl", plugin, *not_large, "--shard", "1/7"))
    passed = {row["dtype"] for row in rows if row["status"] == "pass"}
    assert passed == {"int32", "int64", "float32", "float64"}


def test_threads_may_return_before_a_barrier_or_a_shuffle(check, build, not_large):
    plugin = build / "tests/plugins/early_return-sim.so"
    rows = kernel_rows(check("--impl", plugin, *not_large, "--shard", "1/3"))
    assert sum(row["status"] == "pass" for row in rows) > 8


def test_cuda_says_why_it_is_unavailable(segsum):
    done = segsum("check", "--impl", "cuda", status=2, env={"CUDA_VISIBLE_DEVICES": "-1"})
    reasons = ["no NVIDIA driver", "cannot find a CUDA device"]
    assert any(reason in done.stdout + done.stderr for reason in reasons)


@pytest.fixture
def check_planted(check, build, case_file):
    """Checks planted.cu with a fault, on rows both shorter and longer than a warp."""
    values = {"shape": [300], "integers": [1, 99], "seed": 1}
    inputs = {"values": values, "row_splits": [0, 100, 105, 300]}
    cases = case_file({"name": "rows", "op": "ragged_sum", "dtype": "int32", "inputs": inputs})

    def run(fault, status):
        plugin = build / "tests/plugins/planted-sim.so"
        env = {"PLANTED_FAULT": fault}
        (row,) = check("--impl", plugin, "--cases", cases, status=status, env=env)
        return row

    return run


def test_the_planted_kernel_is_right_without_its_faults(check_planted):
    assert check_planted("", status=0)["status"] == "pass"


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("returned-lane", "it comes from a shuffle"),
        ("divergent-shuffle", "a barrier cannot complete"),
        ("write-past-end", "out of bounds: writes 4 bytes at byte 12 of the output"),
    ],
)
def test_a_planted_fault_is_caught(check_planted, fault, report):
    row = check_planted(fault, status=1)
    assert row["status"] == "fail"
    assert report in row["message"] and "planted.cu:" in row["message"]


def test_the_manuals_command_sets_three_gpus_side_by_side(segsum, source, tmp_path):
    manual = (source / "docs/guides/hardware.md").read_text()
    (tmp_path / "rows.json").write_text(manual.split("```json")[1].split("```")[0])
    [line] = [line for line in manual.splitlines() if line.startswith("segsum bench --cases")]
    segsum(*line.replace("16M", "4K").split()[1:], "--json=gpus.json")
    rows = json.loads((tmp_path / "gpus.json").read_text())["benchmarks"]
    page = (tmp_path / "gpus.html").read_text().split('id="modelled-side-by-side"')[1]
    for row, gpu in zip(rows, ["h100", "h200", "a100"], strict=True):
        assert (row["impl"], row["clock"]) == (f"cuda-sim-{gpu}", "modelled")
        assert gpu.upper() in row["device"] and row["device"] in page


@pytest.mark.parametrize("op", ["ragged_reduce", "sorted_segment_reduce"])
def test_int32_indices_are_read_at_their_own_size(bench, case_file, op):
    count = 1 << 17
    name, index_count = {
        "ragged_reduce": ("row_splits", count // 2 + 1),
        "sorted_segment_reduce": ("segment_ids", count),
    }[op]

    def case(dtype):
        values = {"shape": [count], "uniform": [0, 1], "seed": 1}
        inputs = {"values": values, name: {"lengths": {"fixed": 2}, "dtype": dtype}}
        attrs = {"reduction": "sum"}
        return {"name": dtype, "op": op, "dtype": "float32", "attrs": attrs, "inputs": inputs}

    cases = case_file(case("int32"), case("int64"))
    narrow, wide = bench("--impl", "cuda-sim", "--cases", cases, "--cold")
    assert wide["bytes"] - narrow["bytes"] == 4 * index_count
    assert narrow["memory_seconds"] / wide["memory_seconds"] == pytest.approx(
        narrow["bytes"] / wide["bytes"], rel=0.02
    )
    assert narrow["real_time"] <= wide["real_time"]
    limit_seconds = [row["bytes"] / row["limit_bytes_per_second"] for row in (narrow, wide)]
    assert limit_seconds[0] < limit_seconds[1]


def test_the_merge_path_lesson_is_no_slower_on_a_giant_segment(bench, build):
    """At this size its second launch gives a thread two blocks to join."""
    plugin = build / "lessons/merge-path-cuda-sim.so"
    names = "^ragged/(uniform2048|giant)$"
    even, giant = bench("--impl", plugin, "--sizes", "1M", "--filter", names)
    assert (even["case"], giant["case"]) == ("ragged/uniform2048", "ragged/giant")
    assert giant["real_time"] <= even["real_time"]
