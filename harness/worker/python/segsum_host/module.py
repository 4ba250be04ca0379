"""Imports a module and holds it to the interface in docs/reference/plugins.md.

Names that the interface does not have are refused, not ignored: a misspelt `synchronise` would
give wrong times, and a name that means nothing today is free to mean something later."""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segsum_host import abi
from segsum_host.claims import calls_under, read_claims, read_limit, require_known
from segsum_host.errors import Refusal
from segsum_host.torch_compile import watch

if TYPE_CHECKING:
    from segsum_host.adapter.function import AdaptedFunction

MEMORY_METHODS = ("allocate", "upload", "download", "view")
DEVICE_ONLY_METHODS = ("read_probe", "flush_cache")
DEVICE_METHODS = ("count", "close", "synchronise", *MEMORY_METHODS, *DEVICE_ONLY_METHODS)


class HostDevice:
    """Stands in where a module has no Device."""

    def __init__(self, index: int, thread_count: int) -> None:
        pass


@dataclass
class Kernel:
    function: Callable[..., Any]
    takes_empty: bool
    adapted: AdaptedFunction | None = None


@dataclass
class Module:
    name: str
    description: str
    max_threads: int
    claims: list[abi.Claim]
    kernels: dict[tuple[int, int], Kernel]  # by the bits of a reduction and a kernel
    device_class: Any
    library: Any = None  # of an adapted function: its tensors then take the place of NumPy's


def parameter_names(function: Callable[..., Any]) -> Iterable[str]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # a function of an extension module need not say
        return ()


def find_kernel(names: dict[str, Any], reduction: str, kernel: str, empties: int) -> Kernel:
    name = f"{reduction}_{kernel}"
    function = names.get(name)
    if not callable(function):
        raise Refusal(f"it claims {reduction} on the {kernel} kernel, but has no function {name}")
    if reduction == "sum" or kernel == "bag":  # an empty one gives 0 under every convention
        return Kernel(function, takes_empty=False)
    takes_empty = "empty" in parameter_names(function)
    conventions = abi.names_in(empties, abi.EMPTIES)
    if len(conventions) > 1 and not takes_empty:
        raise Refusal(
            f"it claims the empties {', '.join(conventions)}, so {name} needs a parameter "
            "named empty, to be told which a call follows"
        )
    return Kernel(function, takes_empty)


def find_kernels(names: dict[str, Any], claims: list[abi.Claim]) -> dict[tuple[int, int], Kernel]:
    empties: dict[tuple[str, str], int] = defaultdict(int)
    for claim in claims:
        for call in calls_under(claim):
            empties[call] |= claim.empties
    return {
        (abi.REDUCTIONS[reduction], abi.KERNELS[kernel]): find_kernel(
            names, reduction, kernel, mask
        )
        for (reduction, kernel), mask in empties.items()
    }


def read_device_class(device: object) -> type:
    if not isinstance(device, type):
        raise Refusal(f"Device must be a class, not {device!r}")
    methods = [name for name, _ in inspect.getmembers(device, callable) if name[0] != "_"]
    for method in methods:
        require_known(method, DEVICE_METHODS, "a method of Device (start your own with _)")
    missing = [method for method in MEMORY_METHODS if method not in methods]
    for method in (*MEMORY_METHODS, *DEVICE_ONLY_METHODS):
        if missing and method in methods:
            raise Refusal(f"Device has {method}, so it also needs {', '.join(missing)}")
    return device


def execute(path: Path) -> dict[str, Any]:
    """As for a script: its folder is searched first, and no cached bytecode can be stale."""
    spec = spec_from_file_location("segsum_plugin", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path[0], sys.argv[:] = str(path.parent), [str(path)]
    sys.path.append(str(Path(__file__).with_name("stand_in")))
    watch.start()
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


def has_adapted_function(names: dict[str, Any]) -> bool:
    """Beside CLAIMS, the name PLUGIN may be the module's own."""
    plugin = names.get("PLUGIN")
    if "CLAIMS" in names:
        return isinstance(plugin, dict) and "function" in plugin
    return plugin is not None


def add_adapted_function(module: Module, names: dict[str, Any]) -> None:
    from segsum_host.adapter.plugin import read_plugin  # NumPy comes after the module

    adaptation = read_plugin(names["PLUGIN"])
    for claim in adaptation.claims:
        for reduction, kernel in calls_under(claim):
            key = abi.REDUCTIONS[reduction], abi.KERNELS[kernel]
            adapted = adaptation.functions[reduction]
            if key in module.kernels:
                raise Refusal(f"both PLUGIN and CLAIMS have {reduction} on the {kernel} kernel")
            module.kernels[key] = Kernel(adapted.function, takes_empty=False, adapted=adapted)
    module.claims += adaptation.claims
    module.library = adaptation.library
    if "Device" not in names:
        module.device_class = adaptation.device_class
    elif hasattr(adaptation.device_class, "allocate"):
        raise Refusal("PLUGIN brings the Device for its GPU, so the module cannot define one")


def load_module(path: Path) -> Module:
    names = execute(path)
    name = names.get("NAME", path.stem)
    if not isinstance(name, str) or not name:
        raise Refusal(f"NAME must be a string that is not empty, not {name!r}")
    is_adapted = has_adapted_function(names)
    claims = [] if is_adapted and "CLAIMS" not in names else read_claims(names.get("CLAIMS"))
    module = Module(
        name=name,
        description=(names.get("__doc__") or "").strip().partition("\n")[0],
        max_threads=read_limit(names.get("MAX_THREADS"), "MAX_THREADS", 32),
        claims=claims,
        kernels=find_kernels(names, claims),
        device_class=read_device_class(names.get("Device", HostDevice)),
    )
    if is_adapted:
        add_adapted_function(module, names)
    return module
