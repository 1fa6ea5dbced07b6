"""Changes that a program makes to a live environment from outside, and making them in a copy too."""

from collections.abc import Collection
from operator import getitem
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from mctsplan.adapters.python_state.digests import INCIDENTAL, Outline, hash_outline, labels_of, table_digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path, put_at
from mctsplan.adapters.python_state.introspection import SCALARS, Kind, attributes, class_info, kind_of, walk

_MOST_ENTRIES = 64
"""A larger container of plain data is compared as a whole."""
_SKIPPED = (Kind.GENERATOR, Kind.DRAWING, Kind.SPACE)
_CONTAINERS = (dict, list, tuple, set, frozenset, np.ndarray)


class Entry(NamedTuple):
    value: Any
    digest: int
    """A digest of the value, or only of its keys if its parts have entries of their own."""


Inventory = dict[Path, Entry]


def inventory_of(layers: list[Any]) -> Inventory:
    """The attributes of the layers, and of the objects and small containers inside them."""
    inventory: Inventory = {}
    labels = labels_of(layers)
    seen = set(labels)
    seen.update(id(layer.env) for layer in layers if isinstance(layer, gymnasium.Wrapper))
    pending: list[tuple[Path, Any]] = [
        (((getitem, at), hop), part) for at, layer in enumerate(layers) for hop, part in _parts(layer)
    ]
    for path, value in pending:
        if type(value) in SCALARS:
            inventory[path] = Entry(value, hash_outline(value))
        elif id(value) in seen or kind_of(value) in _SKIPPED:
            continue
        elif _is_proxy(value):
            inventory[path] = Entry(value, 0)
        elif not _is_whole(value):
            seen.add(id(value))
            parts = _parts(value)
            keys = [key for (hop, key), _ in parts if hop is getitem]
            inventory[path] = Entry(value, hash_outline([type(value).__name__, Outline().of(keys)]))
            pending += [((*path, hop), part) for hop, part in parts]
        else:
            inventory[path] = Entry(
                value, table_digest(value) if is_data(value) else hash_outline(Outline(labels).of(value))
            )
    return inventory


def _is_proxy(value: Any) -> bool:
    """SWIG's objects show Python nothing to compare."""
    return type(getattr(value, "__dict__", {}).get("this")).__name__ == "SwigPyObject"


def _is_whole(value: Any) -> bool:
    if type(value) is dict:
        return len(value) > _MOST_ENTRIES and is_data(value)
    if type(value) is list:
        return is_data(value)
    return kind_of(value) is not Kind.OBJECT or class_info(type(value)).base not in (object, SimpleNamespace)


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if type(value) in (dict, list):
        return [
            ((getitem, key), part)
            for key, part in (value.items() if type(value) is dict else enumerate(value))
        ]
    return [((getattr, name), part) for name, part in attributes(value).items() if name not in INCIDENTAL]


def is_data(value: Any) -> bool:
    """Whether it is made of numbers, strings, arrays and plain containers alone."""
    return all(type(part) in _CONTAINERS or isinstance(part, np.generic) for part in walk([value]))


def changed_paths(before: Inventory, now: Inventory) -> list[Path]:
    """Where `now` holds something else or something new, leaving out what lies inside another such place."""
    paths = {
        path: None for path, entry in now.items() if path not in before or before[path].digest != entry.digest
    }
    return [path for path in paths if not lies_within(path[:-1], paths)]


def lies_within(path: Path, others: Collection[Path]) -> bool:
    return any(path[:end] in others for end in range(2, len(path) + 1))


def put(layers: list[Any], path: Path, value: Any, *, in_place: bool) -> None:
    """Set the value at `path`. With `in_place`, refill the old container, which others may refer to."""
    old = follow_path(layers, path)
    if not in_place or type(old) is not type(value):
        put_at(layers, path, value)
    elif type(old) is np.ndarray and old.shape == value.shape and old.flags.writeable:
        old[...] = value
    elif type(old) is list:
        old[:] = value
    elif type(old) in (dict, set):
        old.clear()
        old.update(value)
    else:
        put_at(layers, path, value)
