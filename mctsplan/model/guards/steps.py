"""The checks on each step of a Python model: whole-number arrays get no fractions, and a step repeats."""

import array
import copy
import traceback
from collections import deque
from functools import reduce
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.compiler.stores import FRACTION_IN_ARRAY
from mctsplan.model.definition import copy_state
from mctsplan.model.generators import GENERATORS, GLOBAL_GENERATORS, position
from mctsplan.model.guards.contents import slots_of
from mctsplan.native.random import ONLY_RNG, Random
from mctsplan.native.tracing import Place, located

_FIRST_STEPS, _FIRST_SECONDS = 200, 0.02
"""At first every step is repeated, until this many steps or seconds have been spent."""
_EARLY_STEPS, _EARLY_REPEATS = 20, 12
"""The first steps are repeated more often, since a small game can be proven within them. A hidden coin
toss escapes 12 repeats once in 2,048 times.
"""
_SHARE = 0.02
"""The share of the search's time that repeating takes after that."""
_WHOLE = {int, bool, np.int64}
_DEEPEST, _MOST_ITEMS = 3, 16
"""How deep a state is searched for arrays, and the longest list that is searched."""

Path = tuple[Any, ...]
"""The attributes, keys and indices that lead to a part of a state."""


class _Fraction(Exception):
    pass


class _WholeNumbers(np.ndarray):
    """A view of an integer array that refuses fractions, which NumPy would silently truncate."""

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(value) not in _WHOLE:
            self._require_whole(value)
        np.ndarray.__setitem__(self, index, value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def _require_whole(self, value: Any) -> None:
        if self.dtype.kind in "iu" and (given := np.asarray(value)).dtype.kind == "f" and (given % 1).any():
            raise _Fraction

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return result[()] if return_scalar else result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def whole_arrays(value: Any, depth: int = _DEEPEST) -> list[Path]:
    """The paths to a state's arrays of whole numbers."""
    if type(value) is np.ndarray:
        return [()] if value.dtype.kind in "iu" else []
    if isinstance(value, list):
        keys: Any = range(len(value)) if len(value) <= _MOST_ITEMS else ()
    else:
        keys = [*_fields(value), *(name for name, _ in slots_of(type(value)))]
    if not depth or callable(value) or isinstance(value, ModuleType):
        return []
    return [(key, *path) for key in keys for path in whole_arrays(_get(value, key), depth - 1)]


def step_exactly(rules: Any, paths: list[Path], state: Any, action: Any, rng: Random) -> tuple[Any, bool]:
    """`rules.step`, refusing a fraction in the arrays at these paths."""
    views = []
    for path in paths:
        if not path:
            state = state.view(_WholeNumbers)
            continue
        holder, key = reduce(_get, path[:-1], state), path[-1]
        if type(plain := _get(holder, key)) is np.ndarray:
            _put(holder, key, view := plain.view(_WholeNumbers))
            views.append((holder, key, view, plain))
    try:
        return rules.step(state, action, rng)  # type: ignore[no-any-return]
    except _Fraction as error:
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)][2:]
        places = [Place.at(code, line) for code, line in reversed(frames)]
        raise located(ProblemError, (FRACTION_IN_ARRAY,), [p for p in places if p.file != __file__]) from None
    finally:
        for holder, key, view, plain in views:
            if type(now := _get(holder, key)) is _WholeNumbers:
                _put(holder, key, plain if now is view else np.asarray(now))


def _get(holder: Any, key: Any) -> Any:
    """The part under an attribute, key or index; None if a step has removed it."""
    if isinstance(holder, dict):
        return holder.get(key)
    if isinstance(key, str):
        return getattr(holder, key, None)
    return holder[key] if isinstance(holder, list) and type(key) is int and key < len(holder) else None


def _put(holder: Any, key: Any, value: Any) -> None:
    if isinstance(holder, dict | list):
        holder[key] = value
    else:
        object.__setattr__(holder, key, value)


class Repeater:
    """Repeats some steps in copies, to catch randomness that no watched generator shows, such as a clock."""

    due = 0.0
    """The time from which the next step is to be repeated."""

    def __init__(self, rules: Any) -> None:
        self._rules, self._steps, self._seconds = rules, 0, 0.0

    def repeat(self, state: Any, action: Any, rng: Random) -> None:
        began, first = perf_counter(), None
        for count in range(_EARLY_REPEATS if self._steps < _EARLY_STEPS else 2):
            after = copy_state(state)
            outcome = numbers_in((self._rules.step(after, action, copy.copy(rng)), after))
            if count and outcome != first:
                raise ProblemError(
                    f"{self._rules.name}.step gave two results for the same state, action and rng. "
                    f"{ONLY_RNG}. Keep all that changes in the state."
                )
            first = outcome
            if count and self._seconds + perf_counter() - began > _FIRST_SECONDS:
                break
        now = perf_counter()
        self._steps, self._seconds = self._steps + 1, self._seconds + now - began
        if self._steps >= _FIRST_STEPS or self._seconds > _FIRST_SECONDS:
            self.due = now + (now - began) / _SHARE


def _fields(state: Any) -> dict[Any, Any]:
    return state if isinstance(state, dict) else getattr(state, "__dict__", {})


def numbers_in(value: Any, seen: dict[int, Any] | None = None) -> Any:
    """The numbers and texts in a value, without what differs between two copies, such as a set's order."""
    if isinstance(value, bool | int | float | str | np.generic):
        return value if value == value else None
    if isinstance(value, GENERATORS):
        return value in GLOBAL_GENERATORS or position(value)
    seen = {} if seen is None else seen
    if id(value) in seen or callable(value):
        return None
    seen[id(value)] = value
    if isinstance(value, np.ndarray):
        return numbers_in(value.tolist(), seen) if value.dtype.hasobject else value.tobytes()
    if isinstance(value, set | frozenset):
        return sorted(repr(numbers_in(item)) for item in value if isinstance(item, int | float | str | tuple))
    if slots := slots_of(type(value)):
        return [numbers_in(getattr(value, name, None), seen) for name, _ in slots]
    if isinstance(value, bytes | bytearray | array.array):
        return bytes(value)
    items = value if isinstance(value, list | tuple | deque) else _fields(value).values()
    return [numbers_in(item, seen) for item in items]
