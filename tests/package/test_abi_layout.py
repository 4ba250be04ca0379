"""The worker for Python plugins copies plugin.h by hand. The compiler says whether it is right."""

import ctypes
import importlib.util
import re
import subprocess

import pytest

# The worker fills in only the start of these, and segsum knows from their size or leaves the rest.
PREFIXES = {"segsum_plugin", "segsum_device_info"}


@pytest.fixture
def abi(source):
    path = source / "harness/worker/python/segsum_host/abi.py"
    spec = importlib.util.spec_from_file_location("abi", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def layouts(abi):
    for name, struct in vars(abi).items():
        if isinstance(struct, type) and hasattr(struct, "_fields_"):
            c_name = "segsum" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            yield f"sizeof({c_name}) {'>=' if c_name in PREFIXES else '=='} {ctypes.sizeof(struct)}"
            for member, _ in struct._fields_:
                place = getattr(struct, member)
                yield f"offsetof({c_name}, {member}) == {place.offset}"
                yield f"sizeof((({c_name} *)0)->{member}) == {place.size}"


def constants(abi):
    for name, value in vars(abi).items():
        if isinstance(value, int):
            yield f"SEGSUM_{'PLUGIN_ABI' if name == 'VERSION' else name} == {value}"
    for table in abi.DTYPES, abi.KERNELS, abi.REDUCTIONS, abi.ACCURACIES, abi.FLAGS:
        yield from (f"SEGSUM_{name.upper()} == {value}" for name, value in table.items())
    yield from (f"SEGSUM_EMPTY_{name.upper()} == {value}" for name, value in abi.EMPTIES.items())


def compile_claims(source, claims):
    text = "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims)
    command = ["cc", "-fsyntax-only", "-I", source / "include", "-include", "segsum/segsum.h"]
    return subprocess.run([*command, "-x", "c", "-"], input=text, capture_output=True, text=True)


def test_every_offset_size_and_constant_is_the_compilers(abi, source):
    claims = [*layouts(abi), *constants(abi)]
    assert "offsetof(segsum_plugin, run) == 48" in claims and "SEGSUM_AXIS == 16" in claims
    done = compile_claims(source, claims)
    assert done.returncode == 0, done.stderr


def test_a_member_out_of_place_is_noticed(abi, source):
    abi.Option = type("Option", (ctypes.Structure,), {"_fields_": abi.Option._fields_[::-1]})
    assert "offsetof(segsum_option, value) == 0" in compile_claims(source, layouts(abi)).stderr


def test_every_function_has_as_many_parameters_as_in_c(abi, source):
    header = (source / "include/segsum/plugin.h").read_text()
    declared = dict(re.findall(r"\(\*(\w+)\)\(([^)]*)\);", header))
    for name, function in abi.FUNCTIONS.items():
        assert len(function._argtypes_) == declared[name].count(",") + 1, name
