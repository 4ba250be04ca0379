"""The operators as Python functions."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import segsum

SOURCE = Path(__file__).resolve().parents[2]
SPLITS = [0, 2, 2, 4]


class Tensor:
    """Offers nothing but DLPack, as another library's tensor might."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def written_out(tensor, dtype):
    """A case's tensor, unless it needs a generator."""
    if isinstance(tensor, dict):
        if "data" not in tensor:
            return None
        return written_out(tensor["data"], tensor.get("dtype", dtype)).reshape(tensor["shape"])
    return np.array(tensor, object).astype(dtype)


def golden_cases():
    for path in sorted(SOURCE.glob("conformance/cases/*.json")):
        for case in json.loads(path.read_text())["cases"]:
            expect = case.get("expect", {})
            has_leeway = path.stem == "rounding" or "may-overflow" in case["name"]
            is_malformed = path.stem == "invalid-requests" or expect.get("error") == "bad_argument"
            if has_leeway or is_malformed or not expect:
                continue  # a signature refuses most invalid requests first
            for dtype in set(np.atleast_1d(case["dtype"])) - {"bfloat16"}:  # test_bfloat16.py
                inputs = {
                    name: written_out(tensor, dtype if name in ("values", "weights") else "int64")
                    for name, tensor in case["inputs"].items()
                }
                output = written_out(expect.get("output", 0), dtype)
                if all(array is not None for array in [*inputs.values(), output]):
                    yield case, inputs, output


def test_every_operator_gives_the_golden_results_and_errors():
    tried = set()
    for case, inputs, output in golden_cases():
        function, expect = getattr(segsum, case["op"]), case["expect"]
        attrs = {k: int(v) if k == "num_segments" else v for k, v in case.get("attrs", {}).items()}
        if "integers" in case.get("tags", []):
            attrs["wrap"] = True  # as the kernels do, which the cases are for
        if "error" in expect:
            with pytest.raises(segsum.Error) as caught:
                function(**inputs, **attrs)
            assert caught.value.name == expect["error"], case["name"]
            assert caught.value.position == expect.get("position"), case["name"]
        else:
            result = function(**inputs, **attrs)
            assert (result.dtype, result.shape) == (output.dtype, output.shape), case["name"]
            rtol = 1e-3 if output.dtype == np.float16 else 1e-6
            np.testing.assert_allclose(result, output, rtol=rtol, err_msg=case["name"])
        tried.add(case["op"])
    schema = json.loads((SOURCE / "docs/case-file.schema.json").read_text())
    assert tried == set(schema["definitions"]["case"]["properties"]["op"]["enum"])


def unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def field(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda array: array[::-1].copy()[::-1],
    "spaced": lambda array: np.repeat(array, 2, axis=0)[::2],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field": field,
    "list": np.ndarray.tolist,
    "subclass": lambda array: array.view(np.recarray),
    "dlpack": Tensor,
    "spaced dlpack": lambda array: Tensor(np.repeat(array, 2, axis=0)[::2]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_inputs_in_any_layout(layout):
    values, arrange = np.arange(12.0).reshape(4, 3), LAYOUTS[layout]
    sums = segsum.ragged_sum(arrange(values), arrange(np.array(SPLITS)))
    assert sums.tolist() == [[3, 5, 7], [0, 0, 0], [15, 17, 19]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bag_s_inputs_in_any_layout(layout):
    inputs = np.arange(6.0).reshape(3, 2), [2, 2, 0, 1], SPLITS, [1, 0.5, -1, 2]
    *arrays, weights = (LAYOUTS[layout](np.array(each)) for each in inputs)
    assert segsum.embedding_bag(*arrays, weights=weights).tolist() == [[6, 7.5], [0, 0], [4, 5]]


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_float16_is_added_in_float32(wrap):
    result = segsum.ragged_sum(wrap(np.ones(4096, np.float16)), [0, 4096])
    assert (result.dtype, result.tolist()) == (np.float16, [4096])


def test_each_function_passes_on_its_reduction_and_convention():
    values, ids, lowest = np.float32([-1, -2, 3, 5]), [0, 0, 2, 2], np.finfo("f4").min
    assert segsum.ragged_reduce(values, SPLITS, "max").tolist() == [-1, -np.inf, 5]
    assert segsum.ragged_reduce(values, SPLITS, "max", empty="finite").tolist() == [-1, lowest, 5]
    for function in segsum.sorted_segment_reduce, segsum.unsorted_segment_reduce:
        assert function(values, ids, 3, "min", empty="zero").tolist() == [-2, 0, 3]
    assert segsum.axis_reduce(values[:0], 0, "max", empty="finite", keep_dim=True) == [lowest]
    assert segsum.embedding_bag(values, [3, 3, 0, 1], SPLITS, "mean").tolist() == [5, 0, -1.5]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"reduction": "amax"}, "reduction 'amax' is none of sum, mean, max, min"),
        ({"empty": "nan"}, "empty 'nan' is none of identity, finite, zero"),
        ({"reduction": "mean"}, "bad_dtype: a mean takes floats, but values is int64"),
    ],
)
def test_a_reduction_that_there_is_not(keywords, words):
    with pytest.raises(segsum.Error, match=words):
        segsum.ragged_reduce([1, 2, 3, 4], SPLITS, **keywords)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", ">i4", "u4", "u8", "q"])
