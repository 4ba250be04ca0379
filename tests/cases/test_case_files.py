"""Case files as people write them: read as meant, or refused with the place and the cause."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import numpy as np
import pytest
from case_faults import BEYOND_THE_SCHEMA, GOOD, OF_FORM, Case, changed, splits, values

Segsum = Callable[..., CompletedProcess[str]]
Check = Callable[..., list[dict[str, Any]]]
CaseFile = Callable[..., Path]
Refusal = Callable[..., str]

TEXT = """{"format": 1, "cases": [
  {"name": "größe", "op": "ragged_sum", "dtype": "int32",
   "inputs": {"values": [1, 2, 3, 1000], "row_splits": [0, 2, 2, 4]},
   "expect": {"output": [3, 0, 1003]}}]}
"""


@pytest.fixture
def refusal(segsum: Segsum, tmp_path: Path) -> Refusal:
    """The message with which `segsum check` refuses these cases, having written no results."""

    def run(cases: Path, *arguments: object) -> str:
        common = ["--impl", "serial", "--json", "results.json", "--cases", cases]
        message = segsum("check", *common, *arguments, status=2).stderr
        assert not (tmp_path / "results.json").exists()
        assert str(cases) in message
        return message

    return run


def passed(check: Check, cases: Path) -> list[str]:
    rows = check("--impl", "serial", "--cases", cases)
    return [row["case"] for row in rows if row["status"] == "pass"]


@pytest.mark.parametrize(("changes", "words"), OF_FORM + BEYOND_THE_SCHEMA)
def test_a_fault_is_named_with_its_case(
    refusal: Refusal, case_file: CaseFile, changes: Case, words: str
) -> None:
    message = refusal(case_file({**GOOD, "name": "sound"}, changed(changes)))
    assert 'cases.json: case "größe": ' in message
    assert words in message


@pytest.mark.parametrize("name", [None, "", 7, "two\nlines"])
def test_a_case_without_a_usable_name_is_counted(
    refusal: Refusal, case_file: CaseFile, name: object
) -> None:
    assert "cases.json: cases[1]: " in refusal(case_file(GOOD, changed({"name": name})))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t").rstrip(),
        TEXT.replace("ö", "\\u00f6"),
        TEXT.replace("1000", "1e3").replace("[0, 2,", "[0.0, 2.00,").replace(": 1,", ": 1.0,"),
        TEXT.replace("1000", '"1000"'),
        TEXT.replace('"format"', '"$schema": "case-file.schema.json", "note": "", "format"'),
    ],
)
def test_other_spellings_mean_the_same(check: Check, tmp_path: Path, text: str) -> None:
    path = tmp_path / "meine Fälle [1].txt"
    path.write_bytes(text.encode())
    assert passed(check, path) == ["größe"]


def test_pythons_bare_nan_and_infinity_are_read(check: Check, case_file: CaseFile) -> None:
    case = changed(values([math.inf, -math.inf, -math.inf, 1]))
    path = case_file({**case, "dtype": "float32", "expect": {"output": [math.nan, 0, -math.inf]}})
    assert "[NaN, 0, -Infinity]" in path.read_text()
    assert passed(check, path) == ["größe"]


def with_text(old: str, new: str) -> bytes:
    return TEXT.replace(old, new, 1).encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf\r\n", "the file is empty"),
        (TEXT.encode("utf-16"), "UTF-16 or UTF-32; save it as UTF-8"),
        (TEXT.encode("utf-16-le"), "UTF-16 or UTF-32; save it as UTF-8"),
        (TEXT.encode("cp1252"), "line 2, column 15: byte 0xF6 is not UTF-8"),
        (with_text("1000]", "1000,]"), "line 3, column 39: remove this comma before ]"),
        (with_text("1000]", "1000,]").replace(b"\n", b"\r\n"), "line 3, column 39: "),
        (with_text('größe",', 'größe"'), "line 2, column 20: syntax error"),
        (with_text('"op"', "'op'"), "line 2, column 21: strings go in double quotes"),
        (with_text('"op"', "op"), "line 2, column 21: op is not a number"),
        (with_text('"op"', "“op”"), "line 2, column 21: a character that JSON allows only in"),
        (with_text("1000", "0x10"), "line 3, column 35: 0x10 is not a number"),
        (with_text("1000", "None"), "None is not a number"),
        (with_text("[\n", "[ // mine\n"), "line 1, column 26: JSON has no comments"),
        (with_text("größe", "C:\\data"), "line 2, column 15: unknown escape"),
        (with_text("größe", "a\\u0000b"), "a string cannot hold \\u0000"),
        (with_text('"int32"', '"int32'), "line 2, column 50: this string is not closed"),
        (TEXT.encode()[:-3], "the text ends too early"),
        (TEXT.encode() * 2, "line 5, column 1: more text follows"),
        (with_text('"op"', '"dtype": "int64", "op"'), 'duplicate key "dtype" in "größe"'),
        (b"[" * 100_000, "nested more than 64 deep"),
        (b"[1, 2, 3]", "this is no case file"),
        (b'{"cases": []}', 'missing key "format"'),
        (b'{"format": 1, "cases": {}}', "cases: expected an array, found an object"),
        (b'{"format": 2, "suites": []}', "format: 2 needs a newer segsum"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_text_is_refused_with_its_place(
    refusal: Refusal, tmp_path: Path, content: bytes, words: str
) -> None:
    (tmp_path / "cases.json").write_bytes(content)
    assert words in refusal(tmp_path / "cases.json")


def test_a_folder_gives_its_visible_json_files(
    check: Check, refusal: Refusal, case_file: CaseFile, tmp_path: Path
) -> None:
    folder = tmp_path / "suite"
    assert "No such file or directory" in refusal(folder)
    folder.mkdir()
    (folder / "._a.json").write_bytes(b"\0\5\26\7")
    (folder / "a.json~").write_text("{")
    assert "has no .json file" in refusal(folder)
    case_file({**GOOD, "name": "second"}, name="suite/b.JSON")
    case_file({**GOOD, "name": "first"}, name="suite/a.json")
    assert passed(check, folder) == ["first", "second"]

    case_file({**GOOD, "name": "first"}, name="suite/c.json")
    words = f'c.json: case "first": name: duplicate of an earlier case in {folder}/a.json'
    assert words in refusal(folder)


def test_npy_files_lie_beside_the_case_and_give_its_dtype(
    check: Check, refusal: Refusal, case_file: CaseFile, tmp_path: Path
) -> None:
    (tmp_path / "suite").mkdir()
    np.save(tmp_path / "suite/values.npy", np.array([1, 2, 3, 4], ">f4"))
    np.save(tmp_path / "indptr.npy", np.array([0, 2, 2, 4], np.int32))
    inputs = {"values": {"file": "values.npy"}, "row_splits": {"file": "../indptr.npy"}}
    case = changed({"dtype": None, "inputs": inputs, "expect": {"output": [3, 0, 7]}})
    (row,) = check("--impl", "serial", "--cases", case_file(case, name="suite/a.json"))
    assert (row["dtype"], row["status"]) == ("float32", "pass")
    message = refusal(case_file({**case, "dtype": "float64"}, name="suite/a.json"))
    assert "values.npy: its dtype is float32, but float64 is asked for" in message


@pytest.mark.parametrize(
    "expect", [{"output": [3, 0, 8]}, {"output": [3, 7]}, {"error": "splits_end"}]
)
def test_a_wrong_expectation_is_the_files_fault(
    refusal: Refusal, case_file: CaseFile, expect: Case
) -> None:
    assert "größe" in refusal(case_file({**GOOD, "expect": expect}))


def test_json_may_have_64_mib_and_no_more(check: Check, refusal: Refusal, tmp_path: Path) -> None:
    path = tmp_path / "cases.json"
    path.write_bytes(TEXT.encode().ljust(64 << 20))
    assert passed(check, path) == ["größe"]
    with path.open("a") as file:
        file.write(" ")
    assert "larger than 64 MiB" in refusal(path)
    path.unlink()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (values({"shape": [1 << 40], "fill": 1}), "past the memory limit of 1048576"),
        (values({"shape": [1 << 40, 1 << 40], "fill": 1}), "too large for any memory"),
        (splits({"shape": [1 << 17], "fill": 0}), "inputs.row_splits: shape [131072] is too large"),
    ],
)
def test_a_case_past_the_memory_limit_is_never_built(
    refusal: Refusal, case_file: CaseFile, changes: Case, words: str
) -> None:
    assert words in refusal(case_file(changed(changes)), "--max-memory", "1M")


def test_a_trillion_segments_are_refused_without_being_counted(
    refusal: Refusal, case_file: CaseFile
) -> None:
    inputs = {
        "values": {"shape": [10**10], "fill": 0},
        "row_splits": {"lengths": {"fixed": 1, "empty": 0.999}, "seed": 1},
    }
    message = refusal(case_file(changed({"inputs": inputs})), "--max-memory", 8 * 10**12)
    assert "inputs.row_splits: shape [" in message


def test_a_run_is_saved_as_a_case_that_can_be_moved(
    segsum: Segsum, check: Check, tmp_path: Path
) -> None:
    np.save(tmp_path / "values.npy", np.arange(6000.0).reshape(3000, 2))
    (tmp_path / "ids.json").write_text(json.dumps([2, -1, 0] * 1000))
    (tmp_path / "saved").mkdir()
    inputs = ["--values", "values.npy", "--segment-ids", "ids.json", "--num-segments", 4]
    segsum("run", "unsorted_segment_sum", *inputs, "--save-case", "saved/mine.json")
    (tmp_path / "values.npy").unlink()
    path = (tmp_path / "saved").rename(tmp_path / "moved") / "mine.json"
    (case,) = json.loads(path.read_text())["cases"]
    assert case["attrs"] == {"num_segments": 4}
    assert np.load(path.parent / case["inputs"]["values"]["file"])[2999, 1] == 5999
    assert passed(check, path) == ["mine"]
