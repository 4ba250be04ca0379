"""A Device with memory of its own, played by NumPy arrays and a queue."""

import json

import pytest

DEVICE = """
import time

queue = []

def sum_ragged(*arrays):
    queue.append(lambda: add(*arrays))

class Device:
    count = staticmethod(lambda: 2)

    def __init__(self, index, thread_count):
        self.name = f"queue {index}"

    def allocate(self, size):
        return np.empty(size, np.uint8)

    def upload(self, to, source):
        queue.append(lambda: np.copyto(to, source))

    download = upload

    def view(self, memory, dtype, shape):
        return memory.view(dtype).reshape(shape)

    def synchronise(self):
        while queue:
            queue.pop(0)()
"""

KERNEL = "def sum_ragged(values, row_splits, output):\n "


def test_a_queued_device_passes(check, plugin):
    rows = check("--impl", plugin(DEVICE), "--device", 1, "--filter", "empty")
    passed = [row for row in rows if row["impl"] == "kernel" and row["status"] == "pass"]
    assert len(passed) > 10
    assert {row["device"] for row in passed} == {"queue 1"}


@pytest.mark.parametrize(
    "code",
    [
        "CLAIMS[0]['needs_zeroed_output'] = True\n"
        + (KERNEL + "assert not output.any(); add(values, row_splits, output)"),
        KERNEL + "sums = output.copy(); add(values, row_splits, sums); return sums",
    ],
)
def test_an_output_is_zeroed_or_returned_on_the_device(check, plugin, three_rows, code):
    [row] = check("--impl", plugin(DEVICE, code), *three_rows)
    assert row["status"] == "pass"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("np.lib.stride_tricks.as_strided(output, (4, 1))[3] = 0", "wrote past the end of output"),
        ("add(values, row_splits, output); values[1] = 9", "changed its input"),
        ("queue.append(lambda: 1 / 0)", "raised ZeroDivisionError"),
        ("return [3, 0, 7]", "returned a list, not an array"),
    ],
)
def test_a_mistake_on_the_device_is_named(failure, body, words):
    row = failure(DEVICE, KERNEL + body)
    assert row["status"] == "fail"
    assert words in row["message"]


def test_an_exception_in_close_fails_the_check(segsum, plugin, three_rows):
    failing = plugin(DEVICE, "Device.close = lambda self: 1 / 0")
    assert "ZeroDivisionError" in segsum("check", "--impl", failing, *three_rows, status=1).stdout


def test_queued_work_is_timed_and_transfers_are_not(bench, plugin, three_rows, tmp_path):
    """On a clock that only the device moves, so the times are exact."""
    code = """
    import json

    now, flushes, probed = [0.0], [], set()
    time.perf_counter = lambda: now[0]

    def spend(seconds):
        queue.append(lambda: now.__setitem__(0, now[0] + seconds))

    def sum_ragged(*arrays):
        spend(2**-7)
        queue.append(lambda: add(*arrays))

    class Device(Device):
        def upload(self, to, source):
            spend(1)
            super().upload(to, source)

        download = upload

        def read_probe(self, buffers):
            spend(2**-9)
            probed.add(tuple(map(len, buffers)))

        def flush_cache(self):
            spend(1)
            flushes.append(1)

        def close(self):
            with open("seen.json", "w") as file:
                json.dump([len(flushes), list(probed)], file)
    """
    [row] = bench("--impl", plugin(DEVICE, code), *three_rows, "--cold", "--benchmark_min_time=96x")
    assert row["real_time"] == pytest.approx(2**-7 * 1e9)
    assert row["fraction_of_limit"] == pytest.approx(0.25)
    assert row["upload_seconds"] > 0
    flush_count, probed = json.loads((tmp_path / "seen.json").read_text())
    assert flush_count >= 2 * 96 // row["rounds"]  # the last round's calls, and their probes
    assert probed == [[16, 32, 12]]
