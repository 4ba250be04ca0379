"""What an outside project gets: a moved prefix, the packages, and the manual's examples."""

import os
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from user_repository import git


def shell(script: str, folder: Path, prefix: Path, statuses: tuple[int, ...] = (0,)) -> str:
    """Runs commands as a user does who has set up `prefix` as docs/guides/install.md says."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("SEGSUM_")}
    env |= {"PATH": f"{prefix}/bin:{env['PATH']}", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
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


def blocks(page: Path) -> list[tuple[str, str, str]]:
    """A page's fenced blocks: the language, the file's name if it has one, and the text."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", page.read_text(), re.M | re.S)


def apply_diff(diff: str, path: Path) -> None:
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(page: Path, folder: Path, prefix: Path) -> None:
    """Writes a page's files and runs its commands. A text block shows lines that they print."""
    steps = blocks(page)
    assert any(language == "sh" for language, _, _ in steps)
    for (language, name, text), (following, _, shown) in pairwise([*steps, ("", "", "")]):
        if language == "diff":
            apply_diff(text, folder / name)
        elif name:
            (folder / name).write_text(text)
        elif language == "sh":
            expected = shown.splitlines() if following == "text" else []
            statuses: tuple[int, ...] = (1,) if expected and "FAIL" in expected[0] else (0,)
            if text.startswith("segsum gate"):
                statuses = (0, 1, 3)  # any verdict: a test does not depend on timings
            printed = shell(text, folder, prefix, statuses)
            assert set(expected) <= set(printed.splitlines()), printed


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


@pytest.mark.parametrize("page", ["reference/library.md", "tutorials/c.md"])
def test_the_manuals_examples_work(prefix: Path, tmp_path: Path, page: str) -> None:
    follow(prefix / "share/doc/segsum" / page, tmp_path, prefix)


def test_the_released_manuals_examples_still_work(
    prefix: Path, source: Path, tmp_path: Path
) -> None:
    follow(source / "tests/release/manual/library.md", tmp_path, prefix)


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
    [text] = [text for _, name, text in blocks(source / "docs/guides/install.md") if name]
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
