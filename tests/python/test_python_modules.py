"""How a module is found, loaded and held to the interface."""

import re
import textwrap

import numpy as np
import pytest


def test_the_template_and_the_page_show_one_plugin(source, check):
    template = source / "sdk/templates/plugin.py"
    assert template.read_text() in (source / "docs/tutorials/python.md").read_text()
    assert len(template.read_text().splitlines()) <= 10
    rows = check("--impl", template, "--filter", "empty")
    assert sum(row["impl"] == "plugin" and row["status"] == "pass" for row in rows) > 20


def test_the_numpy_peer_keeps_its_claims(source, check, affordable):
    rows = check("--impl", source / "bench/peers/numpy/plugin.py", "--dtype=float32", *affordable)
    assert sum(row["impl"] == "numpy" and row["status"] == "pass" for row in rows) > 200


def test_every_part_of_a_claim_reaches_the_host(segsum, tmp_path):
    module = '''
    """The first line.

    Not this one."""
    NAME = "mine"
    CLAIMS = [
        {"kernels": ["ragged", "axis"], "dtypes": ["int32", "float64"], "accuracy": "bounded",
         "deterministic": True, "int32_indices": True, "max_width": 7,
         "batch_invariant": True, "width_multiple": 3},
        {"kernels": ["sorted"], "dtypes": ["int64"], "validates_indices": True,
         "deterministic": False, "max_elements": 2**40},
        {"kernels": ["sorted_no_gaps"], "dtypes": ["float32"], "needs_zeroed_output": True},
        {"kernels": ["unsorted"], "dtypes": ["float32"], "flushes_subnormals": True,
         "needs_non_negative_ids": True, "alignment": 32},
    ]
    sum_ragged = sum_axis = sum_sorted = sum_sorted_no_gaps = sum_unsorted = print

    class Device:
        def __init__(self, index, thread_count, *, tile="8"):
            self.name, self.driver = "Abacus", "Beads 2"
            self.configuration = f"{thread_count} hands, tile {tile}"
    '''
    (tmp_path / "kernel.py").write_text(textwrap.dedent(module))
    listed = segsum("list", "--impl", "kernel.py", "--threads", 3, "--impl-option", "tile=a=b")
    assert re.sub(r"Python \S+, NumPy \S+", "VERSIONS", " ".join(listed.stdout.split())) == (
        "mine: The first line. device Abacus driver Beads 2, VERSIONS set-up 3 hands, tile a=b "
        "clock measured claims ragged, axis in int32, float64: bounded, deterministic, "
        "batch-invariant, int32 indices, width a multiple of 3, width up to 7 "
        "claims sorted in int64: any order, validates indices, "
        "up to 1099511627776 elements claims sorted-no-gaps in float32: any order, needs a zeroed "
        "output claims unsorted in float32: any order, flushes subnormals, "
        "needs non-negative ids, needs 32-byte alignment"
    )


DEVICE = "class Device:\n def __init__(self, index, thread_count, *, tile='8'): pass\n"
WITHOUT_ML_DTYPES = "import sys; sys.modules['ml_dtypes'] = None\n"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("del CLAIMS", "it needs a list of claims"),
        ("CLAIMS = CLAIMS[0]", "it needs a list of claims"),
        ("CLAIMS = ['ragged']", "CLAIMS[0] must be a dict"),
        ("CLAIMS *= 1000", "it has 1000 claims"),
        ("CLAIMS[0]['determinstic'] = True", "'determinstic' is none of kernels"),
        ("CLAIMS[0]['deterministic'] = 'no'", "must be True or False"),
        ("CLAIMS[0]['dtypes'] = 'float32'", "['dtypes'] must list one or more of int32"),
        ("CLAIMS[0]['kernels'] = ~0", "['kernels'] must list one or more of ragged"),
        ("CLAIMS[0]['dtypes'] = ['float8']", "'float8' is none of int32"),
        ("CLAIMS[0]['reductions'] = ['amax']", "'amax' is none of sum, mean, max, min"),
        ("CLAIMS[0]['reductions'] = ['sum', 'max']", "has no function max_ragged"),
        ("CLAIMS[0]['empties'] = []", "['empties'] must list one or more of identity"),
        (
            "CLAIMS[0].update(reductions=['max'], empties=['zero', 'finite']); max_ragged = add",
            "max_ragged needs a parameter named empty",
        ),
        (WITHOUT_ML_DTYPES + "CLAIMS[0]['dtypes'] = ['bfloat16']", "install it there"),
        ("CLAIMS[0]['accuracy'] = 'exact'", "'exact' is none of any_order, bounded"),
        ("CLAIMS[0]['max_width'] = 2**64", "must be a positive 64-bit integer"),
        ("CLAIMS[0]['kernels'].append('axis')", "has no function sum_axis"),
        ("MAX_THREADS = -1", "MAX_THREADS must be a positive"),
        ("NAME = 7", "NAME must be a string"),
        ("Device = 'cuda'", "Device must be a class"),
        (DEVICE + " def synchronize(self): pass", "'synchronize' is none of count, close, synch"),
        (DEVICE + " def allocate(self, size): pass", "also needs upload, download, view"),
        (DEVICE + " count = staticmethod(lambda: 0)", "there is no device 0: it has 0"),
        ("class Device:\n def __init__(self, *_): raise OSError('no driver')", "no driver"),
        ("import no_such_library", "set SEGSUM_PYTHON"),
        ("def broken(:", 'kernel.py", line 11'),
        ("raise SystemExit(0)", "importing it raised SystemExit"),
    ],
)
def test_a_module_that_cannot_be_used_is_refused(segsum, plugin, three_rows, code, words):
    assert words in segsum("check", "--impl", plugin(code), *three_rows, status=2).stderr


