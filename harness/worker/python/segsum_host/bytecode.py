"""Lets the workers of one run share the modules that they compile.

Where Python keeps no bytecode, as in many containers, compiling is most of an import of PyTorch,
and every round starts new workers. So they append it to a file in segsum's memory. An entry is
found by the hash of its source, and cannot be stale."""

from __future__ import annotations

import hashlib
import marshal
import mmap
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from typing import Any

VARIABLE, FILE_NAME = "SEGSUM_BYTECODE", "/memfd:segsum-bytecode"
HEADER = struct.Struct("=32sQ")  # the hash, and the length of the code that follows


def read_entries(store: int) -> Iterator[tuple[bytes, memoryview]]:
    size = os.fstat(store).st_size
    rest = memoryview(mmap.mmap(store, size, prot=mmap.PROT_READ) if size else b"")
    while len(rest) >= HEADER.size:
        key, length = HEADER.unpack_from(rest)
        code, rest = rest[HEADER.size : HEADER.size + length], rest[HEADER.size + length :]
        if len(code) == length:  # or another worker is still writing it
            yield key, code


def share_bytecode() -> None:
    link = os.environ.pop(VARIABLE, "")
    try:  # a worker in a container may not see segsum's process
        if not os.readlink(link).startswith(FILE_NAME):
            return
        store = os.open(link, os.O_RDWR | os.O_APPEND)
    except OSError:
        return
    known = dict(read_entries(store))
    compile_source: Any = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *others: Any, **options: Any) -> Any:
        """Python calls this only for a module that has no bytecode of its own."""
        if not isinstance(data, bytes):
            return compile_source(loader, data, path, *others, **options)
        terms = MAGIC_NUMBER, sys.flags.optimize, path, others, options
        key = hashlib.sha256(ascii(terms).encode() + data).digest()
        if key in known:
            return marshal.loads(known[key])
        code = compile_source(loader, data, path, *others, **options)
        packed = marshal.dumps(code)
        with suppress(OSError):  # as under `ulimit -f`
            os.write(store, HEADER.pack(key, len(packed)) + packed)
        return code

    setattr(SourceFileLoader, "source_to_code", source_to_code)  # noqa: B010
