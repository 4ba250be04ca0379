"""What a gate times when no filter is given. Modelled times keep it to one pair a workload."""

import itertools
import json

import pytest

pytestmark = pytest.mark.usefixtures("made_up_clock")

KERNELS = ["ragged", "sorted", "sorted-no-gaps", "unsorted", "axis", "bag"]
EVERYTHING = {"KERNELS": 63, "DTYPES": 63, "REDUCTIONS": 15}


@pytest.fixture
def gate(segsum, plugin, tmp_path):
    """Gives the rows. Both sides have the same claims, as bits in the environment."""

    def run(*arguments, status=0, **env):
        env |= {"MOOD": "modelled", "STEADY_MOOD": "modelled", "MOOD_SLOWED_BY": 2}
        segsum(
            *["gate", "--baseline", plugin("steady"), "--candidate", plugin("moody")],
            *["--no-sweeps", "--json=gate.json", *arguments],
            status=status,
            env={name: str(value) for name, value in env.items()},
        )
        result = json.loads((tmp_path / "gate.json").read_text())
        assert result["skipped"] == []
        return result["results"]

    return run


def regressions(rows):
    return {(row["case"], row["dtype"], row["size"]) for row in rows if row["verdict"] != "pass"}


def test_every_claimed_call_is_timed_on_narrow_and_wide_rows(gate):
    rows = gate("--sizes=2K", **EVERYTHING)
    timed = {(row["case"], row["dtype"]) for row in rows}
    floats = ["float32", "float64", "float16", "bfloat16"]
    for kernel, reduction, dtype, width in itertools.product(
        KERNELS, ["", "mean-", "max-", "min-"], [*floats, "int32", "int64"], [1, 64]
    ):
        exists = (dtype in floats or (reduction != "mean-" and kernel != "bag")) and (
            (kernel, reduction) != ("bag", "min-") and (kernel != "sorted-no-gaps" or not reduction)
        )
        family = kernel.replace("axis", "dense")
        if dtype != "float32":  # which the listed workloads cover
            assert ((f"{family}/{reduction}plain-w{width}", dtype) in timed) == exists


@pytest.mark.parametrize(
    ("claims", "slowed"),
    [
        ({"REDUCTIONS": 9}, "ragged min *"),
        ({"REDUCTIONS": 3}, "axis mean * w64 *"),
        ({"KERNELS": 5}, "sorted-no-gaps *"),
        ({"KERNELS": 32, "DTYPES": 20}, "bag sum float16 w1 * weighted*"),
        ({"KERNELS": 8, "DTYPES": 2, "REDUCTIONS": 4}, "unsorted max int64 w64 *"),
        ({}, "* n4096*"),
        ({"KERNELS": 1}, "* n256*"),
        ({"KERNELS": 1}, "* w3 *"),
        ({"KERNELS": 1}, "* negative"),
        ({"KERNELS": 1, "REDUCTIONS": 4, "EMPTIES": 5}, "ragged max * w64 * zero*"),
        ({"KERNELS": 2, "REDUCTIONS": 3, "EMPTIES": 4}, "sorted mean *"),
        ({"KERNELS": 2, "DTYPES": 12}, "sorted sum float64 * long*"),
        ({"KERNELS": 32}, "bag * sparse*"),
        ({"KERNELS": 32, "MAX_WIDTH": 3}, "bag * w3 *"),
        ({"KERNELS": 8, "MAX_ELEMENTS": 50}, "unsorted * w1 n50*"),
        ({"KERNELS": 2, "MAX_ELEMENTS": 50}, "sorted * w4 *"),
        ({"KERNELS": 2, "MAX_WIDTH": 1000, "WIDER_CLAIM": 1}, "sorted * w1001 *"),
        ({"KERNELS": 4, "MULTIPLE": 7}, "* w70 *"),
        ({"KERNELS": 2, "MULTIPLE": 5, "MAX_WIDTH": 23}, "* w20 *"),
        ({"KERNELS": 4, "MULTIPLE": 2, "WIDER_CLAIM": 1}, "* w65 *"),
    ],
)
def test_a_slowdown_anywhere_in_the_claims_is_found(gate, claims, slowed):
    rows = gate(status=1, MOOD_SLOWED=slowed, **claims)
    assert {row["verdict"] for row in rows} <= {"pass", "regression"}
    assert regressions(rows)


def test_a_plugin_without_float32_sums_gets_every_shape(gate):
    rows = gate("--sizes=4K", KERNELS=1, DTYPES=8, REDUCTIONS=8)
    assert {("ragged/min-zipf", "float64"), ("ragged/min-empty90", "float64")} <= {
        (row["case"], row["dtype"]) for row in rows
    }


def test_the_shards_share_out_the_whole(gate):
    def keys(*arguments):
        rows = gate("--sizes=1K,4K", *arguments, REDUCTIONS=5)
        return [(row["case"], row["dtype"], row["size"]) for row in rows]

    assert sorted(keys("--shard=1/2") + keys("--shard=2/2")) == sorted(keys())


def test_bench_times_a_derived_workload_by_its_name(bench, plugin):
    options = ["--impl", plugin("moody"), "--sizes=1K", "--benchmark_dry_run"]
    rows = bench(*options, "--filter=^ragged/min-(plain-w1|zipf)$", env={"REDUCTIONS": "8"})
    assert [row["case"] for row in rows] == ["ragged/min-plain-w1", "ragged/min-zipf"]


def test_bench_leaves_out_what_is_not_claimed(bench, plugin, tmp_path):
    options = ["--impl", plugin("moody"), "--sizes=1K", "--benchmark_dry_run"]
    assert [row["case"] for row in bench(*options, "--filter=giant|sorted/")] == ["ragged/giant"]
    assert json.loads((tmp_path / "bench.json").read_text())["untimed"] == []


def test_int32_indices_are_timed_at_their_bytes_where_they_are_read(bench, plugin):
    options = ["--sizes=1K", "--benchmark_dry_run", "--filter=^(ragged|unsorted)/plain-w1"]
    options += ["--dtype=float32", "--dtype=float64"]
    rows = bench("--impl", plugin("narrow"), "--impl", plugin("moody"), *options)
    counted = {row["case"]: round(row["bytes_per_second"] * row["real_time"] / 1e9) for row in rows}
    assert counted == {
        "ragged/plain-w1": pytest.approx(4 * 1024 + 12 * 64, rel=0.05),
        "unsorted/plain-w1": (8 + 8) * 1024 + 8 * 64,
        "unsorted/plain-w1-index32": (8 + 4) * 1024 + 8 * 64,
    }


def test_a_gate_times_int32_indices_at_each_size(segsum, plugin, tmp_path):
    sides = ["--baseline", plugin("narrow"), "--candidate", plugin("narrow"), "--no-sweeps"]
    chosen = ["--filter=plain-w1(-|$)", "--sizes=1K,4K", "--margin=1000", "--json=gate.json"]
    segsum("gate", *sides, *chosen)
    rows = json.loads((tmp_path / "gate.json").read_text())["results"]
    assert {row["size"] for row in rows if row["case"].endswith("-index32")} == {1024, 4096}
