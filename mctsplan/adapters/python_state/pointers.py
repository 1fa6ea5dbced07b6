"""Pointers to memory outside Python. A copy that shares or loses one could crash the process."""

import ctypes
import os
import sys
from typing import Any

from mctsplan.adapters.python_state.introspection import Kind, attributes, kind_of, module_of, walk

_LOWEST_ADDRESS, _HIGHEST_ADDRESS, _ALIGNMENT = 2**32, 2**57, 8


def addresses_in(value: Any) -> set[int]:
    """Where the pointers of SWIG, ctypes and cffi inside an object point."""
    found = set()
    for part in walk([value, *attributes(value).values()]):
        found.add(_address(part))
        if kind_of(part) in (Kind.OBJECT, Kind.OPAQUE):
            found.update(number for number in attributes(part).values() if is_handle(number, part))
    return found - {0}


def _address(value: Any) -> int:
    if type(value).__name__ == "SwigPyObject":
        return int(value)
    if isinstance(value, ctypes.c_void_p | ctypes._Pointer):
        return ctypes.cast(value, ctypes.c_void_p).value or 0
    if module_of(type(value)) == "_cffi_backend" and type(value).__name__.startswith("_"):
        ffi = sys.modules["_cffi_backend"].FFI()
        if isinstance(value, ffi.CData) and ffi.typeof(value).kind == "pointer":
            return int(ffi.cast("uintptr_t", value))
    return 0


def is_handle(number: Any, holder: Any) -> bool:
    """Whether an int is a pointer, as ctypes returns them: an address held by code that uses a C library."""
    if type(number) is not int or not _LOWEST_ADDRESS < number < _HIGHEST_ADDRESS or number % _ALIGNMENT:
        return False
    scope = vars(sys.modules.get(module_of(type(holder)), object)).values()
    is_native = hasattr(holder, "__del__") or any(isinstance(one, ctypes.CDLL) for one in list(scope))
    return is_native and number != id(holder) and _is_mapped(number)


def _is_mapped(address: int) -> bool:
    """The operating system reads the byte, so a bad address gives an error and no crash."""
    reading, writing = os.pipe()
    try:
        return os.write(writing, (ctypes.c_char * 1).from_address(address)) == 1
    except OSError:
        return False
    finally:
        os.close(reading)
        os.close(writing)
