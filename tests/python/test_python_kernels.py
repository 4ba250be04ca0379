"""What a kernel function sees, and the verdicts and times that it gets."""

import json
import os

import pytest

KERNEL = "def sum_ragged(values, row_splits, output):\n "
PAST_THE_END = "np.lib.stride_tricks.as_strided(output, (4, 1))[3] = 0"


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("output[::2, 0] = 3, 7", "fail", "output[1] was never written"),
        ("values[0] = 0", "fail", "read-only"),
        (PAST_THE_END, "crash", "past the end of output"),
        (PAST_THE_END, "crash", "line 12 in sum_ragged"),
        ("print('so far'); import os; os.abort()", "crash", "so far"),
        ("raise SystemExit(0)", "fail", "raised SystemExit"),
        ("raise ValueError('é' * 9999)", "fail", "line 12, in sum_ragged"),
        ("sum_ragged(values, row_splits, output)", "fail", "raised RecursionError"),
        ("values[99]", "fail", "raised IndexError"),
        ("return np.float32([3, 0, 7])", "fail", "returned float32 [3], but the output is"),
        ("return np.float64([[3], [0], [7]])", "fail", "returned float64 [3, 1], but"),
        ("return np.float32([[3], [0], [7]])", "fail", "with new values"),
    ],
)
def test_a_mistake_is_named(failure, body, status, words):
    row = failure(KERNEL + body)
    assert row["status"] == status
    assert words in row["message"]


def test_an_exception_shows_the_module_s_frames_alone(failure, tmp_path):
    lines = failure(KERNEL + "1 / 0")["message"].splitlines()
    assert lines[0] == "raised ZeroDivisionError: division by zero"
    frames = [line.strip() for line in lines if "File" in line]
    assert frames == [f'File "{tmp_path}/kernel.py", line 12, in sum_ragged']


def test_a_hang_times_out(check, plugin, three_rows):
    hangs = plugin(KERNEL + "while True: pass")
    [row] = check("--impl", hangs, *three_rows, "--timeout", 1, status=1)
    assert row["status"] == "timeout"


VALIDATING = """
CLAIMS[0].update(validates_indices=True, int32_indices=True, needs_zeroed_output=True)

def sum_ragged(values, row_splits, output):
    assert row_splits.dtype == np.int32 and not output.any()
    if row_splits[0] or row_splits[-1] != len(values) or (row_splits[1:] < row_splits[:-1]).any():
        raise IndexError
    add(values, row_splits, output)
"""


def test_an_index_error_refuses_invalid_indices(check, plugin, source):
    cases = "--cases", source / "conformance/cases/invalid-splits.json"
    rows = check("--impl", plugin(VALIDATING), *cases)
    assert sum(row["impl"] == "kernel" and row["status"] == "pass" for row in rows) > 20


def test_refusing_valid_indices_shows_where(failure):
    message = failure("CLAIMS[0]['validates_indices'] = True\n", KERNEL + "values[99]")["message"]
    assert "refused valid indices" in message
    assert "line 13, in sum_ragged" in message


def test_a_returned_result_feeds_the_next_pass(check, plugin, source):
    code = """
    CLAIMS[0]["kernels"] = ["axis"]
    sum_axis = lambda values, output: values.sum(axis=1)
    """
    rows = check("--impl", plugin(code), "--cases", source / "conformance/cases/axes.json")
    assert sum(row["impl"] == "kernel" and row["status"] == "pass" for row in rows) > 20


def test_a_lazy_result_is_computed_inside_the_timed_call(bench, plugin, three_rows):
    code = """
    import time

    class Lazy:
        def __init__(self, *inputs):
            self.inputs = inputs

        def __array__(self, *_, **__):
            time.sleep(0.005)
            sums = np.empty((3, 1), np.float32)
            add(*self.inputs, sums)
            return sums

    sum_ragged = lambda values, row_splits, output: Lazy(values, row_splits)
    """
    [row] = bench("--impl", plugin(code), *three_rows)
    assert row["real_time"] >= 5e6
    assert 0 < row["fraction_of_limit"] < 1


