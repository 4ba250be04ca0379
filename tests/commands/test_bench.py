"""Times come from a made-up clock, or are not looked at."""

import json
import re
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("made_up_clock")

GIANT = ["--filter", "ragged/giant"]
QUICK = "--benchmark_min_time=1x"


def test_every_workload_runs(bench):
    rows = bench("--impl", "openmp", "--sizes", "4M", "--cold", QUICK)
    assert len({row["case"] for row in rows}) == len(rows) == 34
    assert all(row["dtype"] == "float32" and row["fraction_of_limit"] > 0 for row in rows)
    assert all(("fraction_of_scatter_limit" in row) == ("unsorted" in row["tags"]) for row in rows)


def test_a_replay_shows_in_float16_too(bench, plugin, tmp_path):
    chosen = [*GIANT, "--sizes", "4321", "--dtype", "float16"]
    assert bench("--impl", plugin("moody"), *chosen, env={"MOOD": "halves"})
    bench("--impl", plugin("moody"), *chosen, env={"MOOD": "halves replays"}, status=1)
    assert "as if replayed" in (tmp_path / "bench.json").read_text()


def test_a_bag_has_the_bytes_that_it_gathers(bench, tmp_path):
    table = {"shape": [1000, 8], "fill": 1}
    inputs = {"values": table, "gather": [5, 5, 7], "row_splits": [0, 3], "weights": [1, 2, 3]}
    case = {"name": "bag", "op": "embedding_bag", "dtype": "float16", "inputs": inputs}
    (tmp_path / "bag.json").write_text(json.dumps({"format": 1, "cases": [case]}))
    [row] = bench("--impl", "serial", "--cases", "bag.json", QUICK)
    assert row["bytes"] == 3 * 8 * 2 + 3 * 8 + 2 * 8 + 3 * 2 + 8 * 2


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
        ("replays", "fail", "as if replayed"),
        ("replays on-a-device", "fail", "as if replayed"),
        ("wrong-after-ten", "fail", "right after the timed calls"),
        ("wrong-for-a-while", "fail", "right after the timed calls"),
        ("returns-early", "fail", "right after the timed calls"),
        ("declines", "fail", "declined"),
        ("crashes", "crash", "SIGABRT"),
    ],
)
def test_no_time_without_a_right_output(bench, plugin, tmp_path, mood, status, cause):
    arguments = ["--impl", plugin("moody"), *GIANT, "--sizes=4321,5000", "--benchmark_min_time=1"]
    assert [row["size"] for row in bench(*arguments, status=1, env={"MOOD": mood})] == [5000]
    [row] = json.loads((tmp_path / "bench.json").read_text())["untimed"]
    assert (row["size"], row["status"]) == (4321, status)
    assert cause in row["message"]


def test_no_time_without_a_clock(segsum, plugin):
    arguments = ["bench", "--impl", plugin("moody"), *GIANT, "--sizes=1K"]
    assert "no clock" in segsum(*arguments, status=2, env={"MOOD": "clockless"}).stderr
    assert "gave 0 seconds" in segsum(*arguments, status=1, env={"MOOD_TIMER": "0"}).stdout


@pytest.mark.parametrize(
    ("factor", "size", "found"),
    [
        *[(factor, 2000, "fail") for factor in (1e-9, 0.003, 0.59, 1.26, 1000)],
        *[(factor, 2000, "") for factor in (0.61, 1.24)],
        (1.26, 900, "fail"),
        (0.59, 900, "low timer"),
    ],
)
def test_a_timer_is_held_against_the_hosts_clock(bench, plugin, tmp_path, factor, size, found):
    arguments = ["--impl", plugin("moody"), *GIANT, "--sizes", size]
    rows = bench(*arguments, status=int(found == "fail"), env={"MOOD_TIMER": str(factor)})
    if found == "fail":
        [row] = json.loads((tmp_path / "bench.json").read_text())["untimed"]
        assert f"by the host's clock, {factor:.3g} times" in row["message"]
    else:
        assert rows[0].get("warning", "").split(":")[0] == found


def test_hangs_cost_only_the_rows_that_were_not_reached(bench, plugin, tmp_path):
    chosen = ["--filter=ragged/(fixed4|uniform8|zipf|giant)", "--sizes=1000,4321", "--timeout=2"]
    rows = bench("--impl", plugin("moody"), *chosen, status=1, env={"MOOD": "hangs"})
    assert [(row["size"], row["rounds"]) for row in rows] == [(1000, 12)] * 3
    untimed = json.loads((tmp_path / "bench.json").read_text())["untimed"]
    assert [row["status"] for row in untimed] == ["timeout"] * 3 + ["skip"] * 2


