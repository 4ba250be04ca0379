"""`segsum profile`. Counts of calls are fixed, or the clock is made up, so no test is timed."""

import json
import re
import shutil
import subprocess

import pytest

BRIEF = "--benchmark_min_time=0.001"
ZIPF = ["--filter", "^ragged/zipf$", "--sizes", "4K"]


@pytest.fixture
def profile(segsum, tmp_path):
    """Returns what Google Benchmark wrote."""

    def run(*arguments, **options):
        segsum("profile", BRIEF, "--benchmark_out=out.json", *arguments, **options)
        return json.loads((tmp_path / "out.json").read_text())

    return run


@pytest.fixture
def trigger(case_file):
    """A workload of the size at which `moody` acts on its mood, and a sound one before it."""

    def case(name, rows):
        values = {"shape": [rows], "uniform": [0, 1], "seed": 1}
        inputs = {"values": values, "row_splits": [0, rows]}
        return {"name": name, "op": "ragged_sum", "dtype": "float32", "inputs": inputs}

    return ["--cases", case_file(case("sound", 100), case("trigger", 4321))]


def test_a_host_kernel_is_timed_by_the_librarys_real_time(profile, bench):
    written = profile("--impl", "openmp", "--threads", 2, *ZIPF)
    [row] = written["benchmarks"]
    [benched] = bench("--impl", "openmp", *ZIPF, "--benchmark_dry_run")
    assert row["name"] == "openmp/ragged/zipf/float32/4096/process_time/real_time"
    assert row["bytes_per_second"] * row["real_time"] * 1e-9 == pytest.approx(benched["bytes"])
    assert "threads=2" in written["context"]["segsum_set_up"]
    assert "library_build_type" in written["context"]


@pytest.mark.parametrize("mood", ["", "on-a-device"])
def test_a_plugins_own_timer_gives_the_time(profile, plugin, trigger, mood):
    rows = profile("--impl", plugin("moody"), *trigger, env={"MOOD": mood})["benchmarks"]
    assert [row["real_time"] for row in rows] == pytest.approx([100e3, 4321e3])
    assert all(row["name"].endswith("/manual_time") and "label" not in row for row in rows)


def test_a_modelled_time_is_labelled_and_is_that_of_bench(profile, bench, segsum, tmp_path):
    written = profile("--impl", "xpu-sim", *ZIPF)
    [row], [benched] = written["benchmarks"], bench("--impl", "xpu-sim", *ZIPF)
    assert (row["label"], written["context"]["segsum_clock"]) == ("modelled", "modelled")
    assert (row["iterations"], row["time_unit"]) == (1, benched["time_unit"])
    assert row["real_time"] == pytest.approx(benched["real_time"])
    segsum("report", "out.json", "--csv", "out.csv")
    assert ",xpu-sim,ragged/zipf,float32,4096,pass,modelled," in (tmp_path / "out.csv").read_text()


def test_every_kind_of_workload_runs(profile):
    chosen = ["--filter", "^(bag/w128-weighted|dense/nchw-nhw|sorted/w3|unsorted/w1-1k)$"]
    rows = profile("--impl", "serial", *chosen, "--sizes", "256K")["benchmarks"]
    assert [row["name"].split("/")[1] for row in rows] == ["bag", "dense", "sorted", "unsorted"]


def test_a_gates_row_of_any_width_can_be_named(profile):
    chosen = ["--filter", "^sorted/max-plain-w100$", "--dtype", "float16", "--sizes", "4K"]
    [row] = profile("--impl", "serial", *chosen)["benchmarks"]
    assert row["name"].startswith("serial/sorted/max-plain-w100/float16/4096/")


def test_what_is_not_claimed_is_left_out(profile, plugin):
    chosen = ["--filter", "^(ragged/(zipf|w64)|sorted/w1)$", "--sizes", "4K,32K"]
    rows = profile("--impl", plugin("steady"), *chosen, env={"MAX_WIDTH": "1"})["benchmarks"]
    assert [row["name"].split("/")[1:5] for row in rows] == [["ragged", "zipf", "float32", "4096"]]


@pytest.mark.parametrize("place", ["", "on-a-device"])
@pytest.mark.parametrize(
    ("mood", "words"),
    [
        ("wrong", "small integers"),
        ("slightly-wrong", "small integers"),
        ("wrong-after-ten", "after the timed calls"),
        ("replays", "before the timed calls: "),
        ("faults-when-timed", "answered device_fault"),
        ("declines", "answered unsupported"),
    ],
)
def test_a_wrong_kernel_fails_and_gets_no_time(profile, plugin, trigger, mood, place, words):
    chosen = ["--impl", plugin("moody"), *trigger, "--benchmark_repetitions=12"]
    rows = profile(*chosen, env={"MOOD": f"{mood} {place}"}, status=1)["benchmarks"]
    runs = [row for row in rows if row["run_type"] == "iteration"]
    assert not any(row.get("error_occurred") for row in runs[:12])
    assert "/trigger/" in runs[-1]["name"] and words in runs[-1]["error_message"]


