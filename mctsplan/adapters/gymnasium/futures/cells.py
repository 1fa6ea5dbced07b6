"""Reading a series as an array of cells and writing one back, whatever container holds it.

The container may be an array, a list, a deque, a tuple, a set, a dict, a data frame or a tensor. A list of
records with the same attributes is a table, with a column for each attribute.
"""

import array
import copy
import datetime
import enum
import math
import numbers
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path
from mctsplan.adapters.python_state.introspection import (
    SCALARS,
    Kind,
    attributes,
    class_info,
    kind_of,
    module_of,
)

Cells = NDArray[Any]

_ATOMS = (numbers.Number, np.generic, enum.Enum, datetime.date, datetime.timedelta, np.random.SeedSequence)
_SEQUENCES = (list, tuple, deque, bytearray, array.array)
_FEWEST_NAMED, _SHORTEST_TEXT = 5, 6
"""A dict with this many named values of one type may be a series, as by months; so may a string this long."""
_MOST_HOLDERS = 16
"""A longer list of objects is a series of them. In a shorter one, each object is searched for fields."""


def is_scalar(value: Any) -> bool:
    return type(value) in SCALARS or isinstance(value, _ATOMS)


def _library(value: Any) -> str:
    return module_of(type(value)).partition(".")[0]


def _entries(record: Any) -> Any:
    """The names or positions of a record's parts, with the parts."""
    if isinstance(record, dict):
        return record
    if isinstance(record, _SEQUENCES) or (isinstance(record, np.ndarray) and record.ndim == 1):
        return dict(enumerate(record))
    return attributes(record) if kind_of(record) is Kind.OBJECT and not isinstance(record, set) else {}


def _is_flat_dict(value: Any) -> bool:
    return isinstance(value, dict) and all(map(is_scalar, value.values()))


def is_text(value: Any) -> bool:
    return type(value) is str and len(value) >= _SHORTEST_TEXT


def _rows(value: Any) -> list[Any] | None:
    """The rows of a container, or None if it is no series. A flat dict's rows include its keys."""
    if isinstance(value, dict):
        is_flat = _is_flat_dict(value)
        if all(isinstance(key, str) for key in value) and value:
            kinds = {isinstance(part, numbers.Number) or type(part) for part in value.values()}
            if len(value) < (_FEWEST_NAMED if is_flat else _MOST_HOLDERS) or len(kinds) > 1:
                return None
        if is_flat:
            return list(value.items())
        return None if len(value) <= _MOST_HOLDERS else list(value.values())
    if isinstance(value, set | frozenset):
        return sorted(value, key=None if all(isinstance(item, numbers.Real) for item in value) else digest)
    return list(value) if isinstance(value, _SEQUENCES) else None


def _array_of(items: list[Any], shape: tuple[int, ...]) -> Cells:
    kinds = set(map(type, items))
    is_uniform = len(kinds) == 1 and not isinstance(items[0], enum.Enum)
    if is_uniform and isinstance(items[0], int | float | np.number | np.bool_):
        return np.array(items).reshape(shape)
    return np.fromiter(items, object, len(items)).reshape(shape)


def cells_of(value: Any) -> Cells | None:
    """A copy of the cells of `value`, or `None` if it is no series."""
    if is_text(value):
        return np.array(list(value), object)
    if isinstance(value, np.ndarray) and value.dtype.names:
        return cells_of(value.tolist())
    if isinstance(value, np.ndarray):
        return value.copy()
    if kind_of(value) is Kind.OPAQUE and hasattr(value, "__array__") and hasattr(value, "shape"):
        try:
            if _library(value) == "pandas" and value.ndim == 2 and len(set(value.dtypes)) > 1:
                value = value.astype(object)
            return np.array(value.to_numpy() if _library(value) == "pandas" else np.asarray(value))
        except (TypeError, RuntimeError):  # a tensor with gradients, or on another device
            return None
    rows = _rows(value)
    if rows is None:
        return None
    if _is_flat_dict(value):
        return _array_of([part for row in rows for part in row], (len(rows), 2))
    if all(map(is_scalar, rows)):
        return _array_of(rows, (len(rows),))
    records = list(map(_entries, rows))
    names = list(records[0])
    if names and all(list(record) == names for record in records):
        items = [item for record in records for item in record.values()]
        if all(map(is_scalar, items)):
            return _array_of(items, (len(rows), len(names)))
    is_ragged = all(isinstance(row, _SEQUENCES) for row in rows) and len(rows) >= _FEWEST_NAMED
    is_long = min(map(len, records)) > _MOST_HOLDERS
    holds_series = is_long or (len(rows) <= _MOST_HOLDERS and not (is_ragged and _are_flat(records)))
    return None if holds_series else np.fromiter(rows, object, len(rows))


def _are_flat(records: list[Any]) -> bool:
    parts = (part for record in records for part in record.values())
    return all(is_scalar(part) or all(map(is_scalar, _entries(part).values())) for part in parts)


