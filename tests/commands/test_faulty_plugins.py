"""The checker's own test: a plain check fails each faulty plugin, and for the mistake it makes."""

import re

import pytest

# The plugin; then patterns for the case, and for "status: message", of one of its failures.
REASONS = {
    "accepts-bad-ids": ("decrease", "fail: accepted invalid indices.*id_decrease"),
    "adds-into-stale-output": ("", "fail: .*added to what the output held"),
    "assumes-alignment": ("", "crash: with buffers aligned only to their element"),
    "changes-floating-point-mode": ("", "fail: the call changed the floating-point mode"),
    "changes-its-device-input": ("", "fail: changed its input"),
    "changes-its-input": ("", "crash: changed its input"),
    "claims-determinism-falsely": ("", "fail: claims to be deterministic"),
    "crashes": ("", "crash: .*SIGABRT"),
    "declines-what-it-claims": ("", "fail: declined a call that it claims"),
    "drops-lane-zero": ("each-value-a-bit", "fail: .* is 8190 .*expected 8191"),
    "drops-trailing-rows": ("empty-trailing", "fail: .*never written .*is empty"),
    "drops-vector-tail": ("each-value-a-bit", "fail: .* is 255 .*expected 8191"),
    "exits": ("", "crash: the worker exited with status 0 during the call"),
    "fills-empty-rows-from-next": ("empty-middle", "fail: .* is 5 .*is empty.*expected 0"),
    "flushes-subnormals": ("subnormals", r"fail: .* is 0 .*expected 4\.2.*e-45"),
    "forgets-width": ("wide", r"fail: output\[\d+, \d+\] is"),
    "hangs": ("", "timeout: no answer within 2 s during the call"),
    "keeps-last-splits": ("", "fail: with new indices"),
    "leaks-nan": ("nan-stays-in-its-row", "fail: .* is nan .*expected 3"),
    "lets-lengths-wrap": ("lengths-wrap", "crash: .*past the end of values.*splits_decrease"),
    "loses-carry": ("", r"fail: output.*has \d{4,} terms"),
    "loses-colliding-ids": ("unsorted-interleaved", "fail: .* is 8 .*expected 10"),
    "misses-bad-id-at-tile-edge": ("at-256", r"fail: accepted invalid indices.*\[256\]"),
    "never-clears-error-flag": ("", "fail: .*after a call with invalid ones: refused valid"),
    "overruns-workspace": ("", "past the end of workspace"),
    "prints-garbage": ("", r"(?s)fail: output.*it printed"),
    "reads-before-start": ("", "crash: .*before the start of indices"),
    "reads-before-validating": ("far-past", "crash: .*past the end of values.*splits_"),
    "reads-past-end": ("", "crash: read or wrote past the end of values"),
    "refuses-good-ids": ("start-at-one", "fail: refused valid indices"),
    "replays-last-answer": ("", "fail: with new values"),
    "returns-early-on-empty-input": ("empty-all", "fail: .*never written"),
    "rounds-its-inputs": ("", r"fail: .*has 1 term.*allowed error 0"),
    "saturates-int32": ("int32-wraps", "fail: .* is 2147483647 .*expected -"),
    "skips-empty-rows": ("empty-middle", r"fail: output\[1\] was never written .*is empty"),
    "stalls-in-float32": ("", r"fail: .* is 16777216 .*expected 1\d{7}"),
    "stops-at-grid-limit": ("", r"fail: output\[65535\] was never written"),
    "subtracts-prefix-sums": ("small-after-huge", "fail: .* is 0 "),
    "sums-int64-in-double": ("int64", r"fail: .*expected -?\d{16}"),
    "truncates-ids-to-32-bits": ("bit-32", "fail: accepted invalid indices.*4294967297"),
    "trusts-zeroed-workspace": ("", "fail: in a second call, with other bytes left"),
    "turns-infinity-into-nan": ("infinity", "fail: .* is nan .*expected inf"),
    "wraps-negative-ids": ("negative-ids", "fail: .* is 12 .*expected 8"),
    "writes-past-device-memory": ("", "fail: wrote past the end of output"),
    "writes-past-end": ("", "crash: read or wrote past the end of output"),
}
CONTROLS = ["control", "control-with-own-memory"]


def test_every_plugin_has_a_reason_here_and_a_line_in_the_manual(build, source):
    assert {path.stem for path in (build / "faulty").glob("*.so")} == {*REASONS, *CONTROLS}
    manual = (source / "docs/mistakes.md").read_text()
    assert set(re.findall(r"^\| `([a-z0-9-]+)` \|", manual, re.MULTILINE)) == set(REASONS)


@pytest.mark.parametrize("name", CONTROLS)
def test_the_kernel_that_they_share_is_right(check, plugin, name):
    assert len(check("--impl", plugin(name))) > 500


@pytest.mark.parametrize("name", REASONS)
def test_it_fails_for_its_mistake(check, plugin, name):
    patience = ["--timeout", 2] if name == "hangs" else []
    rows = check("--impl", plugin(name), *patience, status=1)
    case, reason = REASONS[name]
    found = [f"{row['status']}: {row['message']}" for row in rows if re.search(case, row["case"])]
    assert any(re.search(reason, text) for text in found), {*found}
