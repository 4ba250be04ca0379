"""Simulated CUDA plugins, through the command line."""

import json
import re
import shutil

import pytest

SMALL = ["--filter", "^ragged-rows-of-(7|33)$", "--dtype", "float32"]


def kernel_rows(rows):
    return [row for row in rows if row["impl"] != "core"]


@pytest.fixture
def making(build, tmp_path):
    """A copy of the plugin, whose name tells it which mistake to make."""

    def copy(mistake):
        return shutil.copy(build / "tests/plugins/mistakes-sim.so", tmp_path / f"{mistake}.so")

    return copy


@pytest.mark.parametrize("cases", ["case files", "a share of the sweeps", "random cases"])
def test_our_kernels_pass(check, not_large, share, cases):
    sweeps = "^sweep/(width|length|values|order|table)/"
    chosen = {
        "case files": not_large,
        "a share of the sweeps": ["--filter", sweeps, *share(17)],
        "random cases": ["--filter", "^random/", "--random", 200, "--seed", 1],
    }
    rows = kernel_rows(check("--impl", "cuda-sim", *chosen[cases], "--strict"))
    assert len(rows) > 250
    assert {row["status"] for row in rows} == {"pass"}


def test_an_offset_of_32_bits_is_caught_on_a_table_of_gigabytes(check, build):
    chosen = ["--filter", "^sweep/far/bag-max/(8388620|16777228)x128$"]
    rows = check("--impl", build / "tests/plugins/int_offset-sim.so", *chosen, status=1)
    below, past = sorted(rows, key=lambda row: row["size"])
    assert (below["status"], past["status"]) == ("pass", "fail")
    assert re.match(r".*int_offset\.cu:\d+: out of bounds", past["message"])


def test_cub_takes_max_and_min(check, build):
    path = build / "peers/cub-sim.so"
    if not path.exists():
        pytest.skip("built without SEGSUM_CUB")
    rows = kernel_rows(check("--impl", path, "--no-sweeps", "--filter", "^[^l].*(max|min)(-|/|$)"))
    for reduction in ("max", "min"):
        passed = {r["dtype"] for r in rows if r["status"] == "pass" and reduction in r["tags"]}
        assert passed == {"int32", "int64", "float32", "float64"}


@pytest.mark.parametrize(
    "plugin",
    ["lessons/thread-per-row", "lessons/warp-per-row", "lessons/atomic-scatter", "peers/cub"],
)
def test_the_lessons_and_cub_pass_what_they_claim(check, build, plugin):
    path = build / f"{plugin}-sim.so"
    if plugin == "peers/cub" and not path.exists():
        pytest.skip("built without SEGSUM_CUB")
    rows = kernel_rows(
        check("--impl", path, "--filter", "-three-|-rows-of-33|-runs-of-33|-empty-m")
    )
    passed = {row["dtype"] for row in rows if row["status"] == "pass"}
    assert passed == {"int32", "int64", "float32", "float64"}


@pytest.mark.parametrize("kernel", ["block", "atomics", "last"])
def test_without_its_mistake_a_kernel_passes(check, making, kernel):
    rows = check("--impl", making("none"), *SMALL, env={"KERNEL": kernel})
    assert [row["status"] for row in kernel_rows(rows)] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("kernel", "mistake", "words"),
    [
        ("block", "unused-read", "out of bounds: reads 4 bytes at byte"),
        ("block", "only-on-ampere", "at byte -4 of the values"),
        ("block", "shared-overrun", "of the shared variable sums, which has 8192 bytes"),
        ("block", "misaligned", "misaligned access"),
        ("block", "missing-barrier", "race: a write"),
        ("block", "divergent-barrier", "a barrier cannot complete"),
        ("block", "unwritten-shared", "it comes from shared memory that nothing had written"),
        ("block", "outside-mask", "it comes from a shuffle"),
        ("block", "assertion", "assertion failed"),
        ("atomics", "missing-atomic", "race: a write"),
        ("atomics", "unzeroed-output", "an undefined value is written to byte 0 of the output"),
        ("last", "early-copy", "asynchronous copy used early"),
        ("last", "undefined-address", "an undefined value is used as an address"),
        ("last", "undefined-branch", "an undefined value decides a branch"),
        ("last", "missing-fence", "race: a read"),
        ("last", "endless-wait", "the kernel spins"),
    ],
)
def test_a_mistake_is_caught_at_its_line(check, making, marked_line, kernel, mistake, words):
    rows = check("--impl", making(mistake), *SMALL, env={"KERNEL": kernel}, status=1)
    message = kernel_rows(rows)[0]["message"]
    assert marked_line("mistakes.cu", mistake) + ":" in message.splitlines()[0]
    assert words in message
    assert re.search(r"by thread \d+ of block \d+ in kernel sum_", message)
    if mistake == "assertion":
        assert "row 0 of three, 12.5%" in message


