"""The judges of an argmax and a gradient, on answers that are worked out here."""

import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "harness/worker/python"))

from segsum_host.adapter import argmax, gradient  # noqa: E402
from segsum_host.adapter.signatures import Operands  # noqa: E402
from segsum_host.adapter.terms import Arithmetic, Terms, has_valid_indices  # noqa: E402
from segsum_host.calls import BoundCall  # noqa: E402
from segsum_host.table import HostPlugin  # noqa: E402

FLOAT32 = Arithmetic("float32")


def column(*numbers):
    return np.array(numbers)[:, None]


# Rows 0 and 3 tie for the max of segment 2, segment 1 is empty, and row 5 is dropped.
SCATTER = Operands("unsorted", column(5.0, 1, 4, 5, 2, 9), np.array([2, 0, 0, 2, 2, -1]), 3)
MAXES, COTANGENT = column(4.0, 0, 5), column(-2.0, 7, 6)
BAGS = Operands("bag", column(1.0, 2, 3), np.array([0, 2, 4]), 2, np.array([2, 0, 2, 2]))


def gradient_fault(reduction, found, ties="one", output=MAXES, arithmetic=FLOAT32):
    terms = Terms(SCATTER, reduction, arithmetic)
    return gradient.find_fault(terms, output, COTANGENT, [column(*found)], ties)


@pytest.mark.parametrize(
    ("places", "words"),
    [
        ((2, 6, 0), None),
        ((2, 6, 3), None),
        ((2, 6, 4), "argmax[2, 0] is 4, but that row holds 2.0; for segment 2, its max, 5.0, is"),
        ((0, 6, 0), "argmax[0, 0] is 0, but that row of the input is not in segment 0"),
        ((-4, 6, 0), "argmax[0, 0] is -4, but the input has 6 rows"),
        ((2, -1, 0), "segment 1 is empty, which torch_scatter marks with the number of rows, 6"),
        ((2.0, 6, 0), "it must have integers"),
        ((2, 6), "the output's shape, [3, 1]"),
    ],
)
def test_an_argmax(places, words):
    fault = argmax.find_fault(Terms(SCATTER, "max", FLOAT32), MAXES, column(*places), True)
    assert words in fault if words else fault is None


def test_a_wrong_max_is_left_to_the_reference():
    terms, output = Terms(SCATTER, "max", FLOAT32), column(4.0, 0, 2)
    assert argmax.find_fault(terms, output, column(2, 6, 4), True) is None
    assert gradient_fault("max", (0, 0, -2, 0, 6, 0), output=output) is None


@pytest.mark.parametrize(
    ("found", "right_under"),
    [
        ((6, 0, -2, 0, 0, 0), {"one", "first"}),
        ((0, 0, -2, 6, 0, 0), {"one"}),
        ((3, 0, -2, 3, 0, 0), {"shared"}),
        ((6, 0, -2, 6, 0, 0), set()),
        ((0, 0, -2, 0, 0, 0), set()),
        ((6, -2, 0, 0, 0, 0), set()),
        ((6, 0, -2, 0, 0, 1), set()),
        ((6, 0, -2, np.nan, 0, 0), set()),
    ],
)
def test_ties(found, right_under):
    assert {ties for ties in gradient.TIES if not gradient_fault("max", found, ties)} == right_under


def test_another_convention_is_named():
    assert gradient_fault("max", (3, 0, -2, 3, 0, 0)).endswith("pass ties='shared'")


def test_a_sum_is_exact_even_in_halves():
    half = Arithmetic("bfloat16")
    assert gradient_fault("sum", (6, -2, -2, 6, 6, 0), arithmetic=half) is None
    assert "6.03125 at input[0, 0]" in gradient_fault(
        "sum", (6.03125, -2, -2, 6, 6, 0), arithmetic=half
    )


def test_a_mean_may_round_and_no_more():
    assert gradient_fault("mean", (2 + 2**-22, -1, -1, 2, 2, 0)) is None
    assert "a mean of 3" in gradient_fault("mean", (2 + 2**-19, -1, -1, 2, 2, 0))


def test_a_bag_adds_up_a_rows_gradients_and_has_one_for_its_weights():
    terms = Terms(BAGS._replace(weights=np.array([2.0, 3, 1, 4])), "sum", FLOAT32)

    def fault(table, weights):
        found = [column(*table), weights and np.array(weights)]
        return gradient.find_fault(terms, column(9.0, 15), column(1.0, -2), found, "first")

    assert fault((3, 0, -8), (3, 1, -6, -6)) is None
    assert "row 2 is taken 3 times" in fault((3, 0, 2), (3, 1, -6, -6))
    assert "per_sample_weights[3] is 6; expected -6" in fault((3, 0, -8), (3, 1, -6, 6))
    assert "none of it reaches per_sample_weights" in fault((3, 0, -8), None)


def test_only_a_sum_that_is_far_off_is_called_wrong():
    terms = Terms(SCATTER, "mean", FLOAT32)
    assert not gradient.has_wrong_sum(terms, column(2.5, np.nan, 4 + 2**-21))
    assert gradient.has_wrong_sum(terms, column(2.5, 0, 3))


def test_invalid_indices_are_not_followed():
    assert has_valid_indices(SCATTER) and has_valid_indices(BAGS)
    assert not has_valid_indices(SCATTER._replace(segment_count=2))
    assert not has_valid_indices(SCATTER._replace(kernel="sorted"))
    assert not has_valid_indices(BAGS._replace(gather=np.array([2, 0, 2, 3])))
    assert not has_valid_indices(BAGS._replace(indices=np.array([0, 5, 4])))


@pytest.mark.parametrize(("timing", "counts"), [("", [1, 1, 2]), ("1", [0, 0, 1])])
def test_only_a_call_that_was_not_timed_is_judged(monkeypatch, timing, counts):
    monkeypatch.setenv("SEGSUM_TIMING", timing)
    plugin = HostPlugin(SimpleNamespace(claims=[], library=None))
    adapted, output = Mock(output_in=lambda result, _: result), np.zeros(1)
    plugin.calls.bound[1] = BoundCall(lambda old: old + 1, (output,), False, adapted)
    judged_counts = []
    for is_timed in False, True, False:
        if is_timed:
            plugin.start_timer(0)
        plugin.run(0, 1)
        if is_timed:
            plugin.stop_timer(0, [0])
        plugin.synchronise(0)
        judged_counts.append(adapted.judge.call_count)
    assert judged_counts == counts and output == 3
