"""Where an object keeps its generators, so that they can be found again after a restore replaced them."""

from collections import deque
from collections.abc import Callable
from operator import getitem
from typing import Any

import gymnasium
import numpy as np

from mctsplan.adapters.state.anatomy import SCALARS, WEAK, Kind, attributes, kind_of
from mctsplan.adapters.state.copying import RECORDS

Path = tuple[tuple[Callable[[Any, Any], Any], Any], ...]

_HOLDERS = (Kind.OBJECT, Kind.FROZEN, Kind.OPAQUE, Kind.BINDING, Kind.ARRAY)


def generator_paths(layers: list[Any], *, spaces: bool) -> list[Path]:
    """The ways from `layers` to each generator, and to each place where Gymnasium may yet put one."""
    paths: list[Path] = []
    seen = set(map(id, layers))
    pending: list[tuple[Path, Any]] = [(((getitem, index),), layer) for index, layer in enumerate(layers)]
    while pending:
        path, holder = pending.pop()
        for hop, part in _hops(holder):
            kind = kind_of(part)
            if kind is Kind.GENERATOR or hop == (getattr, "_np_random"):
                paths.append((*path, hop))
            elif id(part) not in seen and (kind in _HOLDERS or (spaces and kind is Kind.SPACE)):
                seen.add(id(part))
                pending.append(((*path, hop), part))
    return paths


def _hops(holder: Any) -> list[tuple[Any, Any]]:
    if kind_of(holder) is Kind.BINDING:
        names = () if type(holder) in WEAK else ("__self__", "func", "args", "keywords")
        return [((getattr, name), getattr(holder, name, None)) for name in names]
    if kind_of(holder) is Kind.ARRAY:
        cells = np.ndenumerate(holder) if holder.dtype == object else ()
        return [((getitem, place), part) for place, part in cells]
    items = holder.items() if isinstance(holder, dict) else ()
    entries = enumerate(holder) if isinstance(holder, list | tuple | deque) else items
    hops: list[Any] = [((getitem, key), part) for key, part in entries if type(part) not in SCALARS]
    own = attributes(holder)
    if isinstance(holder, gymnasium.Wrapper):
        own = {name: part for name, part in own.items() if name != "env"}
    elif isinstance(holder, gymnasium.Env):
        own = {"_np_random": None, **own}
    return hops + [((getattr, name), part) for name, part in own.items() if name not in RECORDS]


def follow_path(layers: list[Any], path: Path) -> Any:
    """What lies at the end of `path` now, or `None`."""
    value: Any = layers
    try:
        for hop, name in path:
            value = hop(value, name)
    except (AttributeError, LookupError, TypeError):
        return None
    return value


def generators_at(layers: list[Any], paths: list[Path]) -> dict[Any, Any]:
    """The generators that these paths lead to now."""
    found = {path: follow_path(layers, path) for path in paths}
    return {path: value for path, value in found.items() if kind_of(value) is Kind.GENERATOR}
