"""xpu-sim and the template XPU plugin, through the command line."""

import pytest

TINY = ["clusters=1", "cores=2", "local_bytes=1024"]


def options(*pairs):
    return [word for pair in pairs for word in ("--impl-option", pair)]


def statuses(rows, impl):
    return {row["status"] for row in rows if row["impl"] == impl}


@pytest.mark.parametrize("machine", [[], TINY], ids=["default", "tiny"])
def test_the_case_files_and_random_cases_pass(check, machine):
    seed = 1 + len(machine)
    rows = check(
        "--impl", "xpu-sim", *options(*machine), "--no-sweeps", "--random", 50, "--seed", seed
    )
    assert statuses(rows, "xpu-sim") == {"pass"}


def test_a_share_of_the_sweeps_passes(check, affordable):
    """All of them take minutes to simulate, and test_xpu_kernels.c tries many sizes too."""
    rows = check("--impl", "xpu-sim", "--shard", "1/7", "--timeout", 600, *affordable)
    # The host may refuse to reserve a table that is larger than its memory.
    run = [r for r in rows if "sweep-far" not in r["tags"] or "cannot give" not in r["message"]]
    assert statuses(run, "xpu-sim") == {"pass"}


def test_the_template_passes_what_it_claims(check, build):
    rows = check(
        "--impl", build / "templates/myxpu.so", "--random", 100, "--seed", 1, "--no-sweeps"
    )
    assert statuses(rows, "myxpu") == {"pass"}


def test_a_fault_is_shown_with_its_case(segsum, case_file):
    cases = case_file(
        {"name": "pair", "op": "reduce_sum", "dtype": "int32", "inputs": {"values": [1, 2]}}
    )
    done = segsum(
        "check", "--impl", "xpu-sim", "--cases", cases, *options("local_bytes=512"), status=1
    )
    assert "kernel axis, cluster 0, core 0: local memory overflows" in done.stdout + done.stderr


def test_bench_reports_the_model(bench):
    def giant(bandwidth):
        machine = options("clusters=1", f"bandwidth={bandwidth}")
        (row,) = bench("--impl", "xpu-sim", "--sizes", "1M", "--filter", "ragged/giant", *machine)
        return row

    full, half = giant(32), giant(16)
    assert full["clock"] == "modelled"
    assert half["real_time"] / full["real_time"] == pytest.approx(2, rel=0.05)
    assert 0.9 < full["fraction_of_limit"] < 1
    assert full["modelled_bytes_copied"] == pytest.approx(4 << 20, rel=0.02)
    assert full["modelled_local_peak_bytes"] == 8192
    assert 1 <= full["modelled_load_imbalance"] < 1.1


def test_skewed_rows_cost_about_as_much_as_even_ones(bench):
    """Modelled times are the same on every run, so a test may compare them."""
    rows = bench(
        "--impl", "xpu-sim", "--sizes", "4M", "--filter", "^ragged/(uniform2048|zipf|giant)$"
    )
    cost = {row["case"]: row["real_time"] / row["bytes"] for row in rows}
    assert max(cost["ragged/zipf"], cost["ragged/giant"]) <= 1.5 * cost["ragged/uniform2048"]


def test_a_bag_comes_near_its_limit(bench):
    rows = bench(
        "--impl",
        "xpu-sim",
        "--sizes",
        "1M",
        "--filter",
        "^bag/",
        *options("clusters=1", "bandwidth=16"),
    )
    assert len(rows) == 4
    assert all(0.9 < row["fraction_of_limit"] < 1 for row in rows)
