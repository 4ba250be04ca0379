"""Fits the libraries that a program imports to the simulator, each as it is imported."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# For a module of theirs, the function of ours to call once it has been run.
FITTINGS = {
    "torch": "pytorch.fit_device",
    "torch.utils.cpp_extension": "pytorch.fit_extensions",
    "triton.backends.nvidia.compiler": "triton_compiler.fit_compiler",
    "triton.testing": "triton_compiler.fit_benchmarks",
    "numba.cuda.dispatcher": "numba_compiler.fit_compiler",
}

FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # which has libcuda.so.1


def cache_folder(name: str) -> str:
    """What is compiled for the simulator must never be found by a run on a real GPU."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "segsum", "simulate", os.environ["SEGSUM_SIMULATED_GPU"], name)


def refuse(reason: str) -> ImportError:
    """The run is then no pass, even if the program takes the library for optional."""
    from segsum_simulator.library import simulator

    simulator.segsum_simulator_refuse(reason.encode(errors="replace"))
    return ImportError(reason)


def fit(module: ModuleType) -> None:
    ours, function = FITTINGS[module.__name__].split(".")
    try:
        getattr(import_module(f"{__name__}.{ours}"), function)(module)
    except (AttributeError, KeyError, TypeError) as error:
        package = module.__name__.partition(".")[0]
        raise refuse(
            f"the internals of {package} are not where the simulator expects them: {error}. "
            f"Install a version of {package} that docs/reference/simulate.md lists"
        ) from error


class FittingLoader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        fit(module)


class RefusingLoader(FittingLoader):
    def exec_module(self, module: ModuleType) -> None:
        raise refuse(
            "CuPy cannot run on the simulator, since it has NVIDIA's runtime built in. "
            "Leave out the tests that need it"
        )


class Finder:
    def __init__(self) -> None:
        self.seeking: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (name not in FITTINGS and name != "cupy") or name in self.seeking:
            return None
        self.seeking.add(name)
        try:
            spec = find_spec(name)
        finally:
            self.seeking.remove(name)
        if spec and spec.loader:
            loader: Any = (FittingLoader if name in FITTINGS else RefusingLoader)(spec.loader)
            spec.loader = loader
        return spec


@functools.cache  # one simulation may be started inside another
def install() -> None:
    os.environ.update(
        CUDA_VISIBLE_DEVICES="0",
        # With its cache, a tensor's neighbours would hide an overrun.
        PYTORCH_NO_CUDA_MEMORY_CACHING="1",
        TORCH_EXTENSIONS_DIR=cache_folder("extensions"),
        TORCHINDUCTOR_CACHE_DIR=cache_folder("inductor"),
        TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE="0",
        TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE="0",
        TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE="0",
        TORCHINDUCTOR_USE_EXPERIMENTAL_BENCHMARKER="0",  # so that it calls Triton's
        TRITON_CACHE_DIR=cache_folder("triton"),
        TRITON_LIBCUDA_PATH=FOLDER,
        DISABLE_MMA_V3="1",  # tl.dot then takes mma.sync, and not wgmma
        NUMBA_CACHE_DIR=cache_folder("numba"),
        NUMBA_CUDA_DRIVER=os.path.join(FOLDER, "libcuda.so.1"),
    )
    for elsewhere in (
        "PYTORCH_ALLOC_CONF",
        "PYTORCH_CUDA_ALLOC_CONF",
        "TRITON_CACHE_MANAGER",
        "TRITON_DISABLE_LINE_INFO",
        "TRITON_INTERPRET",
        "NUMBA_ENABLE_CUDASIM",
    ):
        os.environ.pop(elsewhere, None)
    sys.meta_path.insert(0, Finder())
