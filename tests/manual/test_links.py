"""Every link between the pages, and every page that the source names, leads somewhere."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PAGES = [*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")]
FROZEN = SOURCE / "tests/release"


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def source_files() -> Iterator[Path]:
    """A tarball has no git to ask, so this leaves out what builds and environments make."""
    for folder, folders, names in os.walk(SOURCE):
        is_made = {"CMakeCache.txt", "pyvenv.cfg"} & {*names}
        if is_made or Path(folder) == FROZEN:
            folders.clear()
        else:
            folders[:] = [name for name in folders if not re.match(r"\.(?!ci)|build|dist", name)]
            yield from (Path(folder, name) for name in names)


def test_every_link_leads_to_a_file_and_a_heading() -> None:
    found = [(page, target, anchor) for page in PAGES for target, anchor in links(page)]
    broken = [
        f"{page.relative_to(SOURCE)}: {target.name}#{anchor}"
        for page, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert found and not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page() -> None:
    listed = {target for target, _ in links(SOURCE / "README.md")}
    assert {*PAGES} - listed == {SOURCE / "README.md"}


def test_every_page_that_the_source_names_exists() -> None:
    named = {
        (file, path.decode())
        for file in source_files()
        for path in re.findall(rb"(?<![\w/])docs/[\w/.-]+\.\w+", file.read_bytes())
    }
    missing = [f"{file}: {path}" for file, path in named if not (SOURCE / path).exists()]
    assert named and not missing, "\n".join(missing)
