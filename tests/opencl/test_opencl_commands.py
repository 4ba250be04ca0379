"""opencl on the installed driver (PoCL, in CI), through the command line."""

import pytest

SIX_DTYPES = {"int32", "int64", "float32", "float64", "float16", "bfloat16"}


@pytest.mark.parametrize("shape", ["cpu", "gpu"])
def test_the_corpus_and_random_cases_pass(check, shape):
    chosen = ["--impl", "opencl", "--impl-option", f"shape={shape}"]
    results = check(*chosen, "--no-sweeps", "--random", 50, "--seed", 1)
    assert {result["status"] for result in results} == {"pass"}
    assert {result["dtype"] for result in results if result["impl"] == "opencl"} == SIX_DTYPES


@pytest.mark.parametrize("shape", ["cpu", "gpu"])
def test_the_sweeps_pass(check, shape):
    """All dtypes share one text, so one of them tries its sizes; the widest rows are left out."""
    chosen = ["--impl", "opencl", "--impl-option", f"shape={shape}", "--dtype", "float32"]
    results = check(*chosen, "--filter", "^sweep/(values/|length/|width/.*/[0-9]{1,3}$)")
    assert {result["status"] for result in results} == {"pass"}


def test_a_modest_device_passes_what_it_can_do(check, source, build):
    cases = ["--cases", source / "conformance/cases/tile-edges.json"]
    dtypes = ["--dtype", "int64", "--dtype", "float32", "--dtype", "float64"]
    results = check("--impl", build / "tests/plugins/opencl_modest.so", *cases, *dtypes)
    assert {(result["dtype"], result["status"]) for result in results} == {
        ("float32", "pass"),
        ("int64", "pass"),
        ("int64", "skip"),  # unsorted, which needs 64-bit atomics
        ("float64", "skip"),
    }


def test_without_a_driver_it_is_unavailable(segsum, tmp_path):
    (tmp_path / "vendors").mkdir()
    done = segsum(
        "check", "--impl", "opencl", status=2, env={"OCL_ICD_VENDORS": str(tmp_path / "vendors")}
    )
    assert "no OpenCL driver (ICD) is installed" in done.stderr


def test_a_failed_build_shows_the_compilers_log(check, build):
    plugin = build / "tests/plugins/opencl_misspelt.so"
    (row,) = check("--impl", plugin, "--filter", "^ragged-rows-of-1$", "--dtype", "int32", status=1)
    assert "axis.cl:" in row["message"]


@pytest.mark.parametrize("caches", [[], ["--cold"]], ids=["warm", "cold"])
def test_bench_reports_the_limit_and_the_transfers(bench, caches):
    chosen = ["--sizes", "32K", "--filter", "ragged/zipf", "--benchmark_min_time=1x"]
    (row,) = bench("--impl", "opencl", *chosen, *caches)
    assert row["clock"] == "measured"
    assert (
        min(
            row["real_time"],
            row["fraction_of_limit"],
            row["upload_seconds"],
            row["download_seconds"],
        )
        > 0
    )
