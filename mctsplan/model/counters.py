"""Counters: the parts of a state that only run up or down, such as a step count, a total or a log.

A state without them is a *position*. They are found by watching random play, and may matter after all, so
equal positions promise nothing: they only steer effort.
"""

import marshal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from mctsplan.model.interface import ModelInterface
from mctsplan.native.bits import mix
from mctsplan.native.jit import entry

Path = tuple[Any, ...]
"""The keys and indices that lead to a part of an outline."""

_FEWEST_POSITIONS = 4
_TOLERATED_CONFLICTS = 0.2
_WITHOUT_REFERENCES = 2  # later marshal formats tell an object met twice from two equal ones


class Trajectory(NamedTuple):
    """Steps from the root. There is an outline for the root, and for each later state but a final one."""

    codes: Sequence[int]
    rewards: Sequence[float]
    outlines: Sequence[Any]


class Clock(NamedTuple):
    """A counter that every step changes by `rate`, and its value when the episode's time is up."""

    path: Path
    rate: float
    end: float

    def steps_left(self, outline: Any) -> int | None:
        count = _count(_part(outline, self.path))
        left = 0 if count is None else round((self.end - count) / self.rate)
        return left if left > 0 else None


@dataclass(frozen=True)
class Counters:
    """Where a problem's counters lie in the outline of its state."""

    paths: tuple[Path, ...] = ()
    clock: Clock | None = None

    def __bool__(self) -> bool:
        return bool(self.paths)

    def position(self, outline: Any) -> int:
        """A signed 64-bit digest of all the rest."""
        for path in self.paths:
            outline = _without(outline, path)
        return xxh3_64_intdigest(marshal.dumps(outline, _WITHOUT_REFERENCES), seed=1) - 2**63


def find_counters(trajectories: list[Trajectory]) -> Counters:
    """The parts that never turn back, and that go on changing when a step is made again from one position."""
    outlines = [outline for one in trajectories for outline in one.outlines]
    counts = {path: _counts(trajectories, path) for path in _varying(outlines, ())}
    one_way = Counters(tuple(path for path, rows in counts.items() if _is_one_way(rows)))
    if not one_way:
        return Counters()
    steps = [list(zip(map(one_way.position, one.outlines), one.codes, strict=False)) for one in trajectories]
    counters = Counters(tuple(path for path in one_way.paths if _changes_again(steps, counts[path])))
    return counters if counters and _positions_tell(counters, trajectories) else Counters()


def find_clock(paths: Iterable[Path], outlines: Sequence[tuple[int, Any]], steps_left: int) -> Clock | None:
    """The first of these parts that keeps an even pace, if the episode ends so many steps after the root.

    Each outline comes with its depth, and the first is the root's.
    """
    deepest, last = max(outlines, key=lambda pair: pair[0])
    for path in paths if deepest else ():
        start, then = _count(_part(outlines[0][1], path)), _count(_part(last, path))
        if start is None or then is None or start == then:
            continue
        rate, counts = (then - start) / deepest, ((at, _count(_part(one, path))) for at, one in outlines)
        if all(count is not None and abs((count - start) / rate - at) <= 1e-6 * at for at, count in counts):
            return Clock(path, rate, start + rate * steps_left)
    return None


def _varying(parts: list[Any], path: Path) -> Iterator[Path]:
    """The smallest parts that differ among these outlines."""
    first = parts[0]
    if parts.count(first) == len(parts):
        return
    keys: Iterable[Any] = ()
    if all(type(part) is dict for part in parts):
        keys = [key for key in first if all(key in part for part in parts)]
    elif all(type(part) in (list, tuple) for part in parts) and len(set(map(len, parts))) == 1:
        keys = range(len(first))
    if not keys:
        yield path
    for key in keys:
        yield from _varying([part[key] for part in parts], (*path, key))


def _counts(trajectories: list[Trajectory], path: Path) -> list[list[Any]]:
    return [[_count(_part(outline, path)) for outline in one.outlines] for one in trajectories]


def _count(part: Any) -> float | None:
    """A number itself, or the length of a log."""
    return part if type(part) in (int, float) else len(part) if type(part) in (list, str) else None


def _is_one_way(rows: list[list[Any]]) -> bool:
    if any(None in row for row in rows):
        return False
    return len({later > count for row in rows for count, later in pairwise(row) if later != count}) == 1


def _changes_again(steps: list[list[tuple[int, int]]], rows: list[list[Any]]) -> bool:
    """Picking up a key changes nothing the second time, but a count of moves goes up again."""
    if all(later != count for row in rows for count, later in pairwise(row)):
        return True
    again = []
    for taken, row in zip(steps, rows, strict=True):
        changed_at = set()
        for step, (count, later) in zip(taken, pairwise(row), strict=False):
            if step in changed_at:
                again.append(later != count)
            elif later != count:
                changed_at.add(step)
    return 2 * sum(again) > len(again)


def _positions_tell(counters: Counters, trajectories: list[Trajectory]) -> bool:
    """Whether there are some positions, and they and the time mostly determine what a step does."""
    results: dict[Any, Any] = {}
    conflicts, positions = [], set()
    for one in trajectories:
        visited = [*map(counters.position, one.outlines), None]
        positions.update(visited[:-1])
        for time, (code, reward) in enumerate(zip(one.codes, one.rewards, strict=True)):
            step, result = (time, visited[time], code), (reward, visited[time + 1])
            if step not in results:
                results[step] = one.codes[:time], result
            elif results[step][0] != one.codes[:time]:
                conflicts.append(results[step][1] != result)
    return len(positions) >= _FEWEST_POSITIONS and sum(conflicts) <= _TOLERATED_CONFLICTS * len(conflicts)


def _part(outline: Any, path: Path) -> Any:
    try:
        for key in path:
            outline = outline[key]
    except (LookupError, TypeError):
        return None
    return outline


def _without(outline: Any, path: Path) -> Any:
    if not path:
        return None
    if type(outline) not in (dict, list, tuple) or (part := _part(outline, path[:1])) is None:
        return outline
    copy: Any = dict(outline) if type(outline) is dict else list(outline)
    copy[path[0]] = _without(part, path[1:])
    return copy


@entry
def find_compiled_position(interface: ModelInterface) -> None:
    key = ~interface.state_words
    for word in range(interface.state_words):
        key = mix(key ^ (0 if word < 64 and interface.counter_words >> word & 1 else interface.state[word]))
    interface.key = key
