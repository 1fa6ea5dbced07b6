"""Snapshots that put objects back in place, so that aliases, views and closures stay as they were."""

import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.digests import plain_contents
from mctsplan.adapters.python_state.introspection import (
    COLLECTIONS,
    MAPPINGS,
    SCALARS,
    Kind,
    attributes,
    class_info,
    filled_cells,
    held_globals,
    walk,
)
from mctsplan.model.generators import set_state, state_of


class Snapshot:
    """The contents of everything that `roots` lead to. Nothing is guessed to be constant."""

    __slots__ = ("_arrays", "_calls", "_dicts", "_lists", "opaque")

    def __init__(self, roots: Iterable[Any], skip: Collection[int] = (), *, generators: bool = False) -> None:
        self._dicts: list[tuple[Any, Any]] = []
        self._lists: list[tuple[Any, Any]] = []
        self._arrays: list[tuple[Any, Any]] = []
        self._calls: list[tuple[Callable[[Any, Any], None], Any, Any]] = []
        self.opaque = False
        """Whether some state was out of reach, and will not be restored."""
        nested = []
        for root in roots:  # most states are a few numbers and arrays, which are not worth a walk
            cls = type(root)
            if cls is np.ndarray and root.base is None and root.flags.writeable and not root.dtype.hasobject:
                if id(root) not in skip:
                    self._arrays.append((root, root.copy()))
            elif cls is set and id(root) not in skip and plain_contents(root):
                self.add_shell(root)
            elif cls not in SCALARS and (generators or cls is not np.random.Generator):
                nested.append(root)
        for value in walk(nested, skip) if nested else ():
            kind = class_info(type(value)).kind
            if kind is Kind.OBJECT:
                self.add_shell(value)
            elif kind is Kind.ARRAY and value.flags.writeable:
                self._arrays.append((value, value.copy()))
            elif kind is Kind.FUNCTION:
                self._add_function(value)
            elif kind is Kind.GENERATOR and generators:
                self._calls.append((set_state, value, state_of(value)))
            elif kind is Kind.SPACE and generators:
                self.add_shell(value)
            elif kind is Kind.OPAQUE and value is not sys.stdout and value is not sys.stderr:
                self.opaque = True

    def add_shell(self, value: Any) -> None:
        """Remember what one object holds, without following it further."""
        if type(value) is dict:
            self._dicts.append((value, value.copy()))
            return
        _, base, slots = class_info(type(value))
        if type(value) is list:
            self._lists.append((value, value.copy()))
        elif base in MAPPINGS:
            self._calls.append((_refill, value, list(base.items(value))))
        elif base in COLLECTIONS:
            self._calls.append((_refill, value, list(base.__iter__(value))))
        if hasattr(value, "__dict__"):
            self._dicts.append((vars(value), vars(value).copy()))
        if slots:
            self._calls.append((_refill_slots, value, attributes(value)))

    def _add_function(self, function: Any) -> None:
        for cell in filled_cells(function):
            self._calls.append((_refill_cell, cell, cell.cell_contents))
        if held := held_globals(function):
            self._calls.append((dict.update, function.__globals__, held))
        self.add_shell(vars(function))

    def restore(self) -> None:
        for target, saved in self._dicts:
            target.clear()
            target.update(saved)
        for target, saved in self._lists:
            target[:] = saved
        for target, saved in self._arrays:
            target[...] = saved
        for refill, target, saved in self._calls:
            refill(target, saved)

    def nbytes(self) -> int:
        """About how much memory this holds."""
        records = (*self._dicts, *self._lists, *self._arrays, *self._calls)
        return 400 + sum(100 + sys.getsizeof(record[-1]) for record in records)


def _refill(container: Any, items: list[Any]) -> None:
    base = class_info(type(container)).base
    base.clear(container)
    if base in MAPPINGS:
        for key, item in items:
            base.__setitem__(container, key, item)
    else:
        (base.update if base is set else base.extend)(container, items)


def _refill_slots(value: Any, saved: dict[str, Any]) -> None:
    for slot in class_info(type(value)).slots:
        if slot.__name__ in saved:
            slot.__set__(value, saved[slot.__name__])
        else:
            with suppress(AttributeError):
                slot.__delete__(value)


def _refill_cell(cell: Any, contents: Any) -> None:
    cell.cell_contents = contents