def test_an_output_that_the_timed_calls_did_not_write_fails(segsum, plugin, trigger):
    chosen = ["--impl", plugin("moody"), *trigger, "--filter", "trigger", BRIEF]
    done = segsum("profile", *chosen, env={"MOOD": "idles-when-timed"}, status=1)
    assert re.search(r"FAIL  moody/trigger/.*\n +after the timed .* never written", done.stderr)


def test_a_timer_that_gives_no_time_fails(segsum, plugin):
    done = segsum("profile", "--impl", plugin("moody"), *ZIPF, env={"MOOD_TIMER": "0"}, status=1)
    assert "its timer gave 0 seconds" in done.stderr


def test_a_workload_that_cannot_be_run_is_no_pass(segsum, plugin, trigger):
    chosen = ["--impl", plugin("moody"), *trigger, BRIEF]
    done = segsum("profile", *chosen, env={"MOOD": "too-much-work"}, status=2)
    assert "skipped: too much work" in done.stdout and "1 of 2 workloads" in done.stderr


def test_a_plugin_that_exits_is_no_pass(segsum, source, tmp_path):
    text = (source / "sdk/templates/plugin.c").read_text()
    text += "#include <stdlib.h>\n__attribute__((constructor)) static void quit(void) { exit(0); }"
    compiler = ["cc", "-xc", "-", "-shared", "-fPIC", f"-I{source}/include", "-o", "quits.so"]
    subprocess.run(compiler, input=text, text=True, cwd=tmp_path, check=True)
    assert "before the run was over" in segsum("profile", "--impl", "quits.so", status=2).stderr


def test_the_flags_and_reporters_are_the_librarys(segsum, profile):
    chosen = ["--impl", "serial", "--filter", "^ragged/(zipf|giant)$", "--sizes", "4K"]
    listed = segsum("profile", *chosen, "--benchmark_list_tests", "--benchmark_filter=-zipf").stdout
    assert listed == "serial/ragged/giant/float32/4096/process_time/real_time\n"
    printed = segsum("profile", *chosen, BRIEF, "--benchmark_format=csv").stdout
    assert printed.startswith("name,iterations,real_time,") and printed.count("\n") == 3

    flags = ["repetitions=3", "enable_random_interleaving=true", "report_aggregates_only=true"]
    written = profile(*chosen, *(f"--benchmark_{flag}" for flag in [*flags, "context=by=me"]))
    assert [row["aggregate_name"] for row in written["benchmarks"]].count("median") == 2
    assert written["context"]["by"] == "me"


def test_a_name_stays_text(segsum, case_file):
    inputs = {"values": [1, 2], "row_splits": [0, 2]}
    cases = case_file(
        {"name": "a##[error]b", "op": "ragged_sum", "dtype": "int32", "inputs": inputs}
    )
    printed = segsum("profile", "--impl", "serial", "--cases", cases, BRIEF).stdout
    assert "serial/a" in printed and "##[" not in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name one plugin"),
        ("--impl serial --impl openmp", "name one plugin"),
        ("--impl kernel.py", "compiled plugins only"),
        ("--impl notes.so", "not a loadable plugin"),
        ("--impl notes.so --benchmark_out=notes.so", "would overwrite an input"),
        ("--impl serial --impl-option colour=red", "colour"),
        ("--impl serial --device 3", "no device 3"),
        ("--impl serial --filter nonesuch", "no workload is selected"),
        ("--impl serial --sizes 1K --benchmark_filter=nonesuch", "matches no name"),
        ("--impl serial --benchmark_nonesuch=1", "does not take '--benchmark_nonesuch=1'"),
        ("--impl serial --benchmark_repetitions=few", "does not take"),
        ("--impl serial --benchmark_format=xml", "refuses the value"),
    ],
)
def test_bad_usage_names_its_cause(segsum, tmp_path, arguments, cause):
    for name in "kernel.py", "notes.so":
        (tmp_path / name).write_text("text")
    assert cause in segsum("profile", *arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("environment", "cause"),
    [({"MOOD": "clockless"}, "it has no clock"), ({"KERNELS": "2"}, "claims none of these")],
)
def test_a_plugin_with_nothing_to_time_is_refused(segsum, plugin, environment, cause):
    done = segsum("profile", "--impl", plugin("moody"), *ZIPF, env=environment, status=2)
    assert cause in done.stderr


def test_nothing_else_needs_google_benchmark(build, tmp_path):
    for binary in "bin/segsum", "lib/libsegsum.so", "libexec/segsum/segsum-worker":
        assert b"benchmark" not in subprocess.check_output(["readelf", "--dynamic", build / binary])
    (tmp_path / "bin").mkdir()
    program = shutil.copy(build / "bin/segsum", tmp_path / "bin")
    command = [program, "profile", "--impl", build / "lib/segsum/serial.so"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "install libbenchmark-dev" in done.stderr
