"""Finding, by random play, the fields of a hidden state that have no effect on what follows.

A state often holds its last observation, a running total or a step count. Without these, few states may be
left. A field has no effect if states that differ only in it have the same results under the same random
numbers. No number of such comparisons rules out a rare effect, so a field is kept wherever that costs little.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from mctsplan.model.counters import find_clock
from mctsplan.model.hidden_adapters import MOST_RANGES, Abstraction, HiddenAdapter, in_ranges
from mctsplan.model.interface import GOING
from mctsplan.model.observations import without
from mctsplan.native.bits import mix

_MOST_STATES, _MOST_PAIRS = 2**11, 2**14
_MOST_ACTIONS, _MOST_FIELDS, _LONGEST_EPISODE, _STREAMS = 64, 64, 400, 64
_FEWEST_TESTS, _RANGES = 8, (MOST_RANGES, 6, 4)
_SWITCH_VALUES = 4
"""A field that keeps its value, and changes from at most so many, is a switch and not a running total."""
_SMALL_FIELD, _SPARE_PAIRS = 16, 64
"""A field of so few values is kept in any case, while the table has no more pairs than this."""
_MOST_NOVELTY = 0.05
"""States are few if at most this share of the steps is from a state that was met only once."""
_WARM_UP = 256
"""Steps in which quick seeding finds the generators in use, so that a search can replay its first samples."""
_ODD = np.uint64(0x9E3779B97F4A7C15)
"""It tells the fields after a step from those before it, in a sum of digests."""

Digests = NDArray[np.uint64]
Fields = dict[Hashable, Any]


class _Step(NamedTuple):
    depth: int
    before: Fields
    legal: list[int]
    cause: tuple[int, int]
    """The action and the random stream."""
    reward: float
    seen: list[Any] | None
    """The parts of the observation; None if the episode ended."""
    after: Fields


def most_states(actions: int) -> int:
    """The room in a table."""
    return min(_MOST_STATES, _MOST_PAIRS // actions)


def find_abstraction(adapter: HiddenAdapter) -> Abstraction | None:
    """What can be left out of states and observations, or None if that leaves too many states for a table."""
    actions = adapter.traits.actions.count
    if not 0 < actions <= _MOST_ACTIONS or not (steps := _play(adapter, 2 * adapter.probe_steps)):
        return None
    abstraction = _abstraction_of(steps, actions)
    if abstraction and abstraction.fields:
        _play(adapter, _WARM_UP, quickly=True)
        return _abstraction_of(steps + _play(adapter, adapter.probe_steps, abstraction.fields), actions)
    return abstraction


def _abstraction_of(steps: list[_Step], actions: int) -> Abstraction | None:
    names = list(dict.fromkeys(name for step in steps for name in (*step.before, *step.after)))
    before = {name: _digests([step.before.get(name) for step in steps], name) for name in names}
    after = {name: _digests([step.after.get(name) for step in steps], name) for name in names}
    depths, goes_on = np.array([step.depth for step in steps]), np.array([bool(step.after) for step in steps])
    timed = _timed_parts([step for step in steps if step.after])
    causes = _digests([step.cause for step in steps])
    results = _digests(
        [(one.legal, one.reward, one.seen and without(one.seen, timed)) for one in steps], "result"
    )

    def total(columns: dict[Hashable, Digests], kept: Iterable[Hashable]) -> Digests:
        return sum((columns[name] for name in kept), np.zeros(len(steps), np.uint64))

    def decides(kept: list[Hashable], given: Digests) -> bool:
        keys = total(before, kept) + given
        return _count(keys) == _count(keys + results + _ODD * total(after, kept))

    # The last step may differ from the others, if a clock tells when it comes.
    whole = [(name,) for name, value in steps[0].before.items() if type(value) is int]
    clock = find_clock(whole, [(step.depth, step.before) for step in steps], int(depths.max()) + 1)
    is_last = depths == depths.max()
    by_time = causes + is_last if clock and not goes_on[is_last].any() else causes
    # What never changes is kept untested: it is often what is to be found out, and its effect may be slight.
    changing = [name for name in names if (before[name] != after[name])[goes_on].any()]
    changing.sort(key=lambda name: -_count(before[name]))
    kept = names
    for name in changing * 2:  # one field may be needed only to predict another
        if decides(fewer := [other for other in kept if other != name], by_time):
            kept = fewer
    keys = total(before, kept) + causes

    def is_foretold(column: Digests) -> bool:
        return _count(keys[goes_on]) == _count((keys + _ODD * column)[goes_on])

    def may_go(name: Hashable) -> bool:
        """It must have been put to the test, and must not be a switch."""
        changed_from = before[name][goes_on & (before[name] != after[name])]
        runs_on = _count(changed_from) > _SWITCH_VALUES or bool(clock and clock.path == (name,))
        is_tested = _count(keys + before[name]) - _count(keys) >= _FEWEST_TESTS
        return is_tested and (runs_on or is_foretold(after[name]))

    def is_total(name: Hashable) -> bool:
        """A clock, a total or a log grows by an amount that does not depend on it."""
        return is_foretold(_digests([_growth(one.before.get(name), one.after.get(name)) for one in steps]))

    dropped = [name for name in changing if may_go(name)]
    for name in dropped[::-1]:  # those with the fewest values first
        states = _count(total(before, {*names} - {*dropped}) + before[name])
        if _count(before[name]) <= _SMALL_FIELD and states * actions <= _SPARE_PAIRS and not is_total(name):
            dropped.remove(name)
    abstraction = Abstraction(tuple(dropped), timed, clock=None if decides(kept, causes) else clock)
    left = [name for name in names if name not in dropped]
    return _made_few(abstraction, [step.before for step in steps], left, changing, most_states(actions) // 2)


def _made_few(
    abstraction: Abstraction, states: list[Fields], names: list[Hashable], changing: list[Hashable], most: int
) -> Abstraction | None:
    """Count the states. If they are too many, put real numbers into a few equally likely ranges."""
    columns = {name: [state.get(name) for state in states] for name in names}
    reals = {name: np.array(column) for name, column in columns.items() if _is_real(column)}
    # Ranges blur how a number moves, and several such errors would feed on one another.
    can_round = sum(reals[name][0].size for name in reals if name in changing) <= 1
    fixed = sum((_digests(columns[name], name) for name in names if name not in reals), np.uint64(0))
    for ranges in (0, *(_RANGES if reals and can_round else ())):
        shares = np.arange(1, ranges) / max(ranges, 1)
        bounds = {name: np.quantile(reals[name], shares).tolist() for name in reals if ranges}
        keys = np.zeros(len(states), np.uint64) + fixed
        for name in reals:
            keys += _digests([in_ranges(value, bounds.get(name)) for value in columns[name]], name)
        visits = np.unique(keys, return_counts=True)[1]
        is_few = len(visits) <= (most if not reals or ranges == _RANGES[-1] else most // 8)
        if is_few and (visits == 1).sum() <= _MOST_NOVELTY * len(states):
            return replace(abstraction, states=len(visits), bounds=bounds)
    return None


def _growth(before: Any, after: Any) -> Any:
    """What a step added to a number or a log. Other values are given as they are."""
    if type(before) is list and type(after) is list and len(after) > len(before):
        return after[len(before) :]
    are_numbers = type(before) in (int, float) and type(after) in (int, float)
    return round(after - before + 0.0, 6) if are_numbers else (before, after)


def _is_real(column: list[Any]) -> bool:
    """Whether it holds fractions of many values, or lists of them."""
    rows = [value if type(value) is list else [value] for value in column]
    if len({(type(value) is list, len(row)) for value, row in zip(column, rows, strict=True)}) > 1:
        return False
    numbers = [number for row in rows for number in row]
    if not all(type(number) in (int, float) and math.isfinite(number) for number in numbers):
        return False
    return len({number for number in numbers if number % 1}) > 4 * MOST_RANGES


def _play(
    adapter: HiddenAdapter, count: int, doubted: tuple[Hashable, ...] = (), quickly: bool = False
) -> list[_Step]:
    """About `count` random steps. None are taken in a large state.

    They use few streams, so that many can be compared. But few streams hold no rare event. So if fields are
    `doubted`, each step has a new stream, and is taken also from an earlier state that differs only in those.
    """
    interface, steps = adapter.interface, list[_Step]()
    rng, seed = np.random.default_rng(interface.rng.integers(2**53)), interface.rng.integers(2**53)
    few_streams = (_STREAMS ** np.maximum(rng.uniform(-0.5, 1, count), 0)).astype(int).tolist()
    streams = range(_STREAMS, _STREAMS + count) if doubted else few_streams
    length = min(adapter.steps_left or _LONGEST_EPISODE, _LONGEST_EPISODE)
    # An action is chosen as often as it has let the episode go on, so that late steps are reached too.
    tried, survived = [1] * interface.action_count, [1] * interface.action_count
    met: dict[str, list[tuple[int, Fields, NDArray[Any]]]] = defaultdict(list)

    def take(depth: int, before: Fields, legal: list[int], action: int, stream: int) -> Fields:
        adapter.seed_steps(mix(seed + stream), quickly)
        reward, goes_on = float(np.float32(adapter.step(action)[0])), interface.status == GOING
        seen, after = (adapter.observed_parts(), adapter.fields()) if goes_on else (None, {})
        steps.append(_Step(depth, before, legal, (action, stream), reward, seen, after))
        return after

    def take_from_twin(depth: int, before: Fields, action: int, stream: int) -> None:
        twins = met[repr([item for item in before.items() if item[0] not in doubted])]
        here = adapter.current_particle()
        if twins:
            some = [twins[interface.rng.integers(len(twins))] for _ in range(4)]
            when, twin, particle = max(
                some, key=lambda one: sum(one[1].get(name) != before.get(name) for name in doubted)
            )
            adapter.load_particle(particle)
            if action in (legal := adapter.legal()):
                take(when, twin, legal, action, stream)
            adapter.load_particle(here)
        twins.append((depth, before, here))

    with adapter.isolated():
        while len(steps) < count:
            adapter.rewind()
            before, depth = adapter.fields(), 0
            if len(before) > _MOST_FIELDS:
                return []
            while before and depth < length and len(steps) < count:
                legal, stream = adapter.legal(), streams[len(steps)]
                action = max(legal, key=lambda one: interface.rng.random() ** (tried[one] / survived[one]))
                if doubted:
                    take_from_twin(depth, before, action, stream)
                before, depth = take(depth, before, legal, action, stream), depth + 1
                tried[action], survived[action] = tried[action] + 1, survived[action] + bool(before)
    return steps


def _digests(values: list[Any], label: Any = None) -> Digests:
    seed = xxhash.xxh3_64_intdigest(repr(label).encode())
    return np.array([xxhash.xxh3_64_intdigest(repr(value).encode(), seed) for value in values], np.uint64)


def _count(digests: Digests) -> int:
    return int(np.count_nonzero(np.diff(np.sort(digests)))) + 1


def _timed_parts(steps: list[_Step]) -> tuple[int, ...]:
    """The parts of the observation that vary with time alone, and so tell nothing."""
    observations = [step.seen or [] for step in steps]
    if len(set(map(len, observations))) != 1:
        return ()
    times = _digests([step.depth for step in steps], "depth")
    parts = [_digests(list(part)) for part in zip(*observations, strict=True)]
    return tuple(
        at for at, part in enumerate(parts) if _count(part) > 1 and _count(times + part) == _count(times)
    )
