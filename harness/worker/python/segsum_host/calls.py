"""Makes the plugin interface's calls on a module's functions."""

from __future__ import annotations

import ctypes
import functools
import itertools
import operator
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segsum_host import abi
from segsum_host.adapter.function import AdaptedCall
from segsum_host.errors import Refusal, describe_exception
from segsum_host.module import Module
from segsum_host.torch_compile import watch


@functools.cache
def numpy_dtype(dtype: int) -> np.dtype[Any]:
    [name] = abi.names_in(dtype, abi.DTYPES)
    if name == "bfloat16":  # NumPy has none, and only a module that claims it needs this package
        import ml_dtypes  # noqa: F401 (it teaches NumPy the name)
    return np.dtype(name)


def host_bytes(address: int, size: int) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), np.uint8)


class HostMemory:
    """Buffers are addresses, and kernels see them as NumPy arrays."""

    def bytes_of(self, buffer: abi.Buffer) -> Any:
        return host_bytes(buffer.handle + buffer.offset, buffer.bytes)

    def view(self, buffer: abi.Buffer, dtype: int, shape: tuple[int, ...], writable: bool) -> Any:
        array = self.bytes_of(buffer).view(numpy_dtype(dtype)).reshape(shape)
        array.flags.writeable = writable
        return array

    def settle(self, result: Any) -> Any:
        """Whatever a lazy result has yet to compute is computed here, inside the timed call."""
        return np.asarray(result)


class DeviceMemory:
    """Buffers are slices of the Device's byte arrays, so the guard zones lie on the device too."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.allocations: dict[int, Any] = {}
        self.handles = itertools.count(1)

    def allocate(self, size: int) -> int:
        handle = next(self.handles)
        self.allocations[handle] = self.device.allocate(size)
        return handle

    def bytes_of(self, buffer: abi.Buffer) -> Any:
        return self.allocations[buffer.handle][buffer.offset : buffer.offset + buffer.bytes]

    def view(self, buffer: abi.Buffer, dtype: int, shape: tuple[int, ...], writable: bool) -> Any:
        return self.device.view(self.bytes_of(buffer), numpy_dtype(dtype), shape)

    def settle(self, result: Any) -> Any:
        return result


@dataclass
class BoundCall:
    kernel: Callable[..., Any]
    arguments: tuple[Any, ...]  # the last is the output
    validates_indices: bool
    adapted: AdaptedCall | None = None
    has_been_timed: bool = False


class InvalidIndex(Exception):
    pass


def copy_result(result: Any, output: Any) -> None:
    if not hasattr(result, "shape") or not hasattr(result, "dtype"):
        raise Refusal(f"returned a {type(result).__name__}, not an array")
    if tuple(result.shape) != tuple(output.shape) or result.dtype != output.dtype:
        raise Refusal(
            f"returned {result.dtype} {list(result.shape)}, "
            f"but the output is {output.dtype} {list(output.shape)}"
        )
    output[...] = result


class Calls:
    """Views are made once for a case, so a timed call pays only for a look-up."""

    def __init__(self, module: Module, memory: HostMemory | DeviceMemory) -> None:
        self.module, self.memory = module, memory
        self.bound: dict[int, BoundCall] = {}
        self.undelivered: tuple[BoundCall, Any] | None = None
        self.was_timed = False
        # A gradient costs a hundred calls to judge. So a worker that times leaves out a workload's
        # first call, which every round repeats, and judges the one that ends its first round.
        self.waits_for_timing = bool(os.environ.get("SEGSUM_TIMING"))
        for claim in module.claims:  # so that a missing package is named once, at the start
            for dtype in abi.names_in(claim.dtypes, abi.DTYPES):
                numpy_dtype(abi.DTYPES[dtype])

    def forget_buffers(self) -> None:
        self.bound.clear()
        self.undelivered = None

    def view_inputs(self, call: abi.Call) -> list[Any]:
        """In the order of the kernel's parameters."""

        def view(buffer: Any, dtype: int, *shape: int) -> Any:
            array = self.memory.view(buffer.contents, dtype, shape, writable=False)
            return self.module.library.take_input(array) if self.module.library else array

        if call.kernel == abi.KERNELS["axis"]:
            return [
                view(call.values, call.dtype, call.segment_count, call.segment_length, call.width)
            ]
        values = view(call.values, call.dtype, call.row_count, call.width)
        index_count = call.indices.contents.bytes // numpy_dtype(call.index_dtype).itemsize
        indices = view(call.indices, call.index_dtype, index_count)
        if call.kernel != abi.KERNELS["bag"]:
            return [values, indices]
        gather = view(call.gather, call.index_dtype, call.gather_count)
        if call.reduction != abi.REDUCTIONS["sum"]:
            return [values, gather, indices]
        has_weights = call.weights.contents.bytes > 0
        weights = view(call.weights, call.dtype, call.gather_count) if has_weights else None
        return [values, gather, indices, weights]

    def bind(self, call: abi.Call) -> BoundCall:
        kernel = self.module.kernels[call.reduction, call.kernel]
        function = kernel.function
        if kernel.takes_empty:
            [empty] = abi.names_in(call.empty, abi.EMPTIES)
            function = functools.partial(function, empty=empty)
        shape = call.segment_count, call.width
        output = self.memory.view(call.output.contents, call.dtype, shape, writable=True)
        library, inputs = self.module.library, self.view_inputs(call)
        output = library.take_output(output) if library else output
        flags = functools.reduce(
            operator.or_,
            (
                claim.flags
                for claim in self.module.claims
                if claim.kernels & call.kernel
                and claim.dtypes & call.dtype
                and claim.reductions & call.reduction
            ),
        )
        validates = call.kernel != abi.KERNELS["axis"] and flags & abi.FLAGS["validates_indices"]
        adapted = None
        if kernel.adapted:
            adapted = AdaptedCall(kernel.adapted, library, call, flags, inputs)
            function = adapted.run
        return BoundCall(function, (*inputs, output), bool(validates), adapted)

    def run(self, address: int) -> None:
        call = self.bound.get(address)
        if call is None:
            call = self.bound[address] = self.bind(abi.Call.from_address(address))
        if self.undelivered and self.undelivered[0] is not call:
            self.deliver()  # it may be this pass's input
        self.undelivered, self.was_timed = None, False
        try:
            result = call.kernel(*call.arguments)
        except IndexError as error:
            if not call.validates_indices:
                raise
            print(describe_exception(error), file=sys.stderr)  # shown if the indices were valid
            raise InvalidIndex from None
        if result is not None and result is not call.arguments[-1]:
            self.undelivered = call, (self.module.library or self.memory).settle(result)
        elif call.adapted or watch.is_used:  # there is nothing to copy, but something to judge
            self.undelivered = call, result

    def deliver(self) -> None:
        """Copies a returned result into the output. This waits until the clock has stopped,
        since a library that allocates its own result would not make that copy for its users.
        After a call that was not timed, it also judges an adapted function's argmax and gradient.
        """
        if not self.undelivered:
            return
        (call, result), self.undelivered = self.undelivered, None
        output = call.arguments[-1]
        if call.adapted:
            copy_result(call.adapted.output_in(result, output), output)
            call.has_been_timed |= self.was_timed
            if not self.was_timed and (call.has_been_timed or not self.waits_for_timing):
                call.adapted.judge(result, output)
        elif result is not None and result is not output:
            copy_result(result, output)
        watch.refuse_eager_calls()
