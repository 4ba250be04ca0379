"""opencl under Oclgrind, which sees the races and stray accesses that PoCL forgives."""

import re

import pytest

# Oclgrind interprets a few thousand elements a second. So it gets the tiny built-in cases, and
# short ones of its own on a machine so small that they span many tiles and parts.
TINY_ELEMENTS = 30
SMALL_GROUPS = "--compute-units 1 --max-wgsize 4"

IDS = {"runs": [{"value": 0, "count": 50, "step": 1}, {"value": 50, "count": 500}, {"value": 150}]}
SPLITS = {
    "runs": [{"value": 0, "count": 50, "step": 1}, {"value": 50, "count": 99}, {"value": 551}]
}


def only(names):
    return "--filter", f"^({'|'.join(sorted(names))})$"


def integers(shape, low, high):
    return {"shape": shape, "integers": [low, high], "seed": 1}


def case(name, op, dtype, inputs, **attrs):
    return {"name": name, "op": op, "dtype": dtype, "inputs": inputs, "attrs": attrs}


def scatter(name, dtype, shape, segment_count, reduction):
    ids = integers(shape[:1], -1, segment_count - 1)
    inputs = {"values": integers(shape, -9, 9), "segment_ids": ids}
    attrs = {"num_segments": segment_count, "reduction": reduction, "empty": "zero"}
    return case(name, "unsorted_segment_reduce", dtype, inputs, **attrs)


def crossing_cases():
    """Every kernel, with short, empty and long segments, and indices that are noise."""
    values, wide = integers([551], -9, 9), integers([551, 3], -9, 9)
    splits, ids = {"shape": [150], **SPLITS}, {"shape": [551], **IDS}
    bags = {
        "values": integers([7, 3], -9, 9),
        "gather": integers([551], 0, 6),
        "weights": values,
        "row_splits": splits,
    }
    noisy_splits = {"values": values, "row_splits": integers([300], 1, 551)}
    noisy_ids = {"values": values, "segment_ids": integers([551], 0, 299)}
    return [
        case(
            "ragged",
            "ragged_reduce",
            "float16",
            {"values": values, "row_splits": splits},
            reduction="mean",
        ),
        case(
            "sorted",
            "sorted_segment_reduce",
            "int64",
            {"values": wide, "segment_ids": ids},
            reduction="min",
        ),
        case("axis", "axis_reduce", "bfloat16", {"values": integers([3, 40, 5], -9, 9)}, dim=[1]),
        case("bag", "embedding_bag", "float16", bags),
        scatter("few-segments", "float16", [300], 3, "mean"),
        scatter("many-segments", "int64", [100, 3], 70, "max"),
        {
            **case("noisy-splits", "ragged_sum", "float32", noisy_splits),
            "expect": {"error": "splits_start"},
        },
        {
            **case("noisy-ids", "sorted_segment_sum", "float32", noisy_ids, num_segments=300),
            "expect": {"error": "id_decrease"},
        },
    ]


@pytest.fixture
def grind(check, tmp_path):
    """Checks a plugin under Oclgrind, and returns the results and Oclgrind's log."""

    def run(plugin, shape, *arguments, machine=SMALL_GROUPS, status=0):
        # Inlining leaves an LLVM intrinsic that Oclgrind 21.10 does not know.
        oclgrind = "oclgrind --build-options -fno-inline --data-races --uniform-writes --check-api"
        wrap = f"{oclgrind} --num-threads 1 {machine} --log oclgrind.log"
        chosen = ["--impl", plugin, "--impl-option", f"shape={shape}"]
        results = check(*chosen, "--wrap", wrap, *arguments, status=status)
        log = (tmp_path / "oclgrind.log").read_text()
        return [result for result in results if result["impl"] != "core"], log

    return run


def assert_clean(results, log):
    outcomes = {(result["status"], result["device"]) for result in results}
    assert outcomes == {("pass", "Oclgrind Simulator")}
    assert log == ""


