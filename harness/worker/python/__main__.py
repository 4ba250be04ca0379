"""python3 segsum-worker.pyz MODULE: the process that segsum starts to run a Python plugin."""

import ctypes
import faulthandler
import os
import signal
import sys
from pathlib import Path

from segsum_host.errors import Refusal, describe_exception, format_traceback
from segsum_host.module import load_module


def load_loop(archive: Path) -> ctypes.CDLL:
    """Loading OpenMP ties this thread to one core, and with it every pool that it would start.
    So it is set free again, and only the threads of this one OpenMP runtime stay bound."""
    cores = os.sched_getaffinity(0)
    loop = ctypes.CDLL(str(archive.with_suffix(".so")))
    os.sched_setaffinity(0, cores)
    if os.environ.pop("SEGSUM_SET_BINDING", None):
        del os.environ["OMP_PROC_BIND"], os.environ["OMP_PLACES"]
    return loop


def main(archive: Path, path: Path) -> None:
    loop = load_loop(archive)
    loop.segsum_worker_begin()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable()
    try:
        module = load_module(path)
        # NumPy comes after the module, which may set variables that NumPy reads on import.
        from segsum_host.table import make_table

        table = make_table(module)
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
        loop.segsum_worker_serve(ctypes.byref(table), None)
        return
    loop.segsum_worker_serve(None, failure.rstrip().encode(errors="replace"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("segsum-worker.pyz is started by segsum, not by hand")
    main(Path(sys.argv[0]), Path(sys.argv[1]))
