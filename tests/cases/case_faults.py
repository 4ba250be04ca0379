"""Mistakes in a case: the keys that differ from GOOD (None removes one), and what segsum says."""

from typing import Any

Case = dict[str, Any]

GOOD: Case = {
    "name": "größe",
    "op": "ragged_sum",
    "dtype": "int32",
    "inputs": {"values": [1, 2, 3, 4], "row_splits": [0, 2, 2, 4]},
}


def changed(changes: Case) -> Case:
    return {key: value for key, value in {**GOOD, **changes}.items() if value is not None}


def values(tensor: object) -> Case:
    return {"inputs": {**GOOD["inputs"], "values": tensor}}


def splits(tensor: object) -> Case:
    return {"inputs": {**GOOD["inputs"], "row_splits": tensor}}


def lengths(**rule: object) -> Case:
    return splits({"lengths": rule, "seed": 1})


def runs(*items: Case) -> Case:
    return values({"shape": [4], "runs": items})


OF_FORM: list[tuple[Case, str]] = [
    ({"expected": {}}, 'unknown key "expected" (known here: name, op,'),
    ({"op": None}, 'missing key "op"'),
    ({"op": "sum"}, "op: expected one of reduce_subarrays_sum, "),
    ({"dtype": None}, 'missing key "dtype"'),
    (
        {"dtype": "float"},
        'dtype: expected one of int32, int64, float32, float64, float16, bfloat16, found "float"',
    ),
    ({"dtype": []}, "found an empty array"),
    ({"dtype": ["int32", "int32"]}, "dtype: int32 is listed twice"),
    ({"tags": "small"}, "tags: expected an array of strings"),
    ({"tags": ["two\nlines"]}, "tags: expected a string of one line"),
    ({"note": 1}, "note: expected a string, found 1"),
    ({"inputs": {"values": [1]}}, 'inputs: missing key "row_splits"'),
    ({"op": "segment_sum"}, 'inputs: unknown key "row_splits" (known here: values, segment_ids)'),
    ({"op": "reduce_sum"}, 'inputs: unknown key "row_splits"'),
    ({"attrs": {"axis": 0}}, 'attrs: unknown key "axis" (known here: num_segments, dim,'),
    ({"attrs": {"keep_dim": 1}}, "attrs: keep_dim: expected true or false, found 1"),
    ({"attrs": {"dim": [0.5]}}, "attrs: dim: expected a whole number, found 0.5"),
    ({"expect": [3, 0, 7]}, "expect: expected an object, found an array"),
    ({"expect": {}}, 'expect: give either "output", or "error"'),
    ({"expect": {"output": [3, 0, 7], "position": 1}}, 'expect: give either "output"'),
    ({"expect": {"error": "bad"}}, "expect: error: expected one of bad_dtype, bad_rank,"),
    ({"expect": {"error": "id_gap", "position": -1}}, "expect: position: -1 is out of range"),
    ({"expect": {"output": [3, None, 7]}}, "expect.output: element [1]: expected a whole number"),
    (values([1, True]), "inputs.values: element [1]: expected a whole number, found true"),
    ({**values([1, "1,5"]), "dtype": "float32"}, 'element [1]: expected a number, "nan", "inf"'),
    (values({"shape": [4]}), "inputs.values: needs one of the keys data, fill,"),
    (values({"data": [1]}), 'inputs.values: missing key "shape"'),
    (values({"shape": [4], "data": [], "fill": 1}), 'inputs.values: unknown key "fill"'),
    (values({"shape": [-4], "fill": 1}), "inputs.values: shape: -4 is out of range"),
    (values({"shape": 4, "fill": 1}), "shape: expected an array of extents, found 4"),
    (values({"shape": [2, 2], "data": [[1, 2]] * 4}), "data[0]: expected a whole number"),
    (values({"shape": [4], "uniform": [0, 1]}), 'inputs.values: missing key "seed"'),
    (values({"lengths": "all"}), "lengths: only a case's row_splits or segment_ids"),
    (values({"file": ""}), "file: expected the path of a .npy file"),
    (runs({"count": 4}), 'runs[0]: missing key "value"'),
    (splits({"lengths": {"fixed": 0}}), "inputs.row_splits: lengths: fixed: 0 is out of range"),
    (splits({"lengths": {"fixed": 1, "zipf": 2}}), "give exactly one of"),
    (splits({"lengths": {"zipf": 1}, "seed": 1}), "zipf: expected a number from 1.01 to 10"),
    (splits({"lengths": {"fixed": 1, "empty": 1}, "seed": 1}), "empty: expected a number from 0"),
    (lengths(histogram={"4": 2}), "histogram: expected an array of [LENGTH, COUNT], found an"),
    (lengths(histogram=[4, 2]), "lengths: histogram[0]: expected [LENGTH, COUNT], found 4"),
    (lengths(histogram=[[1, 1], [-1, 2]]), "histogram[1]: -1 is out of range"),
    (lengths(histogram=[[4, 0.25]]), "histogram[0]: expected a whole number, found 0.25"),
    (lengths(histogram=[]), "histogram: it has no length above 0"),
    (lengths(histogram=[[1, 1]], file="lengths.npy"), "give exactly one of fixed, uniform, zipf,"),
    (lengths(file=4), "lengths: file: expected the path of a .npy file"),
    ({**values({"shape": ["2n"], "fill": 1}), "least_size": 4}, "or a rule: n, n/4, sqrt(n)"),
    (
        {**values({"shape": ["n"], "fill": 1}), "least_size": 4, "expect": {"output": 1}},
        "expect: a workload that scales cannot have one",
    ),
]

