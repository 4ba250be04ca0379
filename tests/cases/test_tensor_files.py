"""Tensors as NumPy, Python and spreadsheets save them, given to `segsum run`."""

import io
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

Segsum = Callable[..., CompletedProcess[str]]
Reader = Callable[..., NDArray[Any]]
RUN = ["run", "ragged_sum", "--impl", "serial", "--out", "out.npy"]


def npy(array: ArrayLike, version: int = 1) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asarray(array), (version, 0))
    return stream.getvalue()


def npz() -> bytes:
    stream = io.BytesIO()
    np.savez(stream, values=np.ones(3))
    return stream.getvalue()


@pytest.fixture
def read(segsum: Segsum, tmp_path: Path) -> Reader:
    """The values that segsum finds in a file, by summing each row alone."""

    def run(content: bytes, rows: int, *arguments: str) -> NDArray[Any]:
        (tmp_path / "values").write_bytes(content)
        (tmp_path / "splits").write_text(json.dumps(list(range(rows + 1))))
        segsum(*RUN, "--values", "values", "--row-splits", "splits", *arguments)
        return np.asarray(np.load(tmp_path / "out.npy"))

    return run


@pytest.mark.parametrize("dtype", ["<i4", ">i4", "<i8", ">i8", "<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize(("order", "version"), [("C", 1), ("F", 2), ("C", 3)])
def test_values_in_any_layout(read: Reader, dtype: str, order: Any, version: int) -> None:
    array = np.random.default_rng(1).uniform(-1e9, 1e9, (50, 1, 7, 60)).astype(dtype, order=order)
    found = read(npy(array, version), 50)
    assert found.dtype.name == array.dtype.name
    assert np.array_equal(found, array)


@pytest.mark.parametrize("dtype", ["<f2", ">f2"])
def test_every_finite_float16(read: Reader, dtype: str) -> None:
    array = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(dtype)
    assert np.array_equal(read(npy(array), len(array)), array)


def test_bfloat16_comes_and_goes_as_two_byte_void(read: Reader) -> None:
    bits = np.array([[0x3F80, 0xC049], [0x7F7F, 0x0001]], np.uint16)
    found = read(npy(bits.view("V2")), 2, "--dtype", "bfloat16")
    assert found.dtype == "V2"
    assert np.array_equal(found.view(np.uint16), bits)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (2, 0), (1,) * 8])
def test_odd_shapes(read: Reader, shape: tuple[int, ...]) -> None:
    assert np.array_equal(read(npy(np.ones(shape)), shape[0]), np.ones(shape))


def test_a_header_from_python_2(read: Reader) -> None:
    old = npy([[1.5, 2.5]]).replace(b"(1, 2), }  ", b"(1L, 2L), }")
    assert b"1L" in old
    assert read(old, 1).tolist() == [[1.5, 2.5]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", ">u2", "<i4", ">i4", "<u4", "<u8"])
def test_indices_of_any_integer_type(segsum: Segsum, tmp_path: Path, dtype: str) -> None:
    last = -2 if "i" in dtype else 200  # dropped only if its sign is kept; or past int8
    np.save(tmp_path / "ids.npy", np.array([1, 0, 1, last], dtype))
    np.save(tmp_path / "values.npy", [1, 2, 4, 8])
    inputs = ["--values", "values.npy", "--segment-ids", "ids.npy", "--num-segments", 201]
    sums = json.loads(segsum("run", "unsorted_segment_sum", *inputs).stdout)["data"]
    assert sums == [2, 5, *[0] * 198, 0 if last < 0 else 8]


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("\ufeff[1,\r\n 2]\r\n", [], np.array([1, 2], np.int64)),
        ("[1, 2.5]", [], np.array([1, 2.5])),
        ("[1.0, 2]", [], np.array([1.0, 2.0])),
        ("[5e15, 2]", [], np.array([5e15, 2.0])),
        ("[1.0, 2.0]", ["--dtype", "int32"], np.array([1, 2], np.int32)),
        ('{"shape": [2], "runs": [{"value": 3.0}]}', [], np.array([3.0, 3.0])),
        ('{"shape": [2.0], "runs": [{"value": 3, "count": 2e0}]}', [], np.array([3, 3], np.int64)),
        ("[1.0, 1e20]", [], np.array([1, 1e20])),
        ("[1, -Infinity]", [], np.array([1, -np.inf])),
        ("[1, 0.1]", ["--dtype", "float32"], np.array([1, 0.1], np.float32)),
        ('{"dtype": "int32", "shape": [2, 1], "data": [1, 2]}', [], np.array([[1], [2]], np.int32)),
    ],
)
def test_json_takes_the_dtype_that_it_needs_or_is_given(
    read: Reader, text: str, arguments: list[str], expected: NDArray[Any]
) -> None:
    found = read(text.encode(), 2, *arguments)
    assert found.dtype == expected.dtype
    assert np.array_equal(found, expected)


