"""scripts/check-wheel runs these tests, on the wheel that SEGSUM_WHEEL names."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def wheel():
    return Path(os.environ["SEGSUM_WHEEL"]).resolve()


@pytest.fixture(scope="session")
def plain_environment():
    """Without anything that would lead to a build of segsum, or to a real CI job."""
    ours = ("SEGSUM_", "PYTHONPATH", "GITHUB_", "CI_", "RUNNER_")
    return {key: value for key, value in os.environ.items() if not key.startswith(ours)}