BEYOND_THE_SCHEMA: list[tuple[Case, str]] = [
    (values([[1, 2], [3]]), "inputs.values: ragged nesting: [1] has length 1"),
    (values([1, [2]]), "inputs.values: ragged nesting: [1] is an array"),
    (values([1, 2.5]), "element [1]: expected a whole number, found 2.5 (the tensor is int32)"),
    (values(["nan"]), 'expected a whole number, found "nan"'),
    (values([2**31]), "2147483648 is out of range: -2147483648 to 2147483647"),
    (splits([0, 2**53]), 'write integers from 2^53 up as strings: "9007199254740992"'),
    (splits([0, str(2**63)]), "inputs.row_splits: element [1]: 9223372036854775808 is out of"),
    (values({"shape": [2, 3], "data": [1]}), "data: has 1 elements, but shape [2, 3] needs 6"),
    (values({"shape": [4], "fill": 1, "dtype": "int64"}), "its dtype is int64, but int32 is"),
    (values({"shape": [4], "integers": [5, 1], "seed": 1}), "integers: 1 is out of range: 5 to"),
    (values({"shape": ["n"], "fill": 1}), 'rules need a case with "least_size"'),
    ({"least_size": 4}, "least_size: the shape of values has no rule"),
    (values({"file": "absent.npy"}), "absent.npy: cannot open it: No such file or directory"),
    (values({"file": "."}), "this is a folder, not a file"),
    (values({"file": "cases.json"}), "this is not a .npy file"),
    (runs({"value": 1, "count": 3}), "runs: the counts cover 3 of the shape's 4 elements"),
    (runs({"value": 1, "count": 5}), "runs: the counts pass the shape's 4 elements"),
    (runs({"value": 1}, {"value": 2}), 'only one run may leave out "count"'),
    (runs({"value": 1, "step": 2**30}), "runs[0]: step: 4 values from 1 go out of range"),
    (splits({"lengths": {"uniform": [0, 0]}, "seed": 1}), "lengths of 0 never cover a row"),
    (splits({"lengths": {"uniform": [0, 8]}}), 'inputs.row_splits: missing key "seed"'),
    (splits({"lengths": {"histogram": [[1, 1], [2, 1]]}}), 'row_splits: missing key "seed"'),
    (lengths(histogram=[[0, 5], [3, 0]]), "it has no length above 0, so it never covers a row"),
    (lengths(histogram=[[0, 9999], [3, 1]]), "0.9999 of the segments would be empty; the most is"),
    (lengths(histogram=[[0, 99], [3, 1]], empty=0.99), "0.9999 of the segments would be empty"),
    (lengths(histogram=[[1, str(2**62)]] * 2), "the counts add up to more than int64 holds"),
    (lengths(file="absent.npy"), "absent.npy: cannot open it"),
]