def test_indices_are_widened(dtype):
    assert segsum.ragged_sum([1, 2, 3, 4], np.array(SPLITS, dtype)).tolist() == [3, 0, 7]


def test_every_sum_takes_int32_indices_and_keeps_its_own_rules():
    values, splits, ids = [1, 2, 3, 4], np.array(SPLITS, np.int32), np.array([0, 0, 2, 2], np.int32)
    assert segsum.reduce_subarrays_sum(values, splits).tolist() == [3, 0, 7]
    assert segsum.sorted_segment_sum(values, ids).tolist() == [3, 0, 7]
    assert segsum.unsorted_segment_sum(values, ids[::-1], 3).tolist() == [7, 0, 3]
    with pytest.raises(segsum.Error, match="leaves a gap"):
        segsum.segment_sum(values, ids)
    with pytest.raises(segsum.Error, match="ragged_sum takes ranks"):
        segsum.ragged_sum(1.0, splits)


def test_strided_int32_indices():
    splits = np.array([4, 9, 2, 9, 2, 9, 0], np.int32)[::-2]
    assert segsum.ragged_sum([1, 2, 3, 4], splits).tolist() == [3, 0, 7]


def test_empty_lists_and_numpy_integers():
    assert segsum.unsorted_segment_sum([], [], np.int32(2)).tolist() == [0, 0]
    assert segsum.reduce_sum(np.ones((2, 3, 4)), np.array([0, -1])).tolist() == [8, 8, 8]
    assert segsum.reduce_sum(np.ones((2, 3)), np.int64(1), keep_dim=True).tolist() == [[3], [3]]


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
def test_packed_arrays_are_not_copied(build, wrap, index_dtype):
    arrays = np.arange(4), np.array(SPLITS, index_dtype), np.zeros(3, np.int64)
    values, splits, out = wrap(arrays[0]), wrap(arrays[1]), arrays[2]
    witness = build / "tests/plugins/witness.so"
    assert segsum.ragged_sum(values, splits, out=out, impl=witness) is out
    assert arrays[2].tolist() == [array.ctypes.data for array in arrays]


@pytest.mark.parametrize("threads", [{}, {"threads": 100_000}])
def test_the_unsorted_mean_of_forty_million_ones_is_one(threads):
    ones, ids = np.ones(40_000_000, np.float32), np.zeros(40_000_000, np.int64)
    assert segsum.unsorted_segment_reduce(ones, ids, 1, "mean", **threads).tolist() == [1]


def test_other_threads_run_and_sum_during_a_call(build):
    values, witness = np.array([-1, 0, 0, 0]), build / "tests/plugins/witness.so"

    def release_the_kernel():
        while values[1] == 0:
            time.sleep(0.001)
        segsum.ragged_sum([1, 2, 3, 4], SPLITS, impl=witness)
        values[0] = 0

    threading.Thread(target=release_the_kernel, daemon=True).start()
    segsum.ragged_sum(values, SPLITS, impl=witness)


def test_no_reference_is_kept():
    values, splits, out = np.ones(4), np.array(SPLITS), np.zeros(3)
    before = [sys.getrefcount(array) for array in (values, splits, out)]
    for wrap in np.asarray, Tensor:
        segsum.ragged_sum(wrap(values), wrap(splits), out=out)
        with pytest.raises(segsum.Error):
            segsum.ragged_sum(wrap(values), wrap(splits), out=wrap(values))
    assert [sys.getrefcount(array) for array in (values, splits, out)] == before
    result = segsum.ragged_sum(values, splits)
    assert sys.getrefcount(result) == 2


