"""The corpus and seeded random cases on serial, and on each tier of openmp."""

from pathlib import Path

import pytest

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
AVX2 = {"avx2", "fma", "f16c", "bmi2"}
NEEDS = {
    "avx512": AVX2 | {"avx512f", "avx512vl", "avx512bw", "avx512dq"},
    "avx2": AVX2,
    "portable": set(),
}


def tier(name, *options):
    lacks = ", ".join(sorted(NEEDS[name] - CPU_FLAGS))
    skip = pytest.mark.skipif(bool(lacks), reason=f"tier {name}: the processor lacks {lacks}")
    return pytest.param("openmp", ["--impl-option", f"tier={name}", *options], marks=skip, id=name)


@pytest.mark.parametrize(
    ("impl", "options"),
    [("serial", []), tier("portable", "--threads", 3), tier("avx2"), tier("avx512")],
)
def test_passes_every_case(check, affordable, impl, options):
    rows = check("--impl", impl, "--random", 200, "--seed", 1, *options, *affordable)
    statuses = [row["status"] for row in rows if row["impl"] == impl]
    assert len(statuses) > 200
    assert set(statuses) == {"pass"}


@pytest.mark.parametrize(
    ("option", "message"),
    [("tier=sse9", "unknown tier 'sse9'"), ("speed=11", "unknown option 'speed'")],
)
def test_openmp_refuses_a_bad_option(segsum, option, message):
    done = segsum("check", "--impl", "openmp", "--impl-option", option, status=2)
    assert message in done.stdout + done.stderr