def test_a_module_gets_only_the_dtypes_and_reductions_that_it_names(check, plugin, case_file):
    inputs = {"values": [1, 2], "row_splits": [0, 2]}
    case = {"op": "ragged_reduce", "dtype": ["float32", "float16", "bfloat16"], "inputs": inputs}
    cases = ({**case, "name": name, "attrs": {"reduction": name}} for name in ("sum", "max"))
    module = plugin(WITHOUT_ML_DTYPES, "max_ragged = None")
    rows = check("--impl", module, "--cases", case_file(*cases))
    assert [(row["case"], row["dtype"]) for row in rows if row["status"] != "skip"] == [
        ("sum", "float32")
    ]


@pytest.mark.parametrize(("code", "known"), [("", "none"), (DEVICE, "tile")])
def test_an_unknown_option_is_refused(segsum, plugin, code, known):
    done = segsum("list", "--impl", plugin(code), "--impl-option", "index=1", status=2)
    assert f"unknown option 'index': kernel takes {known}" in done.stderr


def test_a_missing_interpreter_is_named(segsum, plugin):
    done = segsum("check", "--impl", plugin(), env={"SEGSUM_PYTHON": "./absent"}, status=2)
    assert "kernel.py is unavailable: cannot run ./absent; set SEGSUM_PYTHON" in done.stderr


def test_python3_on_the_path_is_the_default(check, plugin, three_rows, interpreter, tmp_path):
    (tmp_path / "python3").write_text(f'#!/bin/sh\n: >used\nexec "{interpreter}" "$@"\n')
    (tmp_path / "python3").chmod(0o755)
    check("--impl", plugin(), *three_rows, env={"SEGSUM_PYTHON": "", "PATH": str(tmp_path)})
    assert (tmp_path / "used").exists()


def test_a_module_imports_its_neighbours_and_is_not_main(check, plugin, three_rows, tmp_path):
    (tmp_path / "my 'kernels'").mkdir()
    plugin(name="my 'kernels'/table.py")
    code = "from table import sum_ragged\nassert __name__ != '__main__'"
    path = plugin(code, name="my 'kernels'/top.py")
    [row] = check("--impl", path, *three_rows, "--wrap", "WRAPPED=1")
    assert (row["impl"], row["status"]) == ("top", "pass")


def test_run_prints_the_sums(segsum, plugin, tmp_path):
    np.save(tmp_path / "values.npy", np.float32([1, 2, 3, 4]))
    np.save(tmp_path / "splits.npy", np.int64([0, 2, 2, 4]))
    inputs = "--values", "values.npy", "--row-splits", "splits.npy"
    segsum("run", "ragged_sum", "--impl", plugin(), *inputs, "--out", "sums.npy")
    assert np.load(tmp_path / "sums.npy").tolist() == [3, 0, 7]


def test_a_run_compiles_a_module_once_for_all_its_workers(bench, plugin, three_rows, tmp_path):
    (tmp_path / "helper.py").write_text("ANSWER = 42\n")
    code = """
    import sys

    def note(event, arguments):
        if event == "compile" and str(arguments[1]).endswith("helper.py"):
            print("compiled", file=log, flush=True)

    log = open("log", "a")
    sys.addaudithook(note)
    import helper

    print(helper.ANSWER, file=log, flush=True)
    """
    options = ["--impl", plugin(code), *three_rows, "--benchmark_min_time=2x"]
    bench(*options, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (tmp_path / "log").read_text().split() == ["compiled", "42", "42", "42"]
    assert not (tmp_path / "__pycache__").exists()


def test_a_module_that_changes_is_compiled_again(bench, plugin, three_rows, tmp_path):
    (tmp_path / "helper.py").write_text("ANSWER = 1\n")
    code = """
    import helper, pathlib

    with open("log", "a") as log:
        print(helper.ANSWER, file=log)
    pathlib.Path("helper.py").write_text("ANSWER = 2\\n")
    """
    options = ["--impl", plugin(code), *three_rows, "--benchmark_min_time=2x"]
    bench(*options, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (tmp_path / "log").read_text().split() == ["1", "2", "2"]
