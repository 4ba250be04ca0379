"""Times come from a plugin's made-up timer, or are not looked at."""

import json

import pytest

GIANT = ["--filter", "ragged/giant"]
QUICK = "--benchmark_min_time=1x"


def test_every_workload_runs(bench):
    rows = bench("--impl", "openmp", "--sizes", "4M", "--cold", QUICK)
    assert len({row["case"] for row in rows}) == len(rows) == 22
    assert all(row["dtype"] == "float32" and row["fraction_of_limit"] > 0 for row in rows)


def test_a_row_has_the_plugins_time_and_the_cases_bytes(bench, plugin, tmp_path):
    rows = bench("--impl", plugin("steady"), *GIANT, "--sizes", "2K,1000", "--label", "desk")
    assert [row["run_name"] for row in rows] == [
        f"steady/ragged/giant/float32/{size}/manual_time" for size in (1000, 2048)
    ]
    for row in rows:
        assert row["time_unit"] == "ns"
        for key in ("real_time", "time_low", "time_high"):
            assert row[key] == pytest.approx(1000 * row["size"])
        assert row["bytes"] == 4 * row["size"] + 2 * 8 + 4
        assert row["bytes_per_second"] == pytest.approx(row["bytes"] / row["real_time"] * 1e9)
        assert "upload_seconds" not in row
    context = json.loads((tmp_path / "bench.json").read_text())["context"]
    assert (context["format"], context["kind"], context["machine"]["label"]) == (1, "bench", "desk")
    assert context["shard"] == {"index": 1, "count": 1}


def test_a_device_has_transfers_and_no_limit_without_a_probe(segsum, bench, plugin):
    arguments = ["--impl", plugin("deferred"), *GIANT, "--sizes", "1K", QUICK]
    [row] = bench(*arguments)
    assert row["upload_seconds"] > 0 and row["download_seconds"] > 0
    assert "fraction_of_limit" not in row
    assert "cannot empty its caches" in segsum("bench", *arguments, "--cold", status=2).stderr


@pytest.mark.parametrize(
    ("mood", "status", "cause"),
    [
        ("wrong", "fail", "after the timed calls: output[0] is -1"),
        ("slightly-wrong", "fail", "small integers"),
        ("idles-when-timed", "fail", "never written"),
        ("declines", "fail", "declined"),
        ("crashes", "crash", "SIGABRT"),
    ],
)
def test_no_time_without_a_right_output(bench, plugin, tmp_path, mood, status, cause):
    arguments = ["--impl", plugin("moody"), *GIANT, "--sizes", "4321,5000"]
    assert [row["size"] for row in bench(*arguments, status=1, env={"MOOD": mood})] == [5000]
    [row] = json.loads((tmp_path / "bench.json").read_text())["untimed"]
    assert (row["size"], row["status"]) == (4321, status)
    assert cause in row["message"]


@pytest.mark.parametrize(
    ("mood", "status", "cause"), [("timeless", 1, "gave 0 seconds"), ("clockless", 2, "no clock")]
)
def test_no_time_without_a_clock(segsum, plugin, mood, status, cause):
    done = segsum(
        "bench", "--impl", plugin("moody"), *GIANT, "--sizes=1K", status=status, env={"MOOD": mood}
    )
    assert cause in done.stdout + done.stderr


def test_modelled_times_are_only_given_on_request(bench, plugin):
    arguments = [*GIANT, "--sizes", "1K", QUICK]
    assert {row["clock"] for row in bench(*arguments)} == {"measured"}
    [row] = bench("--impl", plugin("moody"), *arguments, env={"MOOD": "modelled"})
    assert (row["clock"], row["label"], row["iterations"]) == ("modelled", "modelled", 1)


def test_google_benchmarks_flags(segsum, plugin, tmp_path):
    printed = segsum(
        *["bench", "--impl", plugin("steady"), "--sizes", "1K"],
        *[
            "--benchmark_filter=giant/float32",
            "--benchmark_repetitions=3",
            "--benchmark_min_time=7x",
        ],
        *["--benchmark_format=json", "--benchmark_out=out.json", "--benchmark_context=kind=mine"],
    ).stdout
    result = json.loads(printed, parse_constant=pytest.fail)
    rows = result["benchmarks"]
    assert rows == json.loads((tmp_path / "out.json").read_text())["benchmarks"]
    assert [row["iterations"] for row in rows[:3]] == [7, 7, 7]
    assert {row["aggregate_name"]: row["real_time"] for row in rows[3:]} == pytest.approx(
        {"mean": 1024000, "median": 1024000, "stddev": 0, "cv": 0}, abs=0.1
    )
    assert (result["context"]["kind"], result["context"]["kind_"]) == ("bench", "mine")


def test_the_librarys_variables_neither_list_nor_write(bench, plugin, tmp_path):
    env = {"BENCHMARK_LIST_TESTS": "true", "BENCHMARK_OUT": "theirs.json"}
    assert len(bench("--impl", plugin("steady"), *GIANT, "--sizes=1K", QUICK, env=env)) == 1
    assert not (tmp_path / "theirs.json").exists()


def test_dtypes_are_timed_on_request(bench):
    rows = bench("--impl=serial", *GIANT, "--sizes=1K", "--dtype=int64", "--dtype=float64", QUICK)
    assert [row["dtype"] for row in rows] == ["float64", "int64"]


def test_shards_together_are_the_whole(segsum):
    def names(*more):
        return segsum("bench", "--impl=serial", "--benchmark_list_tests", *more).stdout.split()

    shards = [names("--shard", f"{k}/5") for k in range(1, 6)]
    assert sorted(sum(shards, [])) == sorted(names())
    assert all(sum("/67108864/" in name for name in shard) in (4, 5) for shard in shards)


def test_sizes_that_fit_the_cache_get_a_warning(segsum, plugin):
    done = segsum("bench", "--impl", plugin("steady"), *GIANT, "--sizes", "1K")
    assert "fits the cache" in done.stderr
