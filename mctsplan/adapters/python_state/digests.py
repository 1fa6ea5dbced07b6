"""Digests of objects by their contents, the same in every process. Generators are left out."""

import enum
import marshal
import pickle
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from mctsplan.adapters.python_state.introspection import (
    COLLECTIONS,
    MAPPINGS,
    RECORDS,
    SCALARS,
    Kind,
    attributes,
    class_info,
    parts,
)

_PRINTED = {"low_repr", "high_repr"}
"""A Box fills these in when it is first printed."""
INCIDENTAL = RECORDS | {"_np_random", "_np_random_seed", "spec", "_cached_spec", "render_mode"} | _PRINTED
"""Attributes that Gymnasium gives its objects and that are no part of their state."""

_SMALL_ARRAY = 16
_LARGE_SET, _KEPT_SETS = 8, 64
_set_outlines: dict[bytes | None, Any] = {}
_WITHOUT_REFERENCES = 2  # later marshal formats tell an object met twice from two equal ones


def labels_of(layers: list[Any]) -> dict[int, Any]:
    """The label that stands for each layer in an outline, by id. A copy's layers get the same labels."""
    return {id(layer): -index for index, layer in enumerate(layers, 1)}


class Outline:
    """Reduces objects to their *outline*: nested lists of scalars, which can be compared and hashed.

    A tuple, a list and a small array with the same numbers have the same outline.
    """

    __slots__ = ("_seen", "complete")

    def __init__(self, known: dict[int, Any] | None = None) -> None:
        self._seen = dict(known) if known else {}
        self.complete = True
        """Whether everything met could be looked into."""

    def of_all(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in SCALARS else self.of(value) for value in values]

    def of(self, value: Any) -> Any:
        cls = type(value)
        if cls in SCALARS:
            return value
        if id(value) in self._seen:
            return (self._seen[id(value)],)
        if cls is np.ndarray:
            return self._array(value)
        if cls is list or cls is tuple:
            return None if cls is tuple and _is_mersenne_state(value) else self.of_all(value)
        if cls is dict:
            return None if "bit_generator" in value else (self.of_all(value), self.of_all(value.values()))
        if isinstance(value, np.generic):
            item = value.item()
            return item if type(item) in SCALARS else value.tobytes()
        return self._other(value)

    def _array(self, array: Any) -> Any:
        if array.size <= _SMALL_ARRAY and array.dtype.char in "?bhilqBHILQefd":
            return array.tolist()
        if array.dtype == object:
            return array.shape, self.of_all(array.flat)
        return array.shape, array.dtype.char, xxh3_64_intdigest(array.tobytes())

    def _other(self, value: Any) -> Any:
        kind, base, _ = class_info(type(value))
        if kind is Kind.ATOM:
            return _atom(value)
        if kind in (Kind.GENERATOR, Kind.DRAWING):
            return None
        if base in (set, frozenset):
            return self._set(value)
        if kind is Kind.FROZEN:
            return self.of_all(value)
        if kind is Kind.OPAQUE:
            return self._opaque(value)
        if kind is Kind.BOUND:
            return getattr(value, "__name__", None), self.of_all(parts(value))
        if kind is not Kind.SPACE:
            self._seen[id(value)] = len(self._seen)
        if kind is Kind.FUNCTION:
            return _code(value.__code__), self.of_all(parts(value))
        own = attributes(value)
        if not INCIDENTAL.isdisjoint(own) and (hasattr(value, "step") or hasattr(value, "sample")):
            own = {name: part for name, part in own.items() if name not in INCIDENTAL}
        held = base.items(value) if base in MAPPINGS else base.__iter__(value) if base in COLLECTIONS else ()
        return type(value).__name__, list(own), self.of_all(own.values()), self.of_all(held)

    def _set(self, members: Any) -> Any:
        """A large set of plain values, such as a maze's walls, seldom changes, so its outline is kept."""
        contents = plain_contents(members) if len(members) >= _LARGE_SET else None
        if (outline := _set_outlines.get(contents)) is None:
            outline = (sorted(self.of_all(members), key=_serialised),)
            if contents:
                if len(_set_outlines) >= _KEPT_SETS:
                    _set_outlines.clear()
                _set_outlines[contents] = outline
        return outline

    def _opaque(self, value: Any) -> Any:
        try:
            return xxh3_64_intdigest(pickle.dumps(value))
        except Exception:
            self.complete = False
            return type(value).__name__


def _atom(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return int(value) if isinstance(value, int) else str(value)
    if type(value).__repr__ is object.__repr__ or callable(value):
        return str(getattr(value, "__qualname__", type(value).__name__))
    return repr(value)


@lru_cache(maxsize=1024)
def _code(code: CodeType) -> int:
    constants = [_code(part) if isinstance(part, CodeType) else part for part in code.co_consts]
    return digest([code.co_code, code.co_names, constants])


def _is_mersenne_state(value: tuple[Any, ...]) -> bool:
    """Whether this came from `random.getstate()` or `numpy.random.get_state()`."""
    if len(value) == 3:
        return type(value[1]) is tuple and len(value[1]) == 625
    return len(value) == 5 and type(value[0]) is str and value[0] == "MT19937"


def _serialised(outline: Any) -> bytes:
    return marshal.dumps(outline, _WITHOUT_REFERENCES)


def plain_contents(members: Any) -> bytes | None:
    """A set's members as bytes, if all are built-in values. Those are hashable, and so cannot change."""
    try:
        return _serialised(tuple(members))
    except ValueError:
        return None


def hash_outline(outline: Any) -> int:
    """The signed 64-bit digest of an outline."""
    return xxh3_64_intdigest(marshal.dumps(outline, _WITHOUT_REFERENCES)) - (1 << 63)


def digest(value: Any) -> int:
    return hash_outline(Outline().of(value))


def table_digest(table: Any, known: dict[int, Any] | None = None) -> int:
    """Like `digest` for nested containers of numbers, and some twenty times faster on large ones."""
    if type(table) is np.ndarray and table.flags.c_contiguous and table.dtype.kind in "biuf":
        return hash_outline([table.shape, table.dtype.char, xxh3_64_intdigest(table.data)])
    try:
        return hash_outline(table)
    except ValueError:
        return hash_outline(Outline(known).of(table))
