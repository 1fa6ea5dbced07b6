"""Packing named numbers and arrays into one block of words, which compiled code reads in place.

Sizes are kept beside the block, not in its layout, so one compilation serves a model of any size.
"""

import math
import struct
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError

_FORMATS = {"bool": "q", "int64": "q", "uint64": "Q", "float64": "d"}
_PYTHON_NUMBERS = {bool: "bool", int: "int64", float: "float64"}
_name_of = cache(attrgetter("name"))
"""A dtype's name. It is cached, since NumPy takes microseconds to build it."""


class Field(NamedTuple):
    """Where one named number or array lies in a block."""

    name: str
    dtype: str
    dimensions: int
    """0 for a number."""
    place: int
    """A number's word in the block; for an array, where its first word and its shape stand in `shapes`."""


class Packed(NamedTuple):
    """A block of words, with what is needed to read it."""

    layout: tuple[Field, ...]
    words: NDArray[np.int64]
    shapes: NDArray[np.int64]


def number_type(value: Any) -> str | None:
    if isinstance(value, float | np.floating):
        return "float64"
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, int | np.integer):
        return "uint64" if isinstance(value, np.uint64) else "int64"
    return None


def is_numeric_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind in "fiub"


def pack(values: dict[str, Any], owner: str, like: tuple[Field, ...] = ()) -> Packed:
    """Numbers come first, a word each; then the arrays, each padded to whole words.

    A number keeps the type that it has in `like` if that is wider, since Python may store 0 in a float field.
    """
    declared = {field.name: field.dtype for field in like if not field.dimensions}
    numbers: list[Any] = []
    layout, formats, arrays = [], "", []
    for name in sorted(values):
        value = values[name]
        dtype = _PYTHON_NUMBERS.get(type(value)) or number_type(value)
        if dtype:
            if declared.get(name, dtype) != dtype:
                dtype = max(dtype, declared[name], key=list(_FORMATS).index)
            layout.append(Field(name, dtype, 0, len(numbers)))
            numbers.append(bool(value) if dtype == "bool" else value)
            formats += _FORMATS[dtype]
        elif is_numeric_array(value):
            arrays.append((name, value))
        else:
            raise ProblemError(
                f"{owner}.{name} is {value!r}. A compiled model's state holds only numbers and arrays of "
                "numbers: store it as one of those, or remove @compiled."
            )
    try:
        blocks: list[Any] = [struct.pack(f"={formats}", *numbers)]
    except struct.error:
        raise ProblemError(
            f"{owner} holds a whole number beyond 64 bits: {values}. Split it in two."
        ) from None
    shapes: list[int] = []
    offset = len(numbers)
    for name, array in arrays:
        dtype = _name_of(array.dtype)
        layout.append(Field(name, dtype, array.ndim, len(shapes)))
        shapes += [offset, *array.shape]
        flat = np.ascontiguousarray(array, dtype).reshape(-1)  # no copy: `join` makes the only one
        blocks += [flat.view(np.uint8), bytes(-array.nbytes % 8)]
        offset += -(-array.nbytes // 8)
    words = np.frombuffer(b"".join(blocks) or bytes(8), np.int64)
    return Packed(tuple(layout), words, np.array(shapes, np.int64))


def unpack(packed: Packed) -> dict[str, Any]:
    values = {}
    for name, dtype, dimensions, place in packed.layout:
        if dimensions:
            offset, *shape = packed.shapes[place : place + 1 + dimensions]
            values[name] = packed.words[offset:].view(dtype)[: math.prod(shape)].reshape(shape).copy()
        else:
            values[name] = packed.words[place : place + 1].view(dtype)[0].item()
    return values