def test_only_openmp_s_threads_are_bound(bench, plugin, three_rows, tmp_path):
    code = """
    import json, os
    from concurrent.futures import ThreadPoolExecutor

    def sum_ragged(values, row_splits, output):
        global seen
        with ThreadPoolExecutor(1) as pool:
            own = pool.submit(os.sched_getaffinity, 0).result()
        seen = {"own": len(own), "inherited": "OMP_PROC_BIND" in os.environ}
        add(values, row_splits, output)

    class Device:
        def __init__(self, index, thread_count):
            pass

        def close(self):
            import ctypes
            seen["openmp"] = ctypes.CDLL("libgomp.so.1").omp_get_num_places()
            with open("seen.json", "w") as file:
                json.dump(seen, file)
    """
    bench("--impl", plugin(code), *three_rows)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["own"] == len(os.sched_getaffinity(0))
    assert seen["openmp"] >= 1
    assert not seen["inherited"]


# A gate checks its candidate first, and a loop in Python is slow on a million rows.
SMALL = "CLAIMS[0].update(max_elements=1000)\n"


def test_the_gate_finds_a_slower_module(segsum, plugin, three_rows, tmp_path):
    sleepy = KERNEL + "time.sleep(0.002); add(values, row_splits, output)"
    slow = plugin(SMALL, "import time\n", sleepy)
    sides = "--baseline", plugin(SMALL, name="before.py"), "--candidate", slow
    segsum("gate", *sides, *three_rows, "--no-sweeps", "--json", "gate.json", status=1)
    assert json.loads((tmp_path / "gate.json").read_text())["verdict"] == "regression"


def test_a_new_need_for_int32_indices_is_a_lost_claim(segsum, plugin, three_rows):
    narrow = plugin(SMALL, "CLAIMS[0].update(int32_indices=True)\n")
    sides = "--baseline", plugin(SMALL, name="before.py"), "--candidate", narrow
    done = segsum("gate", *sides, *three_rows, "--no-sweeps", status=1)
    assert "the candidate now needs int32 indices" in done.stdout


SCATTER = """
import numpy as np

CLAIMS = [{"kernels": ["unsorted"], "dtypes": ["float32"]}]

def sum_unsorted(values, segment_ids, output):
    output[:] = 0
    np.add.at(output, segment_ids, values)
"""


def test_a_plain_scatter_passes_with_one_more_key(segsum, tmp_path):
    (tmp_path / "scatter.py").write_text(SCATTER)
    chosen = ["check", "--impl", "scatter.py", "--filter", "^(unsorted-|random|sweep/width/.*/.$)"]
    segsum(*chosen, status=1)
    (tmp_path / "scatter.py").write_text(
        SCATTER.replace("]}]", '], "needs_non_negative_ids": True}]')
    )
    segsum(*chosen, "--random", 20, "--seed", 1)


TELLER = """
import os

def sum_ragged(values, row_splits, output):
    with open("seen", "a") as seen:
        print(os.getpid(), len(values), np.median(values[:99]), file=seen)
    add(values, row_splits, output)
"""


def test_large_workloads_have_their_own_values_in_every_round(bench, plugin, case_file, tmp_path):
    """A first round ends on other values, and the second case borrows the first one's pages."""
    fills = [(9 << 20, 0.5), (8 << 20, 0.5), (8 << 20, 0.25)]
    cases = [
        {
            "name": f"case-{number}",
            "op": "ragged_sum",
            "dtype": "float32",
            "inputs": {"values": {"shape": [rows], "fill": fill}, "row_splits": [0, rows]},
        }
        for number, (rows, fill) in enumerate(fills)
    ]
    bench("--impl", plugin(TELLER), "--cases", case_file(*cases), "--benchmark_min_time=3x")
    seen = [line.split() for line in (tmp_path / "seen").read_text().splitlines()]
    for rows, fill in fills:
        assert len({process for process, *call in seen if call == [str(rows), str(fill)]}) == 3