@pytest.mark.parametrize(
    ("kernel", "mistake", "words"),
    [
        ("block", "huge-block", "no GPU takes the launch of sum_by_block"),
        ("block", "huge-shared", "49152 bytes of dynamic shared memory and may have 40960"),
        ("block", "unsupported", "the instruction tex.1d"),
        ("block", "copied-junk", "cudaMemcpy: an undefined value is written to byte 0"),
        ("atomics", "long-memset", "cudaMemset is out of bounds"),
    ],
)
def test_a_mistake_of_the_host_is_named(check, making, kernel, mistake, words):
    rows = check("--impl", making(mistake), *SMALL, env={"KERNEL": kernel}, status=1)
    assert words in kernel_rows(rows)[0]["message"]


def test_too_much_work_is_skipped_by_name(check):
    (row,) = kernel_rows(
        check(
            "--impl",
            "cuda-sim",
            "--impl-option",
            "budget=9000",
            "--dtype",
            "int32",
            "--filter",
            "^(ragged-three-rows|ragged-one-long-row)$",
        )
    )[1:]
    assert (row["case"], row["status"]) == ("ragged-one-long-row", "skip")
    assert "past 9000 warp instructions" in row["message"]


def test_a_bench_is_modelled_and_repeats_exactly(bench):
    options = ["--impl", "cuda-sim", "--sizes", "32K", "--filter", "^ragged/zipf$"]
    (first,), (second,) = bench(*options), bench(*options)
    assert first["clock"] == "modelled"
    for key in ("real_time", "launches", "warp_instructions", "global_sectors", "longest_block"):
        assert first[key] == second[key] > 0
    assert re.match(r"\w+\.cuh?:\d+: \d+% of the work: \d+ instructions", first["costs"])


def test_a_call_that_fits_the_cache_starts_in_it_unless_it_is_cold(bench):
    options = ["--impl", "cuda-sim", "--sizes", "32K", "--filter", "^dense/tall-axis1$"]
    (warm,), (cold,) = bench(*options), bench(*options, "--cold")
    assert (warm["l2_hit_rate"], warm["memory_seconds"]) == (1, 0)
    assert cold["l2_hit_rate"] == 0
    assert cold["memory_seconds"] == pytest.approx(cold["bytes"] / 3.24e12, rel=0.01)
    assert cold["limit_bytes_per_second"] < warm["limit_bytes_per_second"]


def test_a_bench_says_what_binds_and_how_far_to_trust_it(segsum, build):
    lesson = build / "lessons/thread-per-row-sim.so"
    options = ["--impl", lesson, "--sizes", "32K", "--filter", "^ragged/giant$"]
    printed = segsum("bench", *options).stdout
    assert re.search(r"modelled, median error \d+%\n", printed)
    assert re.search(
        r"bound by latency, occupancy \d+%, L1 hit rate \d+%, L2 hit rate 100%", printed
    )


