"""Fields that a reset computes from what its first observation shows, such as distances from coordinates.

A reset is run again with one of its random numbers changed. If that changes a field and not the observation,
the field holds something that the agent does not know. Any other field is as good as shown.
"""

import copy
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, product
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.census import Census, Glimpse, differing
from mctsplan.adapters.gymnasium.futures.episodes import ResetError
from mctsplan.adapters.python_state.generator_paths import Path

_TAPES, _MOST_CALLS, _TRIALS, _FEW = 2, 24, 8, 4
_FEW_VALUES = 32
"""A whole number below this, such as an hour or a column, is told by any observation that it alters."""
_ORDERINGS = ("permutation", "permuted", "shuffle", "choice")


class Tape(np.random.Generator):
    """A generator whose every call has a seed of its own, so that one call can change and leave the rest.

    Trial 0 redraws all of that call, and the others change one or two of its numbers.
    """

    def __init__(self, seed: int, changed: int | None = None, trial: int = 0) -> None:
        super().__init__(np.random.PCG64(seed))
        self._seed, self._changed, self._trial = seed, changed, trial
        self.sizes: list[int] = []
        """Of what each call has given."""
        self.changed: Any = None
        """What the changed call has given, if it was redrawn as a whole."""

    def _draw(self, method: str, *arguments: Any, **options: Any) -> Any:
        call = len(self.sizes)
        first, second = (np.random.default_rng([self._seed, call, one]) for one in (0, 1 + self._trial))
        spare = copy.copy(arguments[0]) if method == "shuffle" else None
        result = getattr(first, method)(*arguments, **options)
        drawn = arguments[0] if method == "shuffle" else result
        self.sizes.append(len(drawn) if spare is not None else int(np.size(result)))
        if call != self._changed:
            return result
        if spare is None and (self._trial == 0 or not isinstance(result, np.ndarray) or result.size <= _FEW):
            result = getattr(second, method)(*arguments, **options)
            self.changed = codes_of(result)
            return result
        if method in _ORDERINGS or self._trial % 2:  # a swap keeps every total
            one, other = second.choice(len(drawn), 2, replace=len(drawn) < 2)
            drawn[one], drawn[other] = (
                copy.copy(row) if np.ndim(row) else row for row in (drawn[other], drawn[one])
            )
        else:
            cell = second.integers(result.size)
            result.flat[cell] = getattr(second, method)(*arguments, **options).flat[cell]
        return result


def _taped(method: str) -> Any:
    return lambda self, *arguments, **options: self._draw(method, *arguments, **options)


for _method in dir(np.random.Generator):
    if not _method.startswith("_") and _method not in ("bit_generator", "spawn"):
        setattr(Tape, _method, _taped(_method))

_LENDING = threading.Lock()


@contextmanager
def as_default_rng(tape: Tape) -> Iterator[None]:
    """Give this thread the tape when it asks NumPy for an unseeded generator."""
    with _LENDING:
        real, thread = np.random.default_rng, threading.get_ident()

        def default_rng(seed: Any = None) -> Any:
            return tape if seed is None and threading.get_ident() == thread else real(seed)

        np.random.default_rng = default_rng
        try:
            yield
        finally:
            np.random.default_rng = real


def derived(census: Census, paths: list[Path]) -> set[Path]:
    """Those of `paths` that follow from the first observation."""
    found, reached = set(paths), set[Path]()
    try:
        for seed in range(_TAPES):
            reaches, untold = _trace(census, seed, found)
            found = {path for path, calls in reaches.items() if not calls & untold}
            reached |= {path for path, calls in reaches.items() if calls}
    except (ResetError, NotImplementedError):
        return set()
    return found & reached


def _start(census: Census, tape: Tape) -> Glimpse:
    census.experiments.undo()
    census.experiments.runner.reset_from(tape)
    return census.glimpse()


def _trace(census: Census, seed: int, paths: set[Path]) -> tuple[dict[Path, set[int]], set[int]]:
    """The calls that reach each field which may yet be derived, and the calls that the observation hides."""
    usual = _start(census, tape := Tape(seed))
    erratic = differing([usual, _start(census, Tape(seed))])  # they come from another generator too
    reaches = {path: set[int]() for path in paths.difference(erratic)}
    readable = [path for path, onset in census.onsets.items() if onset == 0 and path not in census.unshown]
    shown, untold = defaultdict[int, set[int]](set), set[int]()
    calls = np.linspace(0, len(tape.sizes) - 1, min(len(tape.sizes), _MOST_CALLS)).astype(int)
    for call, trial in product(calls.tolist(), range(_TRIALS)):
        if not reaches or (trial >= _TRIALS // 2 and tape.sizes[call] == 1):
            continue
        other = _start(census, changed := Tape(seed, call, trial))
        components = _components(usual, other)
        shown[call] |= components
        for path in reaches.keys() & differing([usual, other]):
            reaches[path].add(call)
            if not components:
                del reaches[path]
        # A single number may be a seed or the number of a scenario, which alters all and tells nothing.
        if changed.changed is not None and changed.changed.size <= _FEW:
            told = np.concatenate([other.seen, *(codes_of(other.fields[at]).ravel() for at in readable)])
            untold |= set() if np.isin(changed.changed, [*told, *range(_FEW_VALUES)]).all() else {call}
    return reaches, untold | _blurred(shown, tape.sizes, len(usual.seen))


def _components(one: Glimpse, other: Glimpse) -> set[int]:
    if len(one.seen) != len(other.seen):
        return set(range(len(one.seen)))
    return set(np.flatnonzero(one.seen != other.seen).tolist())


def _blurred(shown: dict[int, set[int]], sizes: list[int], width: int) -> set[int]:
    """The calls that reach the observation without being told by it, as a value with noise added is not."""
    visible = [call for call, components in shown.items() if components]
    if sum(sizes[call] for call in visible) > width:
        return set(visible)
    return {call for pair in combinations(visible, 2) if shown[pair[0]] & shown[pair[1]] for call in pair}