@pytest.mark.parametrize("shape", ["cpu", "gpu"])
def test_the_tiny_cases_leave_an_empty_log(check, grind, shape):
    """The limit on memory leaves out those with few values but thousands of indices or segments."""
    chosen = ["--no-sweeps", "--dtype", "float32"]
    rows = check("--impl", "serial", *chosen, "--max-memory", "4K")
    ran = [row for row in rows if (row["impl"], row["status"]) == ("serial", "pass")]
    names = {row["case"] for row in ran if row["size"] <= TINY_ELEMENTS}
    assert len(names) > 300
    assert_clean(*grind("opencl", shape, *chosen, *only(names)))


@pytest.mark.parametrize("shape", ["cpu", "gpu"])
def test_segments_that_cross_tiles_and_parts_leave_an_empty_log(grind, case_file, shape):
    assert_clean(*grind("opencl", shape, "--cases", case_file(*crossing_cases())))


def test_full_work_groups_leave_an_empty_log(grind, case_file):
    ragged = {"values": integers([3000], -9, 9), "row_splits": [0, 7, 7, 2900, 3000]}
    cases = case_file(
        case("ragged", "ragged_reduce", "float32", ragged, reduction="mean"),
        scatter("unsorted", "float32", [600], 3, "mean"),
    )
    assert_clean(*grind("opencl", "gpu", "--cases", cases, machine="--compute-units 1"))


def test_carries_between_cpu_parts_leave_an_empty_log(grind, case_file):
    """The CPU shape gives a second part only to 65536 elements or more."""
    ragged = {"values": integers([530, 125], -9, 9), "row_splits": [0, 7, 500, 530]}
    cases = case_file(
        case("carry", "ragged_reduce", "bfloat16", ragged, reduction="mean"),
        scatter("tables", "bfloat16", [530, 125], 5, "mean"),
    )
    assert_clean(*grind("opencl", "cpu", "--cases", cases, machine="--compute-units 2"))


ONE_CASE = [*only(["subarrays-three-rows"]), "--dtype", "int32"]


def test_a_missing_barrier_is_logged_though_the_sums_are_right(grind, build):
    _, log = grind(build / "tests/plugins/opencl_missing_barrier.so", "gpu", *ONE_CASE)
    assert "data race at local memory" in log


def test_a_read_out_of_bounds_is_logged(grind, build):
    _, log = grind(build / "tests/plugins/opencl_out_of_bounds.so", "cpu", *ONE_CASE, status=1)
    assert "Invalid read" in log


def bytes_loaded(output, kernel):
    """From global memory, by the first launch of `kernel` that Oclgrind counted."""
    counts = output.split(f"Instructions executed for kernel '{kernel}'")[1]
    found = re.search(r"load global \(([\d,]+) bytes\)", counts.split("Instructions executed")[0])
    assert found
    return int(found[1].replace(",", ""))


COUNTING = "oclgrind --build-options -fno-inline --inst-counts --compute-units 1"
COUNTED = ["--impl", "opencl", "--impl-option", "shape=gpu"]


def test_a_work_group_searches_global_memory_once_for_a_tile(segsum, case_file):
    """A search by each work-item would load several times the bytes of the inputs."""
    splits = {"shape": [401], "runs": [{"value": 0, "count": 401, "step": 4}]}
    inputs = {"values": integers([1600], -9, 9), "row_splits": splits}
    cases = case_file(case("fours", "ragged_sum", "float32", inputs))
    done = segsum("check", *COUNTED, "--wrap", COUNTING, "--cases", cases)
    values_and_splits_twice = 1600 * 4 + 2 * 401 * 8
    loaded = bytes_loaded(done.stdout + done.stderr, "reduce_parts")
    assert 1600 * 4 < loaded < 1.05 * values_and_splits_twice


def test_the_probe_reads_the_rows_that_bags_gather(segsum, case_file):
    """The table has 4 rows of 256 bytes, which are gathered 40 times."""
    inputs = {
        "values": integers([4, 64], -9, 9),
        "gather": integers([40], 0, 3),
        "row_splits": [0, 40],
    }
    cases = case_file(case("bag/few", "embedding_bag", "float32", inputs))
    wrap = f"{COUNTING} --max-wgsize 2"
    done = segsum("bench", *COUNTED, "--wrap", wrap, "--cases", cases, "--benchmark_min_time=1x")
    assert 40 * 256 < bytes_loaded(done.stdout + done.stderr, "read_probe") < 1.1 * 40 * 256
