"""Comparing a model's states, and its own attributes, part by part."""

import copy
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.digests import digest, table_digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of
from mctsplan.model.generators import position

Prints = dict[str, Any]


def parts_of(value: Any, name: str) -> dict[str, Any]:
    """The parts of a value, by the expressions that name them."""
    if isinstance(value, dict):
        return {f"{name}[{key!r}]": part for key, part in value.items()}
    if getattr(value, "__dict__", None):
        # A cached property appears on first use, which changes nothing.
        fields = [
            key for key in vars(value) if not isinstance(getattr(type(value), key, None), cached_property)
        ]
        return {f"{name}.{key}": vars(value)[key] for key in fields}
    return {name: value}


def fingerprints(state: Any) -> Prints:
    return {path: fingerprint(part) for path, part in parts_of(state, "state").items()}


def fingerprint(part: Any) -> Any:
    if kind_of(part) is Kind.GENERATOR:  # which `digest` passes over
        return position(part)
    return table_digest(part) if type(part) is np.ndarray else digest(part)


def first_difference(before: Prints, after: Prints) -> str | None:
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
