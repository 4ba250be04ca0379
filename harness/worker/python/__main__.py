"""python3 segsum-worker.pyz [--simulate] MODULE: the process that runs a Python plugin."""

import ctypes
import faulthandler
import gc
import inspect
import os
import signal
import sys
from pathlib import Path

from segsum_host.bytecode import share_bytecode
from segsum_host.errors import Refusal, describe_exception, format_traceback
from segsum_host.module import load_module

# An import makes many objects and little garbage, so collecting at the usual pace only slows it.
OBJECTS_A_COLLECTION = 200_000


class ModuleList:
    """The files of the modules that were imported after it was made, as the C loop takes them."""

    def __init__(self) -> None:
        self.own = set(sys.modules)
        self.paths = ctypes.create_string_buffer(0)

    def __call__(self) -> int:
        paths = b""
        for name, module in list(sys.modules.items()):
            if name in self.own or name.startswith("segsum_host."):
                continue
            # Asking a lazy module for an attribute would load it.
            path = inspect.getattr_static(module, "__file__", None)
            if isinstance(path, str) and path:
                paths += os.fsencode(os.path.abspath(path)) + b"\0"
        self.paths = ctypes.create_string_buffer(paths)
        return ctypes.addressof(self.paths)


def main(archive: Path, path: Path, simulates: bool) -> None:
    loop = ctypes.CDLL(str(archive.with_suffix(".so")))
    list_modules = ctypes.CFUNCTYPE(ctypes.c_void_p)(ModuleList())
    loop.segsum_worker_begin()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable()
    share_bytecode()
    usual_pace = gc.get_threshold()
    gc.set_threshold(OBJECTS_A_COLLECTION)
    try:
        module = load_module(path)
        # NumPy comes after the module, which may set variables that NumPy reads on import.
        from segsum_host.simulated import make_simulated_table
        from segsum_host.table import make_plugin, make_table

        table = make_simulated_table(module) if simulates else make_table(make_plugin(module))
    except Refusal as refusal:
        failure = str(refusal)
    except ModuleNotFoundError as error:
        failure = (
            f"{error} in {sys.executable}: install it there, or set SEGSUM_PYTHON to another "
            f"interpreter\n{format_traceback(error)}"
        )
    except BaseException as error:
        failure = f"importing it {describe_exception(error)}"
    else:
        gc.freeze()  # so that neither a timed call nor the exit walks through it all
        if gc.get_threshold()[0] == OBJECTS_A_COLLECTION:
            gc.set_threshold(*usual_pace)
        loop.segsum_worker_serve(ctypes.byref(table), None, list_modules)
        return
    loop.segsum_worker_serve(None, failure.rstrip().encode(errors="replace"), None)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1:-1] not in ([], ["--simulate"]):
        sys.exit("segsum-worker.pyz is started by segsum, not by hand")
    main(Path(sys.argv[0]), Path(sys.argv[-1]), simulates=len(sys.argv) > 2)
