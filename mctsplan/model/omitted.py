"""The numbers in an environment's state that its observations omit, such as a total or a pipeline.

Simulations start from the whole state, so values may depend on them. But a number that only keeps the books
would blur a fit, so each must be seen to change a reward in random play.
"""

import sys
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter, RestartSearch
from mctsplan.model.features import MOST_FEATURES, numbers_in
from mctsplan.model.interface import GOING
from mctsplan.model.simulator import Simulator

_MOST_FIELDS, _MOST_TESTED, _MOST_NUMBERS, _TRIALS = 200, 16, 32, 6
_LARGEST = 1e100
_MOST_LINES = 300_000
"""Of Python, in one trial."""
_LEAST_NOVELTY = 0.01
"""The share of a number's deviation that the time and the observation must leave unexplained."""


class Omitted(NamedTuple):
    """Some of the numbers in one field of a state."""

    field: Hashable
    is_summarised: bool
    """Whether the field's length varies."""
    places: list[int]

    def read(self, simulator: Simulator) -> list[float]:
        numbers = _numbers(simulator.read_field(self.field), self.is_summarised)
        return [numbers[place] if place < len(numbers) else 0.0 for place in self.places]


class _Stuck(BaseException):
    """It passes through an environment's `except Exception`."""


class _Step(NamedTuple):
    """A step of random play, and the state after it."""

    time: int
    code: Any
    reward: float
    observed: list[float]
    fields: dict[Hashable, Any]


class _Episode(NamedTuple):
    random_state: Any
    steps: list[_Step]


def find_omitted(adapter: Adapter, simulator: Simulator) -> list[Omitted]:
    """Those that change rewards, and are no linear function of the time and the observation."""
    if not (fields := simulator.fields()[:_MOST_FIELDS]):
        return []
    episodes, found, room = list[_Episode](), [], _MOST_NUMBERS
    with adapter.isolated():
        while sum(len(one.steps) for one in episodes) < max(adapter.probe_steps // 8, 1):
            episodes.append(_play(adapter, simulator, fields))
        steps = [step for one in episodes for step in one.steps[:-1]]
        novel = _novel_parts(steps, fields) if steps else []
        for part in novel[:_MOST_TESTED]:
            if room and _changes_rewards(adapter, simulator, episodes, steps, part.field):
                found.append(part._replace(places=part.places[:room]))
                room -= len(found[-1].places)
    return found


def _play(adapter: Adapter, simulator: Simulator, fields: list[Hashable]) -> _Episode:
    episode = _Episode(simulator.random_state(), [])
    adapter.rewind()
    for time in range(min(adapter.probe_steps // 16 + 1, adapter.steps_left or adapter.probe_steps)):
        code = adapter.any_action()
        reward, observed = adapter.step(code)[0], numbers_in(simulator.observation)
        state = {field: simulator.read_field(field) for field in fields}
        episode.steps.append(_Step(time, code, reward, observed * (len(observed) <= MOST_FEATURES), state))
        if adapter.interface.status != GOING:
            break
    return episode


def _novel_parts(steps: list[_Step], fields: list[Hashable]) -> list[Omitted]:
    known, parts = _table([[1.0, step.time, *step.observed] for step in steps]), []
    axes, sizes, _ = np.linalg.svd(known / (np.abs(known).max(axis=0) + 1e-300), full_matrices=False)
    axes = axes[:, sizes > 1e-5 * sizes[0]]
    for field in fields:
        is_summarised = len({np.shape(step.fields[field]) for step in steps}) > 1
        table = _table([_numbers(step.fields[field], is_summarised) for step in steps])
        unexplained = (table - axes @ (axes.T @ table)).std(axis=0)
        is_novel = (np.ptp(table, axis=0) > 0) & (unexplained > _LEAST_NOVELTY * table.std(axis=0))
        if is_novel.any():
            parts.append(Omitted(field, is_summarised, np.flatnonzero(is_novel).tolist()))
    return parts


def _changes_rewards(
    adapter: Adapter, simulator: Simulator, episodes: list[_Episode], steps: list[_Step], field: Hashable
) -> bool:
    """Play some episodes again, and at one step give the field the value that it had in another."""
    rng = adapter.interface.rng
    for trial in range(_TRIALS):
        episode = episodes[trial % len(episodes)]
        swapped = rng.integers(max(len(episode.steps) - 1, 1))
        value = steps[rng.integers(len(steps))].fields[field]
        simulator.set_random_state(episode.random_state)
        adapter.rewind()
        try:
            with _lines_limited(), warnings.catch_warnings(action="ignore"):
                for step in episode.steps:
                    if adapter.interface.status != GOING or adapter.step(step.code)[0] != step.reward:
                        return True
                    if step.time == swapped and value is not None:
                        simulator.write_field(field, value)
        except RestartSearch:
            raise
        except (Exception, _Stuck):  # the environment relies on the field
            return True
    return False


@contextmanager
def _lines_limited() -> Iterator[None]:
    """A swap can make a state that play never reaches, in which a loop of the environment's never ends."""
    lines, earlier = count(), sys.gettrace()

    def trace(*_: Any) -> Any:
        if next(lines) > _MOST_LINES:
            raise _Stuck
        return trace

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _numbers(value: Any, is_summarised: bool) -> list[float]:
    """A series is summarised by its length, its sum, and its first and last entries."""
    if not isinstance(value, np.ndarray):
        return numbers_in(value) if isinstance(value, float | int | np.number | np.bool_) else []
    if not is_summarised or not value.ndim:
        return numbers_in(value)
    rows = [numbers_in(row) for row in value.tolist()]
    return [len(rows), *map(sum, zip(*rows, strict=False)), *rows[0], *rows[-1]] if rows else []


def _table(rows: list[list[float]]) -> NDArray[np.float64]:
    """Short rows are filled with zeros, which also stand for what is not finite or too large to square."""
    table = np.zeros((len(rows), max(map(len, rows))))
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return np.where(np.abs(table) < _LARGEST, table, 0.0)