SHARED = np.ones(4)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"row_splits": [0, 3, 2, 4]}, "splits_decrease at position 2: row_splits[2] is 2, below"),
        ({"row_splits": [0.0, 4.0]}, "bad_dtype: row_splits must be integers, not float64"),
        ({"row_splits": np.array([0, 2**63], "u8")}, "holds 9223372036854775808, which int64"),
        ({"row_splits": [SPLITS]}, "bad_rank: row_splits has rank 2"),
        ({"values": np.ones(4, "i2")}, "bad_dtype: values is int16; convert it to one of int32,"),
        ({"values": np.zeros(4, "V2")}, "bad_dtype: values is not of a numeric type"),
        ({"values": Tensor(np.ones(4, "u1"))}, "bad_dtype: values is uint8"),
        ({"values": list("abcd")}, "bad_dtype: values is not of a numeric type"),
        ({"values": np.ones((4,) + (1,) * 9)}, "bad_rank: values has rank 10"),
        ({"values": np.ma.array(SHARED, mask=[0, 1, 0, 0])}, "values has a mask"),
        ({"out": np.ones(3, "f4")}, "bad_dtype: out is float32, but the result is float64"),
        ({"out": np.ones(4)}, "length_mismatch: out has shape [4], but the result has [3]"),
        ({"out": np.ones(6)[::2]}, "out is not C-contiguous"),
        ({"out": np.ones(3, ">f8")}, "out is unaligned or byte-swapped"),
        ({"out": np.frombuffer(bytes(24))}, "out is read-only"),
        ({"out": SHARED[1:]}, "the output overlaps values"),
        ({"impl": "fastest"}, "bad_plugin: fastest: no implementation is named 'fastest'"),
        ({"threads": -1}, "thread_count is negative"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(changes, words):
    with pytest.raises(segsum.Error) as caught:
        segsum.ragged_sum(**{"values": SHARED, "row_splits": SPLITS, **changes})
    assert words in str(caught.value)


def test_arguments_of_the_wrong_type():
    for call in [
        lambda: segsum.ragged_sum(SHARED, SPLITS, out=[0, 0, 0]),
        lambda: segsum.unsorted_segment_sum(SHARED, SPLITS, 5.0),
        lambda: segsum.reduce_sum(SHARED, [0.0]),
    ]:
        with pytest.raises(TypeError):
            call()


def test_a_bad_id_is_named_before_the_memory_that_it_asks_for():
    with pytest.raises(segsum.Error, match="id_decrease at position 2"):
        segsum.sorted_segment_sum(SHARED, [0, 5, 3, 2**55])
    with pytest.raises(MemoryError):
        segsum.sorted_segment_sum(SHARED, [0, 3, 5, 2**55])


def test_an_error_can_cross_processes():
    with pytest.raises(segsum.Error) as caught:
        segsum.segment_sum(SHARED, [0, 0, 2, 2])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.name, copy.position, str(copy)) == ("id_gap", 2, str(caught.value))


def long_sum(seed):
    values = np.random.default_rng(seed).random(1 << 20)
    return segsum.ragged_sum(values, [0, len(values)], threads=2).item()


def test_forked_workers_get_the_same_bits():
    expected = [long_sum(seed) for seed in range(4)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(long_sum, range(4)).get(timeout=60) == expected


IMPORT_AFTER_FORK = """
import ctypes, os, signal
openmp = ctypes.CDLL("libgomp.so.1", os.RTLD_GLOBAL)
openmp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
if os.fork() == 0:
    signal.alarm(60)
    import numpy, segsum
    print(segsum.reduce_sum(numpy.ones(1 << 20), threads=2), openmp.omp_get_max_active_levels())
else:
    os.wait()
"""


def test_a_child_may_import_it_after_another_library_has_used_openmp():
    env = {**os.environ, "OMP_MAX_ACTIVE_LEVELS": "3"}
    printed = subprocess.check_output([sys.executable, "-c", IMPORT_AFTER_FORK], env=env, text=True)
    assert printed == "1048576.0 3\n"
