"""segsum/plugin.h, for ctypes."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)

VERSION = 3
MESSAGE_SIZE = 4096
NAME_SIZE = 256

OK, UNAVAILABLE, INVALID_INDEX, DEVICE_FAULT, OUT_OF_MEMORY, BAD_OPTION = 0, 1, 3, 4, 5, 6
BAD_PLUGIN = 64

DTYPES = {"int32": 1, "int64": 2, "float32": 4, "float64": 8, "float16": 16, "bfloat16": 32}
KERNELS = {"ragged": 1, "sorted": 2, "sorted_no_gaps": 4, "unsorted": 8, "axis": 16, "bag": 32}
REDUCTIONS = {"sum": 1, "mean": 2, "max": 4, "min": 8}
EMPTIES = {"identity": 1, "finite": 2, "zero": 4}
ACCURACIES = {"any_order": 0, "bounded": 1}
FLAGS = {
    "deterministic": 1,
    "validates_indices": 2,
    "int32_indices": 4,
    "needs_zeroed_output": 8,
    "flushes_subnormals": 16,
    "needs_non_negative_ids": 32,
    "needs_no_nan": 64,
    "narrow_accumulator": 128,
    "batch_invariant": 256,
    "either_indices": 512,
}


class Claim(Structure):
    _fields_ = [
        ("kernels", c_uint32),
        ("dtypes", c_uint32),
        ("accuracy", c_uint32),
        ("flags", c_uint32),
        ("max_width", c_int64),
        ("max_elements", c_int64),
        ("alignment", c_int64),
        ("reductions", c_uint32),
        ("empties", c_uint32),
        ("width_multiple", c_int64),
    ]


class Buffer(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("handle", c_size_t),
        ("offset", c_size_t),
        ("bytes", c_size_t),
    ]


class Call(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("kernel", c_uint32),
        ("dtype", c_uint32),
        ("index_dtype", c_uint32),
        ("reserved", c_uint32),
        ("row_count", c_int64),
        ("width", c_int64),
        ("segment_count", c_int64),
        ("segment_length", c_int64),
        ("values", POINTER(Buffer)),
        ("indices", POINTER(Buffer)),
        ("output", POINTER(Buffer)),
        ("workspace", POINTER(Buffer)),
        ("reduction", c_uint32),
        ("empty", c_uint32),
        ("gather", POINTER(Buffer)),
        ("weights", POINTER(Buffer)),
        ("gather_count", c_int64),
    ]


class Option(Structure):
    _fields_ = [("key", c_char_p), ("value", c_char_p)]


class OpenRequest(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("device_index", c_int32),
        ("thread_count", c_int32),
        ("options", POINTER(Option)),
        ("option_count", c_size_t),
        ("option_stride", c_size_t),
    ]


class DeviceInfo(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("name", c_char * NAME_SIZE),
        ("driver", c_char * NAME_SIZE),
        ("configuration", c_char * NAME_SIZE),
        ("cache_bytes", c_size_t),
    ]


# Every function takes the device first and the message last, but for count_devices() and open().
# Those that run inside a timed span take plain addresses, which are the cheapest to pass.
FUNCTIONS = {
    "run": CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p),
    "workspace_size": CFUNCTYPE(c_size_t, c_void_p, c_void_p),
    "count_devices": CFUNCTYPE(c_int32, POINTER(c_int32), c_void_p),
    "open": CFUNCTYPE(c_int32, POINTER(OpenRequest), c_void_p, POINTER(DeviceInfo), c_void_p),
    "close": CFUNCTYPE(None, c_void_p),
    "synchronise": CFUNCTYPE(c_int32, c_void_p, c_void_p),
    "allocate": CFUNCTYPE(c_int32, c_void_p, c_size_t, POINTER(c_size_t), c_void_p),
    "release": CFUNCTYPE(None, c_void_p, c_size_t),
    "upload": CFUNCTYPE(c_int32, c_void_p, POINTER(Buffer), c_void_p, c_void_p),
    "download": CFUNCTYPE(c_int32, c_void_p, c_void_p, POINTER(Buffer), c_void_p),
    "zero": CFUNCTYPE(c_int32, c_void_p, POINTER(Buffer), c_void_p),
    "start_timer": CFUNCTYPE(c_int32, c_void_p, c_void_p),
    "stop_timer": CFUNCTYPE(c_int32, c_void_p, POINTER(c_double), c_void_p),
    "read_probe": CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p),
    "flush_cache": CFUNCTYPE(c_int32, c_void_p, c_void_p),
}


class Plugin(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("abi_version", c_uint32),
        ("clock", c_uint32),
        ("name", c_char_p),
        ("claims", POINTER(Claim)),
        ("claim_count", c_size_t),
        ("claim_stride", c_size_t),
        ("run", FUNCTIONS["run"]),
        ("description", c_char_p),
        ("max_threads", c_int32),
        ("reserved", c_uint32),
        *((name, kind) for name, kind in FUNCTIONS.items() if name != "run"),
        # Only the simulator fills these in.
        ("counter_names", c_void_p),
        ("read_counter", c_void_p),
        ("describe_costs", c_void_p),
        ("read_simulation", c_void_p),
    ]


def names_in(mask: int, bits: dict[str, int]) -> list[str]:
    return [name for name, bit in bits.items() if mask & bit]


def encode(text: str, size: int) -> bytes:
    """As much of the text as fits `size` bytes with a NUL after it, in whole characters."""
    cut = text.replace("\0", "?").encode(errors="replace")[: size - 1]
    return cut.decode(errors="ignore").encode()
