"""Follows a page of the manual as its reader would."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path


def blocks(page: str) -> list[tuple[str, str, str]]:
    """A page's fenced blocks: the language, the file's name if it has one, and the text."""
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```$", page, re.M | re.S)


def apply_diff(diff: str, path: Path) -> None:
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(page: str, folder: Path, shell: Callable[[str, int], str]) -> None:
    """Writes a page's files, and has `shell` run its commands and assert their exit status.

    A text block shows lines that the commands before it print."""
    steps = blocks(page)
    assert any(language == "sh" for language, _, _ in steps)
    for (language, name, text), (following, _, shown) in pairwise([*steps, ("", "", "")]):
        if language == "diff":
            apply_diff(text, folder / name)
        elif name:
            (folder / name).write_text(text)
        elif language == "sh":
            expected = shown.splitlines() if following == "text" else []
            fails = bool(expected) and expected[0].startswith(("FAIL", "segsum: finding"))
            # No test depends on timings, so a gate gets a margin that only an error can fail.
            script = re.sub(r"^segsum[ -]gate.*", r"\g<0> --margin 1000", text, flags=re.M)
            printed = shell(script, int(fails))
            assert set(expected) <= set(printed.splitlines()), printed