def test_large_floats_do_not_wrap(segsum: Segsum, tmp_path: Path) -> None:
    (tmp_path / "values.json").write_text(json.dumps([5000000000000000.0] * 2000))
    printed = segsum("run", "reduce_sum", "--values", "values.json").stdout
    assert json.loads(printed) == {"dtype": "float64", "shape": [], "data": [1e19]}


GOOD = npy(np.ones(3))
FOREIGN = "this is neither JSON nor .npy; load it in Python with its own library, and write it with"
MATRIX_MARKET = b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n"


def safetensors(header_bytes: int) -> bytes:
    """Its first byte, of the header's length, may be any character."""
    header = b'{"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'.ljust(header_bytes)
    return header_bytes.to_bytes(8, "little") + header + bytes(4)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("values.npy", b"", "the file is empty"),
        ("values.npy", GOOD[:4], "the file is truncated"),
        ("values.npy", GOOD[:40], "the file is truncated"),
        ("values.npy", GOOD[:-1], "truncated: shape [3] needs 24 bytes of data, and it has 23"),
        ("values.npy", GOOD * 2, "holds more than one array"),
        ("values.npy", GOOD.replace(b"\n", b"\r\n"), "the file is damaged"),
        ("values.npy", GOOD.replace(b"NUMPY\1", b"NUMPY\4"), "version 4.0 is not one of 1 to 3"),
        ("values.npy", GOOD.replace(b"(3,)", b"(-3)"), "it has no valid 'shape'"),
        ("values.npy", npy(np.ones(3, np.int16)), "type is int16; convert it with astype()"),
        ("values.npy", npy(np.zeros(3, "V2")), "give the dtype as bfloat16"),
        ("values.npy", npy(np.ones(3, np.uint8)), "type is uint8; convert it with astype()"),
        ("values.npy", npy(np.ones(3, bool)), "type is bool"),
        ("values.npy", npy(np.ones(3, complex)), "type is complex128"),
        ("values.npy", npy(np.array([[1], [2, 3]], object)), "type is object"),
        ("values.npy", npy(np.zeros(3, "f4,i4")), "the array is structured"),
        ("values.npy", np.ones(3).tobytes(), FOREIGN),
        ("values.npy", pickle.dumps([1, 2, 3]), FOREIGN),
        ("values.npy", b"version https://git-lfs.github.com/spec/v1\n", FOREIGN),
        ("values.npz", npz(), FOREIGN),
        ("values.mtx", MATRIX_MARKET, FOREIGN),
        *(("values.safetensors", safetensors(n), FOREIGN) for n in [64, ord("["), ord("{"), 256]),
        ("values.arrow", b"ARROW1\0\0\xff\xff\xff\xff", FOREIGN),
        ("values.txt", b"# x y\n1 2\n", FOREIGN),
        ("values.json", b"# mine\n[1, 2, 3]", "JSON has no comments"),
        *(
            ("values.json", "[1, 2, 3]".encode(encoding), "the text is UTF-16 or UTF-32")
            for encoding in ["utf-16", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
        ),
        ("values.json", b"[[1, 2], [3]]", "rows of different lengths go into one flat list"),
        ("values.csv", b"1,2,3\r\n", FOREIGN),
        ("values.csv", b'\xef\xbb\xbf"weight"\r\n1\r\n2\r\n3\r\n', FOREIGN),
        ("values.csv", b"Preis;Menge\n1,5;2\n", FOREIGN),
        ("values.txt", b"1.0e+00\n2.0e+00\n3.0e+00\n", FOREIGN),
        ("splits.npy", npy(np.array([0, 2**63], np.uint64)), "which int64 cannot hold"),
        ("splits.npy", npy(np.array([False, True])), "astype() to an integer type"),
        ("splits.json", b"[0, 1.5]", "element [1]: expected a whole number, found 1.5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(
    segsum: Segsum, tmp_path: Path, name: str, content: bytes, words: str
) -> None:
    (tmp_path / "values").write_bytes(GOOD)
    (tmp_path / "splits").write_text("[0, 3]")
    (tmp_path / name).write_bytes(content)
    files = {"values": "values", "splits": "splits", Path(name).stem: name}
    done = segsum(*RUN, "--values", files["values"], "--row-splits", files["splits"], status=2)
    assert f"{name}: " in done.stderr
    assert words in done.stderr
    assert not (tmp_path / "out.npy").exists()


def test_another_format_is_no_case_file(segsum: Segsum, tmp_path: Path) -> None:
    (tmp_path / "matrix.mtx").write_bytes(MATRIX_MARKET)
    refusal = segsum("bench", "--cases", "matrix.mtx", status=2).stderr
    assert "matrix.mtx: this is no case file, which is JSON; " in refusal
    assert "segsum.save_case()" in refusal


def test_a_file_past_the_memory_limit_is_refused(segsum: Segsum, tmp_path: Path) -> None:
    np.save(tmp_path / "values.npy", np.ones(200))
    done = segsum("run", "reduce_sum", "--values", "values.npy", "--max-memory", "1K", status=2)
    assert "values.npy: shape [200] is too large" in done.stderr
