"""The checker's own test: a plain check fails each faulty plugin, and for the mistake it makes."""

import re

import pytest

# The plugin; then patterns for the case, and for "status: message", of one of its failures. Only
# those cases are run, since a whole check of every plugin would take minutes.
REASONS = {
    "accepts-bad-ids": ("decrease", "fail: accepted invalid indices.*id_decrease"),
    "accepts-negative-gather": ("gather-is-negative", "fail: accepted invalid.*gather_range"),
    "accumulates-in-half": ("4096-ones", "fail: .* is 256 .*expected 4096.*narrow_accumulator"),
    "adds-into-stale-output": ("three-rows", "fail: .*added to what the output held"),
    "adds-repeated-index-once": ("sum-repeated-index", r"fail: output\[0\] is 33 .*expected 49"),
    "assumes-alignment": ("ragged-rows-of", "crash: with buffers aligned only to their element"),
    "averages-means": ("unequal-parts", r"fail: .* is 2\.1\d+ .*expected 2,"),
    "changes-floating-point-mode": ("three-rows", "fail: the call changed the floating-point mode"),
    "changes-its-device-input": ("three-rows", "fail: changed its input"),
    "changes-its-input": ("ragged-row-cancels", "crash: changed its input"),
    "claims-determinism-falsely": ("ragged-reals-long-rows", "fail: claims to be deterministic"),
    "claims-invariance-across-batches": ("ragged-reals", "fail: claims to be batch-invariant"),
    "claims-invariance-across-tiles": ("ragged-reals", "fail: claims to be batch-invariant"),
    "claims-one-column-too-many": ("claimed-width", r"fail: output\[0, 699\] was never written"),
    "clamps-ids-when-large": ("crossed/.*x132-", r"fail: output\[0, 0\]"),
    "compares-as-unsigned": ("int32-extremes", r"fail: output\[0\] is -1 .*expected 1"),
    "compares-float64-as-float": ("close-3x1", r"fail: with new values \(close"),
    "compares-int32-as-float": ("close-3x1", r"fail: with new values \(close"),
    "compares-int64-as-double": ("close-3x1", r"fail: with new values \(close"),
    "counts-bytes-in-32-bits": ("far/bag-max/16777228x128", "^fail: output"),
    "counts-in-half": ("unequal-parts", r"fail: .* is 5\.859.*has 6000 terms.*expected 2,"),
    "counts-padding": ("mean-long-empty-runs", r"fail: .* is 49\.37.*4987 terms.*expected 49\.42"),
    "counts-threads-in-32-bits": ("one-segment/on-67$", "fail: .*has 200003 terms"),
    "crashes": ("ragged-no-values-one-row", "crash: .*SIGABRT"),
    "declines-what-it-claims": ("splits-decrease-at-8", "fail: declined a call that it claims"),
    "divides-after-rounding": ("sum-is-large", "fail: .* is inf .*expected 49152"),
    "drifts-block-by-block": ("drifting", "fail: .*has 70001 terms"),
    "drifts-in-float64": ("decimal-drift", r"fail: .*has \d{4,} terms.*allowed error .*e-"),
    "drops-columns-at-width-768": ("/768$", r"fail: output\[0, 512\] is 0 "),
    "drops-lane-zero": ("each-value-a-bit", "fail: .* is 8190 .*expected 8191"),
    "drops-tail-of-long-max": ("65536-long-ends", "fail: with new values.*has 43694 terms"),
    "drops-tiny-weights": ("crossed/bag-weighted/.*x1-in-600", "fail: output"),
    "drops-trailing-rows": ("empty-trailing", "fail: .*never written .*is empty"),
    "drops-vector-tail": ("each-value-a-bit", "fail: .* is 255 .*expected 8191"),
    "drops-weights-in-tail": ("weighted-across-tiles", "fail: .*has 8987 terms"),
    "drops-weights-when-large": ("crossed/bag-weighted/.*x132-", "fail: output"),
    "exits": ("ragged-no-values-one-row", "crash: the worker exited with status 0 during the call"),
    "fills-empty-rows-from-next": ("empty-middle", "fail: .* is 5 .*is empty.*expected 0"),
    "flushes-subnormals": ("subnormals", r"fail: .* is 0 .*expected 4\.2.*e-45.*flushes_subn"),
    "flushes-when-wide": ("crossed/.*x256-", r"fail: .* is 0 .*expected .*e-4\d"),
    "forgets-width": ("wide", r"fail: output\[\d+, \d+\] is"),
    "gives-up-on-hash-collisions": ("strided", "fail: output"),
    "gives-zero-for-empty-max": ("max-no-rows", "fail: .* is 0 .*-inf.*SEGSUM_EMPTY_ZERO"),
    "goes-wrong-once-warm": ("empty", "fail: in repeat .*never written .*is empty"),
    "guesses-consecutive-gather": ("sweep/pattern", "fail: with gather indices that count up"),
    "guesses-equal-lengths": ("sweep/pattern", "fail: with segments of equal length"),
    "guesses-sorted-ids": ("pattern/unsorted/150006", "fail: with (sorted ids|ids of 0) but"),
    "guesses-unit-weights": ("sweep/pattern", "fail: with weights of 1 but for an exception"),
    "guesses-zero-values": ("sweep/pattern", "fail: with values of 0 but for an exception"),
    "hangs": ("ragged-no-values-one-row", "timeout: no answer within 2 s during the call"),
    "has-no-id-for-dropped-rows": ("65536", r"fail: with some ids made negative.*output\[0\]"),
    "ignores-convention-when-large": ("x132-.*zero", "fail: .* is nan .*is empty.*expected 0"),
    "ignores-convention-when-wide": ("crossed/.*x64-", r"fail: .* is inf .*is empty.*expected 0"),
    "keeps-48-bits-of-float64": ("ragged-reals-zipf", "fail: .*has 2 terms.*allowed error .*e-16"),
    "keeps-last-splits": ("three-rows", "fail: with new indices"),
    "keeps-last-weights": ("weighted-scalars", "fail: with new values"),
    "leaks-nan": ("nan-stays-in-its-row", "fail: .* is nan .*expected 3"),
    "lets-lengths-wrap": ("lengths-wrap", "crash: .*past the end of values.*splits_decrease"),
    "loses-carry": ("ragged-nan-before-a-cut", r"fail: output.*has \d{4,} terms"),
    "loses-carry-at-width-512": ("/512$", r"fail: .*expected -?\d{17}"),
    "loses-colliding-ids": ("unsorted-interleaved", "fail: .* is 8 .*expected 10"),
    "loses-nan-by-position": ("nan-at-each-place", "fail: .*2 of 4 .*claim needs_no_nan"),
    "loses-nan-in-column-tail": ("crossed/.*x15-", r"fail: output\[\d+, (8|9|1\d)\].*expected nan"),
    "misreads-int32-ids-when-long": ("extent/unsorted/rows-2098488x", "fail: .*output"),
    "misses-bad-id-at-tile-edge": ("at-256", r"fail: accepted invalid indices.*\[256\]"),
    "misses-gap-between-threads": ("seams", "fail: .*accepted invalid indices.*id_gap"),
    "misses-late-bad-id": ("sweep/invalid", r"fail: accepted invalid indices.*\[\d{7}\]"),
    "misses-signalling-nan": ("crossed/.*x1-in-600", "fail: .*expected nan"),
    "multiplies-in-half": ("product-is-wide", "fail: .* is nan .*expected 1,"),
    "multiplies-index-as-int": ("far/bag/16777228x128", "^(crash|fail): (?!with a table)"),
    "multiplies-index-as-unsigned": ("far/bag/4294967308x1", "^fail: output"),
    "narrows-negative-ids": ("unsorted-reals", "fail: with some ids made negative"),
    "narrows-small-int64": ("half-width", r"fail: .*expected -?\d{10}"),
    "needs-threads-in-powers-of-two": ("/on-3$", "fail: .*never written"),
    "negates-lowest-integer": ("int32-extremes", "fail: .*expected -2147483648"),
    "never-clears-error-flag": ("three-rows", "fail: .*with invalid ones: refused valid"),
    "outgrows-its-fast-memory": ("sweep/table", r"fail: output\[6144\] is 0 "),
    "overflows-its-queue": ("sweep/mixed", r"fail: output\[1024\] is 0 "),
    "overruns-workspace": ("unsorted-no-rows", "past the end of workspace"),
    "prints-garbage": ("three-rows", r"(?s)fail: output.*it printed"),
    "reads-before-start": ("sorted-count-given", "crash: .*before the start of indices"),
    "reads-before-validating": ("far-past", "crash: .*past the end of values.*splits_"),
    "reads-past-end": ("subarrays-one-value", "crash: read or wrote past the end of values"),
    "refuses-good-ids": ("start-at-one", "fail: refused valid indices"),
    "replays-last-answer": ("three-rows", "fail: with new values"),
    "returns-early-on-empty-input": ("empty-all", "fail: .*never written"),
    "rounds-at-width-256": ("/256$", "fail: .*has 1 term.*allowed error 0"),
    "rounds-its-inputs": ("ragged-small-after-huge", r"fail: .*has 1 term.*allowed error 0"),
    "rounds-twice": ("rounds-once", r"fail: .* is 0\.75 .*expected 1\.5"),
    "runs-out-of-counters": ("pair-4099x1031", r"fail: output\[4096, 0\] was never written"),
    "samples-its-splits": ("ragged-rows-of", "fail: with one index changed"),
    "samples-its-values": ("ragged-rows-of", "fail: with one value changed"),
    "saturates-in-column-tail": ("crossed/.*x15-", "fail: .* is -?65504 .*overflows to"),
    "saturates-int32": ("int32-wraps", "fail: .* is 2147483647 .*expected -"),
    "scatters-within-grid-limit": ("sweep/extent", "fail: .*has 2098187 terms"),
    "scatters-without-atomics": ("collisions", "fail: .*output"),
    "skips-empty-rows": ("empty-middle", r"fail: output\[1\] was never written .*is empty"),
    "skips-rows-of-nan": ("sparse", "fail: .*expected nan"),
    "skips-zero-weights": ("weighted-non-finite", r"fail: output\[0\] is 0 .*expected nan"),
    "stalls-in-float32": ("ragged-float32-stall", r"fail: .* is 16777216 .*expected 1\d{7}"),
    "starts-max-from-zero": ("of-negatives", r"fail: output\[0\] is 0 .*expected -3"),
    "stops-at-column-grid-limit": ("2x2098187", r"fail: output\[0, 2097120\] was never written"),
    "stops-at-grid-limit": ("ragged-short-rows", r"fail: output\[65535\] was never written"),
    "stops-at-resident-threads": ("claimed-segments", r"fail: output\[8448, 0\] was never written"),
    "stops-at-row-grid-limit": ("length-width-525319", "fail: .*has 525319 terms"),
    "streams-to-unaligned-output": ("crossed/.*x132-", "crash: with only its output unaligned"),
    "strides-by-the-wrong-axis": ("reduce", r"fail: output\[1\] is"),
    "subtracts-prefix-sums": ("small-after-huge", "fail: .* is 0 "),
    "sums-int64-in-double": ("int64", r"fail: .*expected -?\d{16}"),
    "takes-infinity-for-empty": ("is-not-empty", "fail: .* is 0 .*has 1 term.*expected -inf"),
    "takes-low-word-as-signed": ("close-3x1", r"fail: with new values \(close"),
    "takes-sorted-tiles-for-sorted": ("cyclic-1024", "fail: output"),
    "takes-width-385-for-384": ("/385$", r"fail: output\[0, 384\] was never written"),
    "tests-one-alignment": ("crossed/.*x4-", "crash: with only its output unaligned"),
    "tests-one-device-alignment": ("crossed/.*x4-", "crash: with only its output unaligned"),
    "truncates-ids-to-32-bits": ("bit-32", "fail: accepted invalid indices.*4294967297"),
    "truncates-to-half": ("rounds-to-nearest", r"fail: .* is 256 .*expected 257\.5"),
    "trusts-its-gather": ("gather-is-row-count", "crash: .*past the end of values.*gather_range"),
    "trusts-its-team-size": ("/on-3-of-8$", "fail: .*never written"),
    "trusts-stale-ready-flag": ("three-rows", "fail: with new values.*trusts what an earlier"),
    "trusts-zeroed-workspace": ("interleaved", "fail: in a second call, with other bytes left"),
    "turns-infinity-into-nan": ("infinity", "fail: .* is nan .*expected inf"),
    "turns-overflow-into-nan": ("overflow", "fail: .* is nan .*overflows to inf"),
    "validates-gather-only-once": ("defaults", "fail: with one index made bad.*gather_range"),
    "validates-only-once": ("three-runs", "fail: with one index made bad.*accepted invalid"),
    "wraps-its-call-counter": ("sweep/repeat", r"fail: in repeat 25\d of 300"),
    "wraps-negative-ids": ("negative-ids", "fail: .* is 12 .*expected 8.*needs_non_negative_ids"),
    "writes-past-device-memory": ("three-rows", "fail: wrote past the end of output"),
    "writes-past-end": ("subarrays-one-value", "crash: read or wrote past the end of output"),
    "zero-extends-int32-ids": ("mostly-dropped", "fail: with its indices as int32: refused valid"),
}
# These have many slow cases, of which the first to fail has the reason.
SLOW = {"scatters-within-grid-limit", "scatters-without-atomics", "clamps-ids-when-large"}
CONTROLS = [
    "control",
    "control-in-other-dtypes",
    "control-with-any-table",
    "control-with-assumptions",
    "control-with-either-indices",
    "control-with-own-memory",
    "control-with-reductions",
    "control-with-threads",
    "control-with-weak-claims",
    "control-with-whole-table",
]


