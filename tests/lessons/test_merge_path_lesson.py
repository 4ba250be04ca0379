"""The merge-path lesson. The CUDA lessons are checked on the CUDA simulator."""

import re


def test_the_lesson_passes_what_it_claims(check, affordable, build):
    plugin = build / "lessons/merge-path.so"
    rows = check("--impl", plugin, "--dtype", "float32", "--random", 100, "--seed", 1, *affordable)
    assert {row["status"] for row in rows} == {"pass"}


def test_its_page_leads_to_each_back_end(source):
    page = source / "docs/kernels/merge-path.md"
    links = re.findall(r"\]\((\.\./\.\./impls/(\w+)/merge_path[^)]*)\)", page.read_text())
    assert {folder for _, folder in links} == {"lessons", "openmp", "cuda", "opencl", "xpu_sim"}
    assert [link for link, _ in links if not (page.parent / link).is_file()] == []
