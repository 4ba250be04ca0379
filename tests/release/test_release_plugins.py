"""What was written for the first release works unchanged, and is asked nothing new."""

import json
import shlex
import sys

import pytest

# That release's cases are 1,017 with their dtypes, of which these reach a kernel.
RELEASED_KERNEL_CASES = 932
OPTIONAL = "half", "bag", "mean", "max", "min"


@pytest.fixture
def plugins(build):
    return build / "tests/release/plugins"


def own_rows(rows):
    return [row for row in rows if row["impl"] != "core"]


@pytest.mark.parametrize(("made", "abi"), [("released", "ABI 1"), ("recompiled", "a later ABI")])
def test_claiming_everything_still_passes_strict(segsum, check, plugins, made, abi):
    impl = ["--impl", plugins / f"{made}-everything.so"]
    assert segsum("list", *impl).stdout.startswith(f"everything: {abi}\n")
    rows = own_rows(check(*impl, "--strict", "--no-sweeps", "--random", 50, "--seed", 1))
    assert {row["status"] for row in rows} == {"pass"}
    assert len(rows) >= RELEASED_KERNEL_CASES + 50
    assert not any(tag in OPTIONAL for row in rows for tag in row["tags"])
    assert [row["case"] for row in rows if "random" in row["tags"]] == [
        f"random/1/{number}" for number in range(50)
    ]
    swept = check(*impl, "--strict", "--filter", "^sweep/width/[^/]*/3$")
    assert [row["status"] for row in swept] == ["pass"] * 5 * 4


@pytest.mark.parametrize(
    "name",
    [
        "released-plugin.so",
        "recompiled-plugin.so",
        "recompiled-xpu.so",
        "recompiled-cuda-emulated.so",
        "plugin.py",
    ],
)
def test_a_template_passes(check, plugins, source, name):
    folder = source / "tests/release/templates" if name == "plugin.py" else plugins
    chosen = ["--impl", folder / name, "--filter", "^(ragged|subarrays|half|bag)-"]
    rows = own_rows(check(*chosen, env={"SEGSUM_PYTHON": sys.executable}))
    assert sum(row["status"] == "pass" for row in rows) > 50
    assert not any(tag in OPTIONAL for row in rows for tag in row["tags"])


# The sizes are those that the release gave.
@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("--filter '^ragged-three-rows$' --dtype int64", 6),
        ("--filter '^large-ragged-wide$' --dtype float32", 6007 * 37),
        ("--random 1 --seed 1 --filter '^random/1/0$' --dtype float32", 16128),
        ("--random 42 --seed 1 --filter '^random/1/41$' --dtype int64", 186),
        ("--random 500 --seed 1 --filter '^random/1/499$' --dtype float32", 15862),
    ],
)
def test_a_rerun_line_gives_its_one_case(check, plugins, line, size):
    impls = ["--impl", "serial", "--impl", plugins / "released-everything.so"]
    rows = check("--strict", *impls, *shlex.split(line))
    assert [(row["status"], row["size"]) for row in rows] == [("pass", size)] * 2


def test_a_saved_failure_still_runs(check, plugins, tmp_path):
    saved = {"name": "mine.long.float32", "op": "ragged_sum", "dtype": "float32", "note": "wrong"}
    saved["inputs"] = {
        "values": {"shape": [3], "data": [1, "nan", 0.5]},
        "row_splits": {"shape": [3], "data": [0, 2, 3]},
    }
    (tmp_path / "saved.json").write_text(json.dumps({"format": 1, "cases": [saved]}))
    [row] = check("--strict", "--impl", plugins / "released-plugin.so", "--cases", "saved.json")
    assert (row["case"], row["status"]) == (saved["name"], "pass")
