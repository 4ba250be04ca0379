"""`segsum simulate` on programs that know nothing of it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from tutorial import follow

PROGRAMS = Path(__file__).parent / "programs"
WRONG = PROGRAMS / "wrong_triton.py"


def launches_in(summary):
    return int(re.search(r"(\d+) launch(es)? on a simulated", summary)[1])


@pytest.mark.parametrize(
    ("suite", "count", "gpu"),
    [
        ("right_triton.py", 39, "h100"),
        ("right_triton.py", 39, "a100"),
        ("right_compiled.py", 11, "h100"),
    ],
)
def test_right_kernels_pass_and_leave_the_real_caches_alone(simulate, tmp_path, suite, count, gpu):
    shutil.copy(PROGRAMS / suite, tmp_path)
    home = tmp_path / "home"
    home.mkdir()
    real = {
        "HOME": str(home),
        "TRITON_CACHE_DIR": str(home / "triton"),
        "TORCHINDUCTOR_CACHE_DIR": str(home / "inductor"),
    }
    summary, done = simulate("-m", "pytest", "-q", suite, options=["--gpu", gpu], env=real)
    assert f"{count} passed" in done.stdout
    assert launches_in(summary) >= count
    assert f"simulated {gpu.upper()}" in summary and "segsum: 0 findings" in summary
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("mask", "out of bounds: reads 4 bytes at byte 400 of argument values of scatter"),
        ("atomic", "race: a write of byte 0 of argument out of scatter"),
        ("unwritten", "an undefined value is read from byte 396 of argument out of copy_but_the"),
        ("stream", "race between streams: a read of byte 0 of argument out of scatter"),
    ],
)
def test_a_mistake_is_named_by_its_lines(simulate, marked, mistake, words):
    _, done = simulate(WRONG, mistake, status=1)
    report = done.stderr[done.stderr.index("segsum: finding: ") :]
    for expected in (words, *marked(WRONG.name, mistake)):
        assert expected in report
    assert re.search(f"RuntimeError: .*{words}", done.stderr)


@pytest.mark.parametrize("how", ["swallowed", "child"])
def test_a_finding_counts_though_the_program_passes(simulate, marked, how):
    summary, done = simulate(WRONG, how, status=1)
    assert f"finding: {marked(WRONG.name, 'mask')[0]}: out of bounds" in summary
    assert "segsum: 1 finding\n" in summary
    assert ("the device has recovered" in done.stdout) == (how == "swallowed")


@pytest.mark.parametrize(
    ("mistake", "kind"), [("atomic", "race"), ("unwritten", "undefined_value")]
)
def test_a_known_finding_passes(simulate, marked, tmp_path, mistake, kind):
    known = [
        {"source": place, "kind": kind, "reason": "planted"}
        for place in marked(WRONG.name, mistake)
    ]
    (tmp_path / "policy.json").write_text(json.dumps({"format": 1, "known_findings": known}))
    _, done = simulate(WRONG, mistake, options=["--policy", "policy.json"])
    assert f"{kind} at {known[0]['source']}: planted" in done.stderr


def test_cuda_graphs_are_refused_by_name(simulate):
    summary, _ = simulate(WRONG, "graph", status=2)
    assert "lacks the CUDA call cudaStreamBeginCapture. Run without CUDA graphs" in summary


def test_operators_alone_check_nothing(simulate):
    program = """if True:
        import pytest, torch
        numbers = torch.arange(6, device="cuda")
        assert (numbers % 4 + 0.5).view(2, 3).T.tolist() == [[0.5, 3.5], [1.5, 0.5], [2.5, 1.5]]
        assert torch.add(numbers, 1, out=torch.empty(0, dtype=int, device="cuda")).sum() == 21
        drawn = [torch.cuda.manual_seed(seed) or torch.rand(9, device="cuda") for seed in (1, 1, 2)]
        assert drawn[0].equal(drawn[1]) and not drawn[0].equal(drawn[2])
        leaves = [drawn[0].to(place).clone().requires_grad_() for place in ("cuda", "cpu")]
        for leaf in leaves:  # whose backward pass only a GPU has
            torch.nn.functional.rms_norm(leaf, [9]).sum().backward()
        torch.testing.assert_close(leaves[0].grad.cpu(), leaves[1].grad)
        with pytest.raises(RuntimeError, match="on the same device"):
            numbers + numbers.cpu()
    """
    summary, _ = simulate("-c", program)
    assert "no kernel reached the simulator" in summary
    assert re.search(r"\d+ of PyTorch's own operators ran on the CPU, unchecked", summary)


BINDING = """
#include <ATen/ops/empty.h>
#include <torch/library.h>

void launch_rows(const float *, const int64_t *, float *, int, bool);

TORCH_LIBRARY(rows, library) {
    library.def("sum_rows", [](const at::Tensor &values, const at::Tensor &splits, bool waits) {
        at::Tensor sums = at::empty({splits.numel() - 1}, values.options());
        launch_rows(values.data_ptr<float>(), splits.data_ptr<int64_t>(), sums.data_ptr<float>(),
                    sums.numel(), waits);
        return sums;
    });
}
"""


def test_an_extension(simulate, marked, tmp_path):
    (tmp_path / "binding.cpp").write_text(BINDING)
    program = f"""if True:
        import contextlib, torch
        from torch.utils.cpp_extension import load
        load("rows", ["binding.cpp", {str(PROGRAMS / "rows.cu")!r}], is_python_module=False)
        values, splits = torch.ones(300, device="cuda"), torch.tensor([0, 100, 100, 300]).cuda()
        print(torch.ops.rows.sum_rows(values, splits, True).tolist())
        for wrong in (splits + 1, True), (splits, False):
            with contextlib.suppress(RuntimeError):
                torch.ops.rows.sum_rows(values, *wrong).sum()
    """
    summary, done = simulate("-c", program, status=1)
    assert "[100.0, 0.0, 200.0]" in done.stdout
    [overrun], [barrier] = marked("rows.cu", "overrun"), marked("rows.cu", "barrier")
    assert (
        f"{overrun}: out of bounds: reads 4 bytes at byte 1200 of argument 1 of add_rows" in summary
    )
    assert barrier in summary and "segsum: 2 findings" in summary


def test_numba(simulate, marked):
    summary, done = simulate(PROGRAMS / "numba_rows.py")
    assert done.stdout == "[25. 25. 25. 25.]\n" and launches_in(summary) == 1
    summary, _ = simulate(PROGRAMS / "numba_rows.py", "atomic", status=1)
    assert f"{marked('numba_rows.py', 'atomic')[0]}: race" in summary


def test_the_tutorial_finds_its_mistake_and_mends_it(source, build, tmp_path):
    def shell(script, status):
        command = ["bash", "-ec", f"PATH='{build}/bin':$PATH\nexec 2>&1\n{script}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout
        return done.stdout

    page = (source / "docs/tutorials/pytorch.md").read_text()
    follow(page.partition("## Run segsum's cases")[0], tmp_path, shell)
