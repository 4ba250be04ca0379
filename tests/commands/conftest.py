import pytest


@pytest.fixture(scope="session")
def plugin(build):
    """The path of a test plugin, or of a faulty one."""

    def find(name):
        for folder in ("tests/plugins", "faulty", "tools"):
            if (path := build / folder / f"{name}.so").exists():
                return path
        raise FileNotFoundError(name)

    return find