@pytest.mark.parametrize("last", range(38, 46))
def test_no_number_of_open_files_mixes_a_workers_printing_with_its_answers(
    build, plugin, tmp_path, last
):
    opening = "".join(f" {number}</dev/null" for number in range(3, last + 1))
    command = [build / "bin/segsum", "list", "--impl", plugin("moody")]
    subprocess.run(
        ["bash", "-c", f'MOOD=chatty "$@"{opening}', "-", *command], cwd=tmp_path, check=True
    )


def test_a_row_comes_from_rounds_of_fresh_processes(bench, plugin):
    [row] = bench("--impl", plugin("moody"), *GIANT, "--sizes=1000", env={"MOOD": "erratic"})
    assert row["rounds"] == 12
    assert row["round_times"] == pytest.approx([1.3e6, 0.8e6] * 6)
    assert [row["time_low"], row["time_high"]] == pytest.approx([0.8e6, 1.3e6])
    assert row["limit_low"] <= row["limit_bytes_per_second"] <= row["limit_high"]


def test_the_time_is_the_mean_of_a_round_so_stalls_count(bench, plugin):
    [row] = bench("--impl", plugin("moody"), *GIANT, "--sizes=64", env={"MOOD": "stalls"})
    assert row["real_time"] == pytest.approx(2 * 64000, rel=0.1)


@pytest.mark.parametrize(("pace", "word"), [(1.15, "slower"), (1.01, "tie"), (0.1, "faster")])
def test_each_is_compared_with_the_first(segsum, plugin, tmp_path, pace, word):
    both = ["--impl", plugin("steady"), "--impl", plugin("moody"), *GIANT, "--sizes=1K"]
    printed = segsum("bench", *both, "--json=b.json", env={"MOOD_PACE": str(pace)}).stdout
    assert f"{pace:#.3g} ({pace:#.3g} to {pace:#.3g}) {word}" in printed
    assert "model=0, 1 thread" in printed
    first, second = json.loads((tmp_path / "b.json").read_text())["benchmarks"]
    assert "baseline" not in first and second["baseline"] == "steady"
    assert [second[f"time_ratio{end}"] for end in ("_low", "", "_high")] == pytest.approx(
        [pace] * 3
    )


@pytest.mark.parametrize(
    ("mood", "size", "warning", "has_limit"),
    [
        ("on-a-device", 64, "launch-bound", False),
        ("on-a-device", 1000, "", False),
        ("on-a-device on-the-cpu", 64, "", True),
    ],
)
def test_a_device_is_told_from_the_hosts_processor(
    segsum, bench, plugin, mood, size, warning, has_limit
):
    [row] = bench("--impl", plugin("moody"), *GIANT, "--sizes", size, env={"MOOD": mood})
    assert row.get("warning", "").split(":")[0] == warning
    assert ("fraction_of_limit" in row) == has_limit
    assert ("launch-bound" in segsum("report", "bench.json").stdout) == bool(warning)


def test_a_device_for_one_process_can_be_checked_but_not_shared(segsum, plugin):
    both = ["--impl", plugin("steady"), "--impl", plugin("moody")]
    env = dict.fromkeys(["MOOD", "STEADY_MOOD"], "on-a-device exclusive")
    assert "exclusive mode" in segsum("bench", *both, *GIANT, status=2, env=env).stderr
    segsum("bench", *both[2:], *GIANT, "--sizes=1K", env=env)
    segsum("check", *both, "--filter=empty", "--no-sweeps", env=env)


def test_results_name_the_code_and_the_processor(segsum, bench, plugin, tmp_path):
    def context_of(path):
        bench("--impl", path, *GIANT, "--sizes=1K", QUICK, "--revision", "v1 <b>")
        return json.loads((tmp_path / "bench.json").read_text())["context"]

    (tmp_path / "copy.so").write_bytes(plugin("steady").read_bytes())
    contexts = [context_of(path) for path in (plugin("steady"), "./copy.so", plugin("moody"))]
    first, copy, other = (context["implementations"][0] for context in contexts)
    assert first["code_hash"] == copy["code_hash"] != other["code_hash"]
    assert first["revision"] == "v1 <b>"
    machine = contexts[0]["machine"]
    model = f"(family {machine['cpu_family']}, model {machine['cpu_model']})"
    assert model in segsum("report", "bench.json").stdout


def test_code_that_is_replaced_has_no_time(segsum, plugin, tmp_path):
    (tmp_path / "current.so").write_bytes(plugin("moody").read_bytes())
    (tmp_path / "next.so").write_bytes(plugin("steady").read_bytes())
    done = segsum(
        "bench", "--impl=./current.so", *GIANT, "--sizes=1K", status=1, env={"MOOD": "replaced"}
    )
    assert "current.so was replaced on disk" in done.stdout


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


