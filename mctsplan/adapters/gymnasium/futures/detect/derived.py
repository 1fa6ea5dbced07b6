"""Fields that a reset computes from what its first observation shows, such as distances from coordinates.

A reset is run again with one of its random numbers changed. If that changes a field and not the observation,
the field holds something that the agent does not know. Otherwise the agent could compute it.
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
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline, Reading, differing
from mctsplan.adapters.gymnasium.futures.episodes import ResetError
from mctsplan.adapters.python_state.generator_paths import Path

_SEEDS, _MOST_CALLS, _TRIALS, _FEW = 2, 24, 8, 4
_FEW_VALUES = 32
"""A whole number below this, such as an hour or a column, counts as shown if it alters the observation."""
_ORDERINGS = ("permutation", "permuted", "shuffle", "choice")


class EditableGenerator(np.random.Generator):
    """A generator that seeds each call separately, so that one call can be changed without moving the rest.

    `changed` is the index of that call. Trial 0 redraws its whole result; others change one or two numbers.
    """

    def __init__(self, seed: int, changed: int | None = None, trial: int = 0) -> None:
        super().__init__(np.random.PCG64(seed))
        self._seed, self._changed, self._trial = seed, changed, trial
        self.sizes: list[int] = []
        """The size of each call's result."""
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


def _routed(method: str) -> Any:
    return lambda self, *arguments, **options: self._draw(method, *arguments, **options)


for _method in dir(np.random.Generator):
    if not _method.startswith("_") and _method not in ("bit_generator", "spawn"):
        setattr(EditableGenerator, _method, _routed(_method))

_LENDING = threading.Lock()


@contextmanager
def as_default_rng(generator: EditableGenerator) -> Iterator[None]:
    """Make `np.random.default_rng()` without a seed return this generator, in this thread."""
    with _LENDING:
        real, thread = np.random.default_rng, threading.get_ident()

        def default_rng(seed: Any = None) -> Any:
            return generator if seed is None and threading.get_ident() == thread else real(seed)

        np.random.default_rng = default_rng
        try:
            yield
        finally:
            np.random.default_rng = real


def derived(baseline: Baseline, paths: list[Path]) -> set[Path]:
    """Those of `paths` that follow from the first observation."""
    found, reached = set(paths), set[Path]()
    try:
        for seed in range(_SEEDS):
            reaches, hidden_calls = _trace(baseline, seed, found)
            found = {path for path, calls in reaches.items() if not calls & hidden_calls}
            reached |= {path for path, calls in reaches.items() if calls}
    except (ResetError, NotImplementedError):
        return set()
    return found & reached


def _start(baseline: Baseline, generator: EditableGenerator) -> Reading:
    baseline.experiments.undo()
    baseline.experiments.runner.reset_from(generator)
    return baseline.reading()


def _trace(baseline: Baseline, seed: int, paths: set[Path]) -> tuple[dict[Path, set[int]], set[int]]:
    """For each field that may be derived, the calls that affect it; and the calls that stay hidden."""
    usual = _start(baseline, generator := EditableGenerator(seed))
    erratic = differing([usual, _start(baseline, EditableGenerator(seed))])  # another generator affects these
    reaches = {path: set[int]() for path in paths.difference(erratic)}
    readable = [
        path for path, onset in baseline.onsets.items() if onset == 0 and path not in baseline.unshown
    ]
    shown, hidden_calls = defaultdict[int, set[int]](set), set[int]()
    calls = np.linspace(0, len(generator.sizes) - 1, min(len(generator.sizes), _MOST_CALLS)).astype(int)
    for call, trial in product(calls.tolist(), range(_TRIALS)):
        if not reaches or (trial >= _TRIALS // 2 and generator.sizes[call] == 1):
            continue
        other = _start(baseline, changed := EditableGenerator(seed, call, trial))
        components = _components(usual, other)
        shown[call] |= components
        for path in reaches.keys() & differing([usual, other]):
            reaches[path].add(call)
            if not components:
                del reaches[path]
        # A single number may be a seed or the number of a scenario, which alters much but is not shown.
        if changed.changed is not None and changed.changed.size <= _FEW:
            told = np.concatenate([other.seen, *(codes_of(other.fields[at]).ravel() for at in readable)])
            hidden_calls |= set() if np.isin(changed.changed, [*told, *range(_FEW_VALUES)]).all() else {call}
    return reaches, hidden_calls | _mixed_calls(shown, generator.sizes, len(usual.seen))


def _components(one: Reading, other: Reading) -> set[int]:
    if len(one.seen) != len(other.seen):
        return set(range(len(one.seen)))
    return set(np.flatnonzero(one.seen != other.seen).tolist())


def _mixed_calls(shown: dict[int, set[int]], sizes: list[int], width: int) -> set[int]:
    """The calls that the observation mixes, as it does a value and its noise, and so does not show."""
    visible = [call for call, components in shown.items() if components]
    if sum(sizes[call] for call in visible) > width:
        return set(visible)
    return {call for pair in combinations(visible, 2) if shown[pair[0]] & shown[pair[1]] for call in pair}
