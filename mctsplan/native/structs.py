"""Records that Python and compiled code share by address.

Compiled functions pass a `Struct` as one pointer. A named tuple of arrays would be copied and
reference-counted at every call, which costs more than the tree search itself.
"""

import ctypes
from typing import Annotated, Any, ClassVar, Generic, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

# Narrow fields save memory only: compiled code reads them as int64 and float64.
byte = Annotated[int, ctypes.c_uint8]
i16 = Annotated[int, ctypes.c_int16]
i32 = Annotated[int, ctypes.c_int32]
f32 = Annotated[float, ctypes.c_float]

_MARGIN, _SMALL = 128, 2048
_SCALARS = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


class Array(Generic[T]):
    """Annotates a field that points at items. Only compiled code can index it, and without checks."""

    def __getitem__(self, index: int) -> T:
        raise NotImplementedError

    def __setitem__(self, index: int, value: T) -> None:
        raise NotImplementedError

    def __add__(self, items: int) -> "Array[T]":
        raise NotImplementedError


class Struct(ctypes.Structure):
    """Base of the classes that `struct` lays out."""

    kinds: ClassVar[dict[str, Any]]

    @property
    def address(self) -> int:
        return ctypes.addressof(self)

    def point(self, field: str, array: NDArray[Any]) -> None:
        """Aim an `Array` field at `array`, which the caller keeps alive."""
        setattr(self, field, array.ctypes.data)


def struct(cls: type[T]) -> type[T]:
    """Give a `Struct` subclass a field for each of its annotations."""
    layout: Any = cls
    layout.kinds = dict(cls.__annotations__)
    layout._fields_ = [(name, c_type(kind)) for name, kind in layout.kinds.items()]
    return cls


def set_apart(array: NDArray[Any]) -> NDArray[Any]:
    """A small array on cache lines of its own. Threads that write to neighbours stall each other."""
    if array.nbytes > _SMALL:
        return array
    block = np.empty(array.nbytes + 2 * _MARGIN, np.uint8)
    copy: NDArray[Any] = np.ndarray(array.shape, array.dtype, block, _MARGIN)
    copy[...] = array
    return copy


def c_type(kind: Any) -> Any:
    """The ctypes type that stores a field of the annotated kind."""
    if get_origin(kind) is Array:
        return ctypes.c_void_p
    if get_origin(kind) is Annotated:
        return get_args(kind)[1]
    return _SCALARS.get(kind, kind)