@pytest.mark.parametrize(("flag", "count"), [("display", 7), ("report", 4)])
def test_only_one_flag_leaves_repetitions_out_of_the_file(bench, plugin, flag, count):
    flags = ["--benchmark_repetitions=3", f"--benchmark_{flag}_aggregates_only=true"]
    assert len(bench("--impl", plugin("steady"), *GIANT, "--sizes=1K", *flags)) == count


def test_aggregates_are_over_the_repetitions(bench, plugin):
    arguments = ["--impl", plugin("moody"), *GIANT, "--sizes=1000", QUICK]
    rows = bench(*arguments, env={"MOOD": "erratic", "BENCHMARK_REPETITIONS": "3"})
    deviation = 0.5e6 / 3**0.5
    assert [row["real_time"] for row in rows] == pytest.approx(
        [1.3e6, 0.8e6, 1.3e6, 3.4e6 / 3, 1.3e6, deviation, deviation / (3.4e6 / 3)]
    )


def test_the_least_time_is_spent(bench, plugin):
    both = ["--impl", plugin("steady"), "--impl", plugin("moody"), *GIANT, "--sizes=1K"]
    flags = ["--benchmark_min_time=0.6s", "--benchmark_min_warmup_time=0.01"]
    for row in bench(*both, *flags, env={"MOOD_PACE": "0.81"}):
        assert 0.6 <= row["iterations"] * row["real_time"] * 1e-9 < 1.2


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
    assert all(sum("/67108864/" in name for name in shard) in (6, 7) for shard in shards)


def test_a_shard_with_nothing_to_time_passes_if_another_has_some(segsum, bench, plugin):
    arguments = ["--impl", plugin("steady"), "--sizes=1K", "--shard=2/2", QUICK]
    assert bench(*arguments, *GIANT) == []
    assert "ran no workload" in segsum("bench", *arguments, "--filter=sorted", status=2).stderr


def test_sizes_that_fit_the_cache_get_a_warning(segsum, plugin):
    done = segsum("bench", "--impl", plugin("steady"), *GIANT, "--sizes=1K", "--json=b.json")
    assert "fits the cache" in done.stderr
    assert "fits the cache" in segsum("report", "b.json").stdout


@pytest.mark.parametrize("mood", ["erratic", "harried"])
def test_a_disturbed_run_says_so_before_its_table(segsum, plugin, tmp_path, mood):
    chosen = ["--impl", plugin("moody"), *GIANT, "--sizes=1000", "--html=page.html"]
    printed = segsum("bench", *chosen, env={"MOOD": mood}).stdout
    before, table = printed.split("\nworkload ")
    is_disturbed = mood == "harried"
    assert ("DISTURBED" in before and "up to 100%" in before) == is_disturbed
    assert (" 100%? " if is_disturbed else " 48% ") in table
    assert ("too disturbed to compare" in (tmp_path / "page.html").read_text()) == is_disturbed


def test_elements_a_second_stand_beside_bytes(segsum, plugin):
    chosen = ["--impl", plugin("moody"), *GIANT, "--sizes=1000", QUICK]
    heads, row = segsum("bench", *chosen, env={"MOOD_PACE": "0.002"}).stdout.splitlines()[2:4]
    assert heads.split()[6:8] == ["GB/s", "Gelem/s"]
    assert row.split()[7:9] == ["2.01", "0.50"]


def test_the_page_of_a_run_is_that_of_its_file(segsum, plugin, tmp_path):
    chosen = ["--impl", plugin("steady"), *GIANT, "--sizes=1K", QUICK]
    segsum("bench", *chosen, "--json=b.json", "--html=direct.html")
    segsum("report", "b.json", "--html=later.html")
    direct, later = (
        re.sub(r"\d\d:\d\d:\d\d", "", (tmp_path / f"{name}.html").read_text())
        for name in ("direct", "later")
    )
    assert direct == later


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--gpu=h100", "--impl-option=gpu=a100"], "both choose the GPU"),
        (["--gpu=h100", "--impl=serial"], "unknown option 'gpu'"),
        (["--html=bench.json"], "would overwrite a result file"),
        (["--html=no/page.html"], "no/page.html"),
    ],
)
def test_a_bad_gpu_or_page_is_refused(segsum, options, cause):
    assert cause in segsum("bench", *GIANT, "--sizes=1K", *options, status=2).stderr


def test_measured_times_cannot_pass_for_a_modelled_gpus(segsum, plugin):
    done = segsum("bench", "--impl", plugin("steady"), "--gpu=h100", *GIANT, status=2)
    assert "are not modelled" in done.stderr
