"""What an outside project gets: a moved prefix, the packages, and the manual's examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tutorial import blocks, follow
from user_repository import git


def shell(script: str, folder: Path, prefix: Path, statuses: tuple[int, ...] = (0,)) -> str:
    """Runs commands as a user does who has set up `prefix` as docs/guides/install.md says."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("SEGSUM_")}
    env |= {"PATH": f"{prefix}/bin:{env['PATH']}", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    env["SEGSUM_PYTHON"] = sys.executable  # which has NumPy
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script.replace(" && ", "\n")],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode in statuses, script + done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(build: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


def names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def test_nothing_is_missing_or_leads_back_to_the_checkout(
    prefix: Path, build: Path, source: Path
) -> None:
    for folder in ["bin", "lib/segsum", "libexec/segsum", "share/segsum"]:
        assert names(build / folder) <= names(prefix / folder)
    for path in prefix.rglob("*"):
        assert prefix in path.resolve().parents
        if path.is_file():
            content = path.read_bytes()
            if content.startswith(b"\x7fELF"):  # its debug information may name the sources
                content = subprocess.check_output(["readelf", "--dynamic", path])
            if path.suffix != ".a":
                assert not any(bytes(old) + b"/" in content for old in (source, build)), path


def test_the_library_exports_its_headers_functions_and_no_more(prefix: Path) -> None:
    headers = "".join((prefix / "include/segsum" / h).read_text() for h in ["segsum.h", "ragged.h"])
    exported = shell("nm -D --defined-only -j lib/libsegsum.so", prefix, prefix).split()
    assert set(exported) == set(re.findall(r"^SEGSUM_EXPORT .*?(segsum_\w+)\(", headers, re.M))
    assert "soname: [libsegsum.so.0]" in shell("readelf --dynamic lib/libsegsum.so", prefix, prefix)


@pytest.mark.parametrize("compiler", ["cc -x c -std=c11", "c++ -x c++ -std=c++11"])
def test_the_headers_are_strict_c_and_cpp(prefix: Path, compiler: str) -> None:
    flags = "-Wall -Wextra -pedantic -Werror -fsyntax-only -I include"
    shell(f"echo '#include <segsum/ragged.h>' | {compiler} {flags} -", prefix, prefix)


def test_a_plugin_is_found_along_the_path_but_not_in_the_current_folder(
    prefix: Path, build: Path, tmp_path: Path
) -> None:
    shutil.copy(build / "tests/plugins/demanding.so", tmp_path)
    refusal = shell("SEGSUM_PLUGIN_PATH=: segsum check --impl demanding", tmp_path, prefix, (2,))
    assert f"no implementation is named 'demanding' in {prefix}/lib/segsum" in refusal
    printed = shell("SEGSUM_PLUGIN_PATH=/none:$PWD segsum check --impl demanding", tmp_path, prefix)
    assert re.search(r"^ok +demanding +[1-9]\d+ passed", printed, re.M)


@pytest.mark.parametrize(
    "page", ["reference/library.md", "tutorials/c.md", "tutorials/python.md", "tutorials/ci.md"]
)
def test_the_manuals_examples_work(prefix: Path, tmp_path: Path, page: str) -> None:
    text = (prefix / "share/doc/segsum" / page).read_text()
    follow(text, tmp_path, lambda script, status: shell(script, tmp_path, prefix, (status,)))


def test_the_released_manuals_examples_still_work(
    prefix: Path, source: Path, tmp_path: Path
) -> None:
    text = (source / "tests/release/manual/library.md").read_text()
    follow(text, tmp_path, lambda script, status: shell(script, tmp_path, prefix, (status,)))


def optimisation_of_plugin(folder: Path, prefix: Path, options: str) -> list[str]:
    """The -O flags with which the project in `folder` compiles its plugin.c."""
    printed = shell(
        f"cmake -B build {options}\ncmake --build build --target mykernel --verbose", folder, prefix
    )
    [command] = re.findall(r"^.* -c .*plugin\.c$", printed, re.M)
    return re.findall(r" (-O\w*)", command)


def test_a_project_that_fetches_segsum_builds_an_optimised_plugin(
    prefix: Path, source: Path, tmp_path: Path
) -> None:
    origin = tmp_path / "origin"
    outputs = {".git", "dist", *(path.name for path in source.glob("build*"))}
    shutil.copytree(
        source, origin, ignore=lambda folder, _: outputs if folder == str(source) else []
    )
    for command in "init -q --initial-branch=main", "add .", "commit -qm Start":
        git(origin, *command.split())
    page = (source / "docs/guides/install.md").read_text()
    [text] = [text for _, name, text in blocks(page) if name]
    (tmp_path / "CMakeLists.txt").write_text(text)
    (tmp_path / "sums.c").touch()
    shutil.copy(source / "sdk/templates/plugin.c", tmp_path)
    assert optimisation_of_plugin(tmp_path, prefix, f"-DSEGSUM_URL={origin.as_uri()}") == ["-O3"]
    assert not (tmp_path / "build/CPackConfig.cmake").exists()
    shell("segsum check --impl build/mykernel.so --filter empty-middle", tmp_path, prefix)


@pytest.mark.parametrize(
    ("options", "flags"),
    [("", ["-O3"]), ("-DCMAKE_BUILD_TYPE=Debug", []), ("-DCMAKE_C_FLAGS=-O1", ["-O1"])],
)
def test_a_plugin_is_optimised_unless_its_project_chooses(
    prefix: Path, source: Path, tmp_path: Path, options: str, flags: list[str]
) -> None:
    shutil.copy(source / "sdk/templates/plugin.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(mine LANGUAGES C)\n"
        "find_package(segsum REQUIRED)\nsegsum_add_plugin(mykernel SOURCES plugin.c)\n"
    )
    assert optimisation_of_plugin(tmp_path, prefix, options) == flags


def test_every_missing_package_is_named_at_once(prefix: Path, source: Path, tmp_path: Path) -> None:
    hidden = "-DCMAKE_FIND_ROOT_PATH=/none -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"
    printed = shell(
        f"cmake -S '{source}' -B build {hidden} -DSEGSUM_PYTHON_PACKAGE=ON "
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON",
        tmp_path,
        prefix,
        (1,),
    )
    assert "apt install libcjson-dev" in printed and "apt install python3-dev" in printed


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_packages_unpack_and_run(prefix: Path, build: Path, tmp_path: Path) -> None:
    (tmp_path / "config").symlink_to(build / "CPackConfig.cmake")
    shell("cpack --config config\ndpkg-deb -x *.deb deb\ntar -xf *.tar.gz", tmp_path, prefix)
    depends = shell("dpkg-deb --field *.deb Depends", tmp_path, prefix)
    assert "libc6 " in depends and "libcjson1 " in depends
    for root in ["deb/usr", "segsum-*"]:
        shell(f"{root}/bin/segsum check --impl openmp --filter empty", tmp_path, prefix)
