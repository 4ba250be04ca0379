"""The wheel, in a new virtual environment outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest
from tutorial import blocks, follow
from user_repository import git

# What every Linux has, by the manylinux rules.
SYSTEM_LIBRARIES = r"ld-linux|lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+)\.so"


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-compile", wheel], check=True)
    return folder


@pytest.fixture
def shell(venv, plain_environment, tmp_path):
    def run(script, statuses=(0,), activate=True):
        done = subprocess.run(
            ["bash", "-ec", f". {venv}/bin/activate\n{script}" if activate else script],
            cwd=tmp_path,
            env=plain_environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode in statuses, script + done.stdout
        return done.stdout

    return run


def test_it_carries_every_library_that_it_needs(venv):
    packages = next(venv.glob("lib/python3*/site-packages"))
    files = [path for path in packages.glob("segsum/**/*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    ours = {"segsum", "segsum-worker", "openmp.so", "google-benchmark.so"}
    assert ours <= {path.name for path in binaries}
    for name, path in re.findall(
        r"(\S+) => (\S+)", subprocess.getoutput(f"ldd {' '.join(map(str, binaries))}")
    ):
        assert path.startswith(str(packages)) or re.match(SYSTEM_LIBRARIES, name), name


def test_the_command_checks_the_cpu_plugins(shell):
    printed = shell("segsum check --impl serial --impl openmp --impl xpu-sim --filter empty-middle")
    assert len(re.findall(r"^ok ", printed, re.M)) == 3
    assert shell("python -m segsum --version") == shell("segsum --version")
    assert "unknown command" in shell("segsum sum", (2,))


def test_it_profiles_with_its_own_google_benchmark(shell):
    chosen = "--filter ragged/zipf --sizes 4K --benchmark_min_time=0.001"
    assert "openmp/ragged/zipf/float32/4096/" in shell(f"segsum profile --impl openmp {chosen}")


def test_it_simulates_a_program_with_no_toolkit(shell, source):
    printed = shell(f"segsum simulate python '{source}/tests/preload/through_driver.py' 33", (1,))
    assert "finding: number.py:7: out of bounds" in printed


def test_a_python_plugin_is_gated_in_the_environments_interpreter(shell, venv, source, tmp_path):
    plugin = (source / "sdk/templates/plugin.py").read_text()
    plugin += f"\nimport numpy\nassert numpy.__file__.startswith('{venv}')\n"
    plugin += "CLAIMS[0]['max_elements'] = 4096\n"
    (tmp_path / "kernel.py").write_text(plugin)
    for command in "init -q", "add .", "commit -qm Start":
        git(tmp_path, *command.split())
    options = "--no-sweeps --sizes 1K --filter giant --dtype float32 --margin 900 --json gate.json"
    gate = f"{venv}/bin/segsum-gate-against HEAD --build true --plugin kernel.py {options}"
    shell(gate, (0, 1, 3), activate=False)  # any verdict: a test does not depend on timings
    [row] = json.loads((tmp_path / "gate.json").read_text())["results"]
    assert row["ratio"] > 0


def test_c_programs_and_plugins_build_against_it(shell, source, tmp_path):
    shutil.copy(source / "sdk/templates/plugin.c", tmp_path)
    page = (source / "docs/reference/library.md").read_text()
    example = re.search(r"```c sums.c\n(.*?)```", page, re.S)
    (tmp_path / "sums.c").write_text(example[1])
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.21)
        project(mine LANGUAGES C)
        find_package(segsum 0.1 REQUIRED)
        segsum_add_plugin(mykernel SOURCES plugin.c)
        add_executable(sums sums.c)
        target_link_libraries(sums PRIVATE segsum::segsum)"""
    )
    printed = shell(
        """cmake -B build && cmake --build build && build/sums
        include=$(python -c 'import segsum; print(segsum.get_include())')
        cc -shared -fPIC -I"$include" plugin.c -o a.so
        segsum check --impl build/mykernel.so --impl ./a.so --filter empty-middle"""
    )
    assert "3 0 7" in printed


def test_the_manuals_examples_work(shell, source, tmp_path):
    """A Python block that a text block follows must print that."""
    steps = blocks((source / "docs/reference/python-package.md").read_text())
    examples = [(a[2], b[2]) for a, b in pairwise(steps) if (a[0], b[0]) == ("python", "text")]
    assert examples
    for code, shown in examples:
        (tmp_path / "example.py").write_text(code)
        assert shell("python example.py") == shown


def test_the_cuda_tutorial_works_with_the_nvcc_extra(shell, wheel, venv, source, tmp_path):
    # An nvcc that is too old, first on PATH, hides any that this machine has.
    (tmp_path / "nvcc").write_text("#!/bin/sh\necho release 11.5\n")
    (tmp_path / "nvcc").chmod(0o755)
    shell(f"pip install --quiet '{wheel}[nvcc]'")
    page = (source / "docs/tutorials/cuda.md").read_text()
    follow(
        page.partition("## Gate it")[0],  # whose check takes a minute
        tmp_path,
        lambda script, status: shell(f"unset CUDACXX; PATH=$PWD:$PATH\n{script}", (status,)),
    )
    assert venv in (tmp_path / "build/segsum_cuda/toolkit/bin/nvcc").resolve().parents
    assert (tmp_path / "build/rows.so").exists()
