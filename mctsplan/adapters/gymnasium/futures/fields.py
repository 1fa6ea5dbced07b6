"""A state as fields: the scalars and series in it, each with the path that leads there."""

from collections.abc import Collection
from operator import getitem, length_hint
from typing import Any

import numpy as np

from mctsplan.adapters.code_analysis.reach import Variable
from mctsplan.adapters.gymnasium.futures.cells import cells_of, codes_of, is_scalar, is_text, with_cells
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path, hops_from, name_of
from mctsplan.adapters.python_state.introspection import Kind, kind_of


class Fields(dict[Path, Any]):
    """A state's fields by path. One that the state lacks reads as `None`."""

    def __missing__(self, path: Path) -> Any:
        return None


_MOST_FIELDS, _MOST_NAMED = 5_000, 64
_LEAVES = (Kind.ATOM, Kind.DRAWING, Kind.GENERATOR, Kind.SPACE)


def _variable(holder: Variable, name: str) -> Any:
    return holder.read()


def _remaining(iterator: Any, name: None) -> int:
    return length_hint(iterator)


def _is_name(key: Any) -> bool:
    return isinstance(key, str)


def _hops(holder: Any) -> list[tuple[Any, Any]]:
    if isinstance(holder, Variable):
        return [((_variable, holder.name), holder.read())]
    if isinstance(holder, dict | list | tuple):
        entries = holder.items() if isinstance(holder, dict) else enumerate(holder)
        return [((getitem, key), part) for key, part in entries]
    hops = hops_from(holder)
    if hasattr(holder, "__length_hint__"):
        hops.append(((_remaining, None), length_hint(holder)))
    return hops


def fields_of(
    roots: list[Any], skip: Collection[int], ignored: Collection[str], *, enters_native: bool = False
) -> Fields:
    """The fields that `roots` lead to, the nearest first. A series is given as its cells.

    It stops at the ids in `skip`, and at the attributes of the roots that are named in `ignored`. Only
    with `enters_native` does it look into objects that no snapshot can put back, such as iterators.
    """
    fields = Fields()
    seen = {*skip, *map(id, roots)}
    pending: list[tuple[Path, Any]] = [(((getitem, index),), root) for index, root in enumerate(roots)]
    for path, holder in pending:
        for hop, part in _hops(holder):
            if len(path) == 1 and hop[1] in ignored:
                continue
            if is_text(part):
                fields[(*path, hop)] = cells_of(part)
            elif is_scalar(part):
                fields[(*path, hop)] = part
            elif id(part) not in seen and kind_of(part) not in _LEAVES:
                seen.add(id(part))
                if (cells := cells_of(part)) is not None:
                    fields[(*path, hop)] = cells
                    if isinstance(part, dict) and len(part) <= _MOST_NAMED and all(map(_is_name, part)):
                        pending.append(((*path, hop), part))  # it may also be a record of separate fields
                elif enters_native or kind_of(part) is not Kind.OPAQUE:
                    pending.append(((*path, hop), part))
        if len(fields) > _MOST_FIELDS:
            break
    return fields


def read(roots: list[Any], path: Path) -> Any:
    """A field as `fields_of` gives it, or `None`."""
    value = follow_path(roots, path)
    return value if is_scalar(value) and not is_text(value) else cells_of(value)


def write(roots: list[Any], path: Path, value: Any, like: Any = None, *, fresh: bool = False) -> None:
    """The inverse of `read`. The cells of a series go into the container that is there; see `with_cells`."""
    if isinstance(value, np.ndarray):
        value = with_cells(follow_path(roots, path), value, like, fresh=fresh)
    put(roots, path, value)


def put(roots: list[Any], path: Path, value: Any) -> None:
    """Make `path` lead to this very object."""
    holder, (hop, name) = follow_path(roots, path[:-1]), path[-1]
    if hop(holder, name) is value:
        return
    if hop is _variable:
        holder.write(value)
    elif isinstance(holder, tuple):
        put(roots, path[:-1], tuple.__new__(type(holder), (*holder[:name], value, *holder[name + 1 :])))
    elif hop is getitem:
        holder[name] = value
    elif hop is getattr:
        object.__setattr__(holder, name, value)
    else:
        raise TypeError(f"{name_of(path)} cannot be replaced")


def equal(one: Any, other: Any) -> bool:
    """Whether two values of a field are the same."""
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        is_alike = np.shape(one) == np.shape(other) and type(one) is type(other)
        return is_alike and (
            one.tobytes() == other.tobytes() or np.array_equal(codes_of(one), codes_of(other))
        )
    return bool(one == other) or digest(one) == digest(other)
