"""What calibrate-bench and calibrate-gate share."""

import argparse
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
SEGSUM = BUILD / "bin/segsum"
SLOWED = BUILD / "tools/slowed.so"
THREE_WORKLOADS = "^(ragged/uniform64|sorted/w16|dense/all)$"


def parse(parser: argparse.ArgumentParser, size: str) -> tuple[argparse.Namespace, Path, list[str]]:
    """Gives the script's own settings, the plugin, and the options that go on to segsum."""
    parser.add_argument("--impl", default="openmp", help="a built-in name, or a plugin's path")
    settings, options = parser.parse_known_args()
    for name, value in {"--filter": THREE_WORKLOADS, "--sizes": size, "--dtype": "float32"}.items():
        if not any(word.split("=")[0] == name for word in options):
            options += [name, value]
    if not SEGSUM.exists():
        parser.error("run scripts/build first")
    is_path = "/" in settings.impl or settings.impl.endswith(".so")
    plugin = Path(settings.impl).resolve() if is_path else BUILD / f"lib/segsum/{settings.impl}.so"
    return settings, plugin, options


def slowing(plugin: Path, percent: float, kernel: str = "") -> dict[str, str]:
    """The environment in which SLOWED is that plugin, slowed."""
    return os.environ | {
        "SEGSUM_SLOWED_PLUGIN": str(plugin),
        "SEGSUM_SLOWED_PERCENT": str(percent),
        "SEGSUM_SLOWED_KERNEL": kernel,
    }


@contextmanager
def busy_neighbour() -> Iterator[None]:
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()
