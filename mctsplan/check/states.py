"""Comparing a model's states, and its own attributes, part by part."""

import copy
from itertools import combinations, product
from typing import Any

import cloudpickle
import numpy as np

from mctsplan.adapters.python_state.digests import digest, table_digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of
from mctsplan.model.generators import position
from mctsplan.model.guards.contents import own_attributes

Fingerprints = dict[str, Any]

_LARGE_BYTES = 10_000


def parts_of(value: Any, name: str) -> dict[str, Any]:
    """The parts of a value, by the expressions that name them."""
    if isinstance(value, dict):
        return {f"{name}[{key!r}]": part for key, part in value.items()}
    if getattr(value, "__dict__", None):
        return {f"{name}.{key}": part for key, part in own_attributes(value).items()}
    return {name: value}


def fingerprints(state: Any) -> Fingerprints:
    return {path: fingerprint(part) for path, part in parts_of(state, "state").items()}


def fingerprint(part: Any) -> Any:
    if kind_of(part) is Kind.GENERATOR:  # `digest` ignores generators
        return position(part)
    return table_digest(part) if type(part) is np.ndarray else digest(part)


def first_difference(before: Fingerprints, after: Fingerprints) -> str | None:
    return next((path for path in before | after if before.get(path) != after.get(path)), None)


def shared_between(first: Any, second: Any) -> str | None:
    """A part of one state through which a step could change the other."""
    if first is second and copy.deepcopy(first) is not first:
        return "state"
    pairs = product(parts_of(first, "state").items(), parts_of(second, "state").values())
    return next((path for (path, part), other in pairs if _overlap(part, other)), None)


def shared_within(state: Any) -> tuple[str, str] | None:
    """Two arrays of a state that are views of the same memory."""
    arrays = {path: part for path, part in parts_of(state, "state").items() if isinstance(part, np.ndarray)}
    return next((pair for pair in combinations(arrays, 2) if _overlap(*map(arrays.get, pair))), None)


def _overlap(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.flags.writeable and np.shares_memory(first, second)
    return first is second and isinstance(first, list | dict | set | bytearray)


class AttributeWatch:
    """Finds changes to a model's own attributes.

    Large tables are slow to read, so they are compared only at the ends of episodes 1, 2, 4, 8 and so on.
    """

    def __init__(self, model: Any) -> None:
        self._model, self._episode = model, 0

    def begin(self) -> None:
        """Call this after `initial_state`, which may set the model up for its episode."""
        self._episode += 1
        self._is_thorough = self._episode.bit_count() == 1
        if self._is_thorough:
            parts = parts_of(self._model, "self")
            self._large = {path for path in parts if len(cloudpickle.dumps(parts[path])) > _LARGE_BYTES}
            self._large_before = self._read(large=True)
        self._small_before = self._read(large=False)

    def changed(self) -> str | None:
        return first_difference(self._small_before, self._read(large=False))

    def changed_in_episode(self) -> str | None:
        return first_difference(self._large_before, self._read(large=True)) if self._is_thorough else None

    def _read(self, large: bool) -> Fingerprints:
        parts = parts_of(self._model, "self") if getattr(self._model, "__dict__", None) else {}
        return {path: fingerprint(part) for path, part in parts.items() if (path in self._large) == large}