def _record_like(record: Any, items: list[Any]) -> Any:
    if isinstance(record, np.ndarray):
        return np.array(items, record.dtype)
    if isinstance(record, tuple):
        return tuple.__new__(type(record), items)
    if isinstance(record, list | deque):
        return type(record)(items)
    copied = copy.copy(record)
    for name, item in zip(_entries(record), items, strict=True):
        if isinstance(copied, dict):
            copied[name] = item
        else:
            object.__setattr__(copied, name, item)
    return copied


def with_cells(value: Any, cells: Cells, like: Any = None, *, fresh: bool = False) -> Any:
    """`value` with other cells. It is changed in place if it owns its memory, unless `fresh` is set.

    `like` is a row whose type the new rows take if `value` is empty.
    """
    if isinstance(value, str):
        return "".join(cells.tolist())
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            cells = np.array(list(map(tuple, cells.tolist())), value.dtype)
        if fresh or value.base is not None or not value.flags.writeable or value.shape != cells.shape:
            return cells.astype(value.dtype)
        value[...] = cells
        return value
    if _library(value) == "pandas":
        index = value.index if len(cells) == len(value) else None
        if value.ndim == 1:
            return type(value)(cells, index, value.dtype, value.name)
        frame = type(value)(cells, index, value.columns)
        return frame.astype(value.dtypes.to_dict()) if cells.dtype == object else frame
    if _library(value) == "torch":
        return value.new_tensor(cells)
    if hasattr(value, "__array_namespace__"):
        return value.__array_namespace__().asarray(cells)
    rows, value = cells.tolist(), copy.copy(value) if fresh else value
    if _is_flat_dict(value) and (cells.ndim == 2 or not rows):
        value.clear()
        for key, part in rows:
            value[key] = part
        return value
    if cells.ndim == 2:
        like = next(iter(value.values() if isinstance(value, dict) else value), like)
        rows = [_record_like(like, items) for items in rows]
    elif cells.dtype == object:  # copy the rows, since a step may change them
        rows = [row if is_scalar(row) else copy.deepcopy(row) for row in rows]
    return with_rows(value, rows)


def is_listed(value: Any) -> bool:
    return isinstance(value, _SEQUENCES)


def with_rows(value: Any, rows: list[Any]) -> Any:
    """A container like `value` that holds these very objects; `value` itself if it can be changed."""
    if isinstance(value, tuple | frozenset):
        return class_info(type(value)).base.__new__(type(value), rows)
    if isinstance(value, dict):
        value.update(zip(list(value), rows, strict=False))
    elif isinstance(value, array.array):
        value[:] = array.array(value.typecode, rows)
    elif isinstance(value, bytearray):
        value[:] = rows
    else:
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(rows)
    return value


def number_of(value: Any) -> float | None:
    """The number that a scalar is, or stands for if it is a time."""
    with suppress(TypeError, ValueError, OverflowError):  # a missing time, or a huge number
        if isinstance(value, numbers.Real | np.bool_):
            return float(value)
        if isinstance(value, datetime.date | np.datetime64):
            return float(np.datetime64(value, "s").astype(np.int64))  # type: ignore[call-overload]
    return value.total_seconds() if isinstance(value, datetime.timedelta) else None


def codes_of(cells: Any) -> NDArray[np.float64]:
    """A number for each cell, equal where the cells are. Numbers stand for themselves."""
    cells = np.asarray(cells) if isinstance(cells, np.ndarray | int | float) else np.fromiter([cells], object)
    if cells.dtype.kind in "biuf":
        codes = cells.astype(np.float64)
    else:
        codes = np.array([_code(cell) for cell in cells.flat], np.float64).reshape(cells.shape)
    is_finite = cells.dtype.kind in "biu" or np.isfinite(codes).all()
    return codes if is_finite else np.nan_to_num(codes, posinf=1e30, neginf=-1e30)


def _code(cell: Any) -> float:
    number = number_of(cell)
    return float(digest(cell) % 1_000_003) if number is None else number


def numbers_in(observation: Any) -> NDArray[np.float64]:
    """An observation as one vector."""
    if type(observation) is np.ndarray and not observation.dtype.names:
        return codes_of(observation).ravel()
    if isinstance(observation, dict):
        observation = list(observation.values())
    if isinstance(observation, _SEQUENCES):
        return np.concatenate([np.zeros(0), *map(numbers_in, observation)])
    cells = None if is_scalar(observation) else cells_of(observation)
    return codes_of(observation if cells is None else cells).ravel()


@dataclass
class Column:
    """One line of cells through a field, along the axis that is taken for time."""

    path: Path
    axis: int
    place: int
    """Its index among the lines along that axis."""
    backwards: bool = False

    def table(self, cells: Cells) -> Cells:
        """The field with a row for each time and a column for each line: a view, where that is possible."""
        rows = cells.swapaxes(self.axis, 0)
        rows = rows.reshape(len(rows), math.prod(rows.shape[1:]))
        return rows[::-1] if self.backwards else rows

    def field(self, table: Cells, like: Cells) -> Cells:
        """The inverse of `table`, for a field shaped `like` this one."""
        rest = like.swapaxes(self.axis, 0).shape[1:]
        return (table[::-1] if self.backwards else table).reshape(len(table), *rest).swapaxes(self.axis, 0)