def test_every_plugin_has_a_reason_here_and_the_manual_names_no_other(build, source):
    assert {path.stem for path in (build / "faulty").glob("*.so")} == {*REASONS, *CONTROLS}
    manual = (source / "docs/guides/mistakes.md").read_text()
    named = set(re.findall(r"^\| `([a-z0-9-]+)` \|", manual, re.MULTILINE))
    assert named and named <= set(REASONS)
    assert f" {len(REASONS)} [planted mistakes]" in (source / "docs/measurements.md").read_text()


@pytest.mark.parametrize("name", CONTROLS)
def test_the_kernel_that_they_share_is_right(check, plugin, name):
    rows = check("--impl", plugin(name))
    assert sum(row["impl"] == name and row["status"] == "pass" for row in rows) > 150


@pytest.mark.parametrize("name", REASONS)
def test_it_fails_for_its_mistake(check, plugin, name):
    options = ["--timeout", 2] if name == "hangs" else ["--fail-fast"] if name in SLOW else []
    case, reason = REASONS[name]
    rows = check("--impl", plugin(name), "--filter", case, *options, status=1)
    found = [f"{row['status']}: {row['message']}" for row in rows]
    assert any(re.search(reason, text) for text in found), {*found}


@pytest.mark.parametrize("name", ["drops-tail-of-long-max", "starts-max-from-zero"])
def test_no_claim_is_suggested_that_would_not_help(check, plugin, name):
    rows = check("--impl", plugin(name), "--filter", "max-nan-|65536-long-ends", status=1)
    assert not any("claim" in row["message"] for row in rows if row["status"] == "fail")


@pytest.mark.parametrize("name", ["tests-one-alignment", "ignores-convention-when-wide"])
def test_a_crossed_case_that_is_saved_fails_again(check, plugin, name):
    impl = ["--impl", plugin(name)]
    check(*impl, "--filter", "crossed/.*x64-in-9(-zero)?$", "--save-failures", "saved", status=1)
    check(*impl, "--cases", "saved", status=1)
