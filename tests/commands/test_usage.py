import shlex
import shutil

import pytest

COMMANDS = ["list", "check", "run", "bench", "gate", "profile", "report"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_parses(segsum, command):
    assert f"  {command} " in segsum("--help").stdout
    text = segsum(command, "--help").stdout
    assert text == segsum("help", command).stdout
    example = shlex.split(text.split("Example:")[1])
    assert example[:2] == ["segsum", command]
    assert segsum(*example[1:], "--help").stdout == text


def test_version(segsum):
    assert segsum("--version").stdout.startswith("segsum 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Usage"),
        ("chekc", "unknown command 'chekc'"),
        ("check --imp serial", "unknown option '--imp'"),
        ("check --sizes 1K", "unknown option '--sizes'"),
        ("check extra", "unexpected argument 'extra'"),
        ("check --json", "--json needs a value"),
        ("check --json --strict", "--json needs a value"),
        ("check --json a --json b", "--json is given twice"),
        ("check --json missing/out.json", "missing/out.json"),
        ("check --strict=no", "takes no value"),
        ("check --impl nonesuch", "no implementation is named 'nonesuch'"),
        ("check --impl ./nonesuch.so", "nonesuch.so"),
        ("check --impl serial --impl-option colour=red", "colour"),
        ("check --impl serial --impl-option colour", "KEY=VALUE"),
        ("check --impl serial --device 3", "device"),
        ("check --impl serial --filter nonesuch", "nothing ran"),
        ("check --impl serial --cases nonesuch.json", "nonesuch.json"),
        ("check --impl serial --seed 1", "--seed needs --random"),
        ("check --filter (", "--filter '('"),
        ("check --dtype float8", "float32"),
        ("check --shard 0/2", "K from 1 to N"),
        ("check --shard 3/2", "K from 1 to N"),
        ("check --threads 0", "from 1 to"),
        ("check --timeout nan", "above 0"),
        ("check --random -1", "from 1 to"),
        ("check --random 1 --seed -1", "from 0"),
        ("bench --sizes 1K,,2K", "such as"),
        ("bench --sizes 0", "such as"),
        ("bench --sizes 1.5M", "such as"),
        ("bench --sizes 99999999999T", "such as"),
        ("bench --sizes 1K,1T", "too_large"),
        ("bench --sizes 1", "least size"),
        ("bench --benchmark_nonesuch=1", "--benchmark_nonesuch"),
        ("bench --benchmark_min_time=soon", "seconds"),
        ("bench --benchmark_repetitions=0", "from 1 to"),
        ("bench --benchmark_time_unit=weeks", "expected ns"),
        ("bench --benchmark_out_format=csv", "segsum report"),
        ("bench --impl serial --benchmark_filter=nonesuch", "nothing ran"),
        ("gate --baseline serial", "--candidate"),
        ("gate --baseline serial --candidate serial --margin -1", "percentage"),
        ("gate --baseline serial --candidate serial --margin inf", "never fail"),
        ("gate --baseline serial --candidate serial --budget 0", "above 0"),
        ("gate --baseline serial --candidate serial --inconclusive maybe", "pass or fail"),
        ("gate --baseline serial --candidate serial --filter nonesuch", "nothing ran"),
    ],
)
def test_bad_usage_names_its_cause(segsum, tmp_path, arguments, cause):
    assert cause in segsum(*arguments.split(), status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check --cases mine/a.json --json mine/a.json", "would overwrite an input"),
        ("check --cases mine --json mine/a.json", "would overwrite an input"),
        ("check --impl mine/a.so --junit mine/a.so", "would overwrite an input"),
        ("check --json out --junit ./out", "--json and --junit both name"),
        ("bench --cases mine --benchmark_out=mine/a.json", "would overwrite an input"),
        ("gate --baseline mine/a.so --candidate serial --json mine/a.so", "overwrite an input"),
        ("run reduce_sum --values mine/a.json --out mine/a.json", "would overwrite an input"),
        ("run reduce_sum --values mine/a.json --save-case mine/a.json", "overwrite an input"),
        ("run reduce_sum --values mine/a.json --out b.json --save-case b.json", "both name"),
    ],
)
def test_an_output_never_takes_the_place_of_another_file(segsum, tmp_path, arguments, cause):
    files = [tmp_path / "mine/a.json", tmp_path / "mine/a.so"]
    (tmp_path / "mine").mkdir()
    for path in files:
        path.write_text("[1, 2]")
    assert cause in segsum(*arguments.split(), status=2).stderr
    assert [path.read_text() for path in files] == ["[1, 2]"] * 2


def test_list_shows_claims_and_why_one_is_unavailable(segsum, plugin, tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("narrow", "moody"):
        shutil.copy(plugin(name), tmp_path / "more")
    text = segsum("list", env={"SEGSUM_PLUGIN_PATH": "more", "MOOD": "unavailable"}).stdout
    names = [entry.split()[0].rstrip(":") for entry in text.split("\n\n")]
    assert names[:6] == ["serial", "openmp", "cuda", "cuda-sim", "opencl", "xpu-sim"]
    assert "int32 indices, needs a zeroed output, width up to 1" in text
    assert "unavailable: no such hardware" in text


@pytest.mark.parametrize("command", ["list", "check", "bench"])
def test_a_plugin_that_was_not_built_says_why(segsum, plugin, command):
    done = segsum(command, "--impl", plugin("unbuilt"), status=2)
    assert "built without its toolkit" in done.stdout + done.stderr


def test_a_file_that_is_no_plugin_is_refused(segsum, build, tmp_path):
    (tmp_path / "notes.so").write_text("not a shared object")
    assert "not a loadable plugin" in segsum("check", "--impl", "notes.so", status=2).stderr
    library = build / "lib/libsegsum.so"
    assert "segsum_get_plugin" in segsum("check", "--impl", library, status=2).stderr


def test_a_newer_plugin_is_refused(segsum, plugin):
    done = segsum("check", "--impl", plugin("moody"), status=2, env={"MOOD": "from-the-future"})
    assert "ABI 4" in done.stderr