def test_contiguous_workloads_keep_to_their_counts(bench):
    names = "^(ragged/(uniform8|uniform64|w64)|sorted/(w3|w128)|dense/square-axis0|bag/w16)$"
    rows = bench("--impl", "cuda-sim", "--sizes", "1M", "--filter", names, "--cold")
    assert len(rows) == 7
    for row in rows:
        assert row["launches"] <= 2, row["case"]
        assert row["memory_seconds"] * 3.24e12 <= 1.05 * row["bytes"], row["case"]
        # At width 1, a warp reads the 2-byte marks of 32 values in two passes over the banks.
        of_marks = 2**20 / 32 if row["case"].startswith("ragged/uniform") else 0
        assert row["bank_conflicts"] - of_marks <= 0.025 * row["warp_instructions"], row["case"]
        assert row["atomic_conflicts"] == 0, row["case"]


@pytest.mark.parametrize("segments", [1000, 100_000], ids=["cached", "in global memory"])
def test_a_hot_id_does_not_serialise_the_atomics(bench, case_file, segments):
    count = 1 << 18
    inputs = {
        "values": {"shape": [count], "uniform": [0, 1], "seed": 1},
        "segment_ids": {"shape": [count], "draw": {"hot": 0.9}, "seed": 2},
    }
    case = {"name": "hot", "op": "unsorted_segment_sum", "dtype": "float32", "inputs": inputs}
    cases = case_file({**case, "attrs": {"num_segments": segments}})
    (row,) = bench("--impl", "cuda-sim", "--cases", cases)
    # With one atomic a row, nine rows in ten would conflict, and every warp would join the queue.
    assert row["atomic_conflicts"] < count / 20
    assert row["longest_atomic_queue"] < count / 32 / 10


@pytest.mark.parametrize(
    ("lesson", "workload"),
    [
        ("thread-per-row", "ragged/giant"),
        ("warp-per-row", "ragged/fixed4"),
        ("block-per-row", "ragged/uniform64"),
        ("atomic-scatter", "unsorted/w1-hot"),
    ],
)
def test_the_model_defeats_each_lesson_where_it_should(bench, build, lesson, workload):
    impls = ["--impl", "cuda-sim", "--impl", build / f"lessons/{lesson}-sim.so"]
    ours, theirs = bench(*impls, "--sizes", "2M", "--filter", f"^{workload}$")
    assert theirs["real_time"] >= 3 * ours["real_time"]


@pytest.fixture
def gate_against_block(segsum, making, tmp_path):
    def gate(mistake, *options, status):
        sides = ["--baseline", making("none"), "--candidate", making(mistake)]
        chosen = ["--no-sweeps", "--sizes", "32K", "--filter", "^ragged/uniform64$"]
        options = [*sides, *chosen, *options, "--json", "gate.json"]
        printed = segsum("gate", *options, env={"KERNEL": "block"}, status=status).stdout
        return json.loads((tmp_path / "gate.json").read_text()), printed

    return gate


def test_a_modelled_regression_names_the_resource_and_the_line(gate_against_block):
    result, printed = gate_against_block("serial", "--candidate-env", "KERNEL=last", status=1)
    (row,) = result["results"]
    assert row["verdict"] == "regression"
    assert re.match(r"latency grew most, from .* to .*\nmistakes.cu:\d+ takes ", row["growth"])
    assert row["growth"].replace("\n", "\n      ") in printed


def test_a_change_within_the_models_error_needs_a_margin(gate_against_block, marked_line):
    result, _ = gate_against_block("bank-conflicts", status=0)
    configuration = result["implementations"][0]["configuration"]
    assert f"pair error {result['margin']}%" in configuration
    result, _ = gate_against_block("bank-conflicts", "--margin", "1", status=1)
    assert result["margin"] == 1
    growth = result["results"][0]["growth"]
    assert growth.startswith("L1 grew most")
    assert marked_line("mistakes.cu", "missing-barrier") in growth  # the store that conflicts


@pytest.mark.parametrize(
    ("error", "words"),
    [(None, r"has no code that .* \(sm_80, .* for sm_89, sm_90\."), ("46", "exclusive")],
)
def test_a_gpu_that_cannot_be_used_is_unavailable_with_the_reason(segsum, build, error, words):
    plugin = build / "tests/plugins/too-new.so"
    done = segsum("check", "--impl", plugin, env=error and {"CUDA_ERROR": error}, status=2)
    assert re.search(words, done.stdout + done.stderr)
