"""bfloat16 as ml_dtypes has it, in the package's functions and in Python plugins."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import segsum

REQUIREMENT = "ml_dtypes==0.5.3"  # later ones need a later NumPy than Debian 12's


@pytest.fixture(scope="module")
def bfloat16(build):
    """Debian has no package of ml_dtypes, so it is installed into the build folder."""
    folder = build / "tests/python-packages"
    if not (folder / "ml_dtypes").exists():
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--target", folder, REQUIREMENT], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        import ml_dtypes

        yield np.dtype(ml_dtypes.bfloat16)


def test_it_is_added_in_float32_and_keeps_its_dtype(bfloat16):
    ones = np.ones((4096, 2), bfloat16)
    for values in ones[:, 0], ones[:, 0].copy():
        result = segsum.ragged_sum(values, [0, 4096])
        assert (result.dtype, result.tolist()) == (bfloat16, [4096])
    with pytest.raises(segsum.Error, match="out is float16, but the result is bfloat16"):
        segsum.reduce_sum(ones, out=np.empty(2, np.float16))


@pytest.mark.parametrize("count", [3, 5000])
def test_a_saved_case_keeps_it(bfloat16, tmp_path, count):
    path, ones = tmp_path / "bag.json", np.ones(count, bfloat16)
    segsum.save_case(path, "embedding_bag", ones, np.arange(count), [0, count], weights=ones)
    assert json.loads(path.read_text())["cases"][0]["dtype"] == "bfloat16"
    [row] = segsum.check("serial", cases=path)
    assert (row["dtype"], row["status"]) == ("bfloat16", "pass")


PLUGIN = """
import ml_dtypes

CLAIMS = [{"kernels": ["axis"], "dtypes": ["bfloat16"]}]

def sum_axis(values, output):
    assert values.dtype == output.dtype == ml_dtypes.bfloat16
    return values.astype("float32").sum(axis=1).astype(values.dtype)
"""


def test_a_plugin_gets_and_returns_it(bfloat16, tmp_path):
    (tmp_path / "kernel.py").write_text(PLUGIN)
    segsum.save_case(tmp_path / "ones.json", "reduce_sum", np.ones((4096, 2), bfloat16))
    [row] = segsum.check(tmp_path / "kernel.py", cases=tmp_path / "ones.json")
    assert (row["impl"], row["status"]) == ("kernel", "pass")
