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


@pytest.fixture
def three_cases(case_file):
    """Options for cases of which the last has the size at which `moody` acts on its mood."""

    def case(name, rows):
        values = {"shape": [rows], "fill": 1}
        inputs = {"values": values, "row_splits": [0, rows]}
        return {"name": name, "op": "ragged_sum", "dtype": "float32", "inputs": inputs}

    return ["--cases", case_file(case("one", 1), case("two", 2), case("trigger", 4321))]
