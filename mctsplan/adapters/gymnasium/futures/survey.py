"""The survey of a problem: what it draws ahead of its time, and whether it has hidden state.

Everything is found by running private episodes under fixed seeds. So it does not depend on the real episode's
random numbers or on the planner's, and a problem is either always refused or never.
"""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.census import Census, Glimpse, differing, equal, matrix_of
from mctsplan.adapters.gymnasium.futures.detect.checks import hides_state_natively, require_calibrated
from mctsplan.adapters.gymnasium.futures.detect.constant_series import read_in_order, refills, series_in
from mctsplan.adapters.gymnasium.futures.detect.derived import derived
from mctsplan.adapters.gymnasium.futures.detect.hidden_state import HiddenState
from mctsplan.adapters.gymnasium.futures.detect.sampling import SHORTEST
from mctsplan.adapters.gymnasium.futures.detect.seeds import is_seed, next_draws
from mctsplan.adapters.gymnasium.futures.detect.series import Order, SeriesFinder
from mctsplan.adapters.gymnasium.futures.detect.times import timers_of, timing_of
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner, Experiments
from mctsplan.adapters.gymnasium.futures.fields import Fields, name_of, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Future, Secret
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.redraw.times import Events
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path
from mctsplan.side_effects import simulated

_DONORS, _MOST_DONORS, _FEWEST_DONORS = 256, 1_024, 48
_MOST_CELLS = 4_000_000
"""In all donors together."""
_MOST_SETTINGS, _MOST_SUSPECTS, _FINGERPRINT_STEPS = 200, 24, 8


@dataclass
class Survey:
    futures: Futures | None = None
    hidden: str | None = None
    """A field that bears on what happens, and that observations do not show."""
    settings: list[Path] = field(default_factory=list)
    """Fields that neither a reset nor a step changes. If the user does, the survey may be out of date."""
    varying: set[Path] = field(default_factory=set)
    """Fields that are random, or that steps change."""
    has_idle: bool = False
    """Whether a reset draws something unshown that is no future. Another parameter may make it one."""
    fingerprint: int = 0

    @property
    def has_seed(self) -> bool:
        futures = self.futures.futures if self.futures else ()
        return any(isinstance(future, Secret) and future.is_seed for future in futures)


@simulated
def fingerprint(runner: EpisodeRunner, found: Survey) -> int:
    """A digest of what two short private episodes draw. A change of parameters that matters changes it."""
    experiments, glimpses = Experiments(runner), list[Glimpse]()
    for _ in range(2):
        experiments.start()
        glimpses.append(Glimpse(runner.fields(), np.zeros(0)))
    results = []
    for _ in range(2):
        results += experiments.play(0, _FINGERPRINT_STEPS).results
        glimpses.append(Glimpse(runner.fields(), np.zeros(0)))
    experiments.undo()
    futures = [
        one.fields[future.path]
        for one in glimpses
        for future in (found.futures.futures if found.futures else ())
    ]
    strangers = _strangers(runner, found, glimpses[0].fields)
    futures += [read(runner.roots(), path) for path in strangers]
    random = [
        *differing(glimpses[:2]),
        *differing(glimpses[2:]),
        *strangers,
    ]
    return digest([futures, sorted(map(name_of, random)), results if found.has_idle else None])


def _strangers(runner: EpisodeRunner, found: Survey, start: Fields) -> list[Path]:
    """The live fields that are not as a private reset leaves them, though nothing varies them.

    The options of the real reset may have set them.
    """
    runner.rewind()
    live, usual = runner.fields(tables=True), runner.fields()
    paths = [path for path in series_in(live) if path in usual or path in start]
    if found.futures:
        paths += [path for path in start if path in live and not runner.may_change(path)]
    return [
        path
        for path in dict.fromkeys(paths)
        if path not in found.varying and not equal(live[path], start[path])
    ]


@simulated
def survey(runner: EpisodeRunner) -> Survey:
    """Raises `CannotRedrawError` for a future that cannot be drawn anew."""
    census = Census(Experiments(runner))
    if blocks := refills(census):
        census = Census(Experiments(runner, blocks))
    if census.draws_later():
        census = Census(census.experiments, runner.most_steps)
    try:
        found = _examine(census)
    finally:
        census.experiments.undo()
    strangers = _strangers(runner, found, census.starts[0].fields) if runner.may_draw_in_reset else []
    if strangers and found.futures:
        found.futures.require_typical(runner.roots())
    if path := read_in_order(runner, strangers):
        raise CannotRedrawError(path, "resets without options do not draw it as it is here")
    found.fingerprint = fingerprint(runner, found)
    return found


def _examine(census: Census) -> Survey:
    experiments, runner = census.experiments, census.experiments.runner
    result = Survey(
        settings=census.constants()[:_MOST_SETTINGS],
        varying={*census.onsets, *census.moving, *census.carried},
    )
    unshown = list(census.unshown)
    kept = [path for path in unshown if census.onsets[path] == 0 and census.is_only_used_up(path)]
    known = derived(census, kept) if kept and not (experiments.again or experiments.refills) else set()
    unshown = [path for path in unshown if path not in known]
    has_native_state = runner.has_native_state()
    if (unshown or has_native_state) and not _repeats(experiments):
        _refuse_any_series(census, unshown)
        return result
    if has_native_state and hides_state_natively(census):
        result.hidden = "state inside native code"
    if not unshown:
        return result

    finder, hidden = SeriesFinder(census), HiddenState(census)
    orders, timings, futures, rest = list[Order](), {}, list[Future](), []
    for path in unshown:
        experiments.delay = census.onsets[path]
        is_drawn_ahead = not experiments.delay or _ignores_actions(census, finder, path)
        if any(path[:-1] == order.column.path for order in orders):
            continue  # an entry of a dict that is a series
        if not is_drawn_ahead:
            rest.append(path)
        elif not experiments.delay and (timing := timing_of(census, finder.sampler, path)):
            if timers := timers_of(census, finder.sampler, path, *timing):
                futures.append(timers)
            else:
                timings[path] = timing
        elif not experiments.delay and is_seed(census, path):
            futures.append(Secret(path, [start.fields[path] for start in census.starts], is_seed=True))
        elif order := finder.order_of(path):
            orders.append(order)
        else:
            rest.append(path)
    experiments.delay = 0
    result.has_idle = any(path not in census.moving for path in rest)
    for path in rest[:_MOST_SUSPECTS]:
        if (result.hidden is None or path in census.moving) and hidden.includes(path):
            if pool := next_draws(census, path):
                futures.append(Secret(path, pool, is_seed=False))
            else:
                result.hidden = result.hidden or f"`{name_of(path)}`"

    _refuse_blends(orders)
    paths = [*(order.column.path for order in orders), *timings, *(future.path for future in futures)]
    if paths and runner.obstacle:
        raise CannotRedrawError(paths[0], runner.obstacle)
    if paths:
        result.futures = _with_donors(census, orders, timings, futures, _DONORS)
        if not result.futures.are_independent:
            result.futures = _with_donors(census, orders, timings, futures, _MOST_DONORS)
        require_calibrated(census, result.futures)
    return result


def _repeats(experiments: Experiments) -> bool:
    return experiments.difference(experiments.episode(0), lambda roots: None) is None


def _refuse_any_series(census: Census, unshown: list[Path]) -> None:
    for path in unshown:
        is_series = np.size(census.starts[0].fields[path]) >= SHORTEST
        if census.onsets[path] == 0 and is_series and census.is_only_used_up(path):
            raise CannotRedrawError(path, "steps also use random numbers that the planner cannot seed")


def _ignores_actions(census: Census, finder: SeriesFinder, path: Path) -> bool:
    """Whether a series that a step first fills is the same after any action, and so no part of the world."""
    values, experiments = finder.values(path), census.experiments
    if not values or max(values[0].shape, default=0) < SHORTEST:
        return False
    delay, experiments.delay = experiments.delay, 0
    episode, found = experiments.play(0, delay), []
    experiments.delay = delay
    for _ in range(4 if len(episode.actions) == delay else 0):
        experiments.go_to(episode, delay - 1)
        experiments.step(experiments.runner.choose(experiments.rng))
        found.append(read(experiments.runner.roots(), path))
    is_filled = all(
        np.ndim(one) and (codes_of(one) != np.median(codes_of(one))).mean() > 0.1 for one in found
    )
    return bool(found) and is_filled and all(equal(found[0], one) or _overlap(found[0], one) for one in found)


def _overlap(one: Any, other: Any) -> bool:
    """The same but for a few rows, which one action has used and another has not."""
    length = min(len(one), len(other))
    ends = (slice(length), slice(-length, None))
    return length >= SHORTEST and any(equal(one[end], other[end]) for end in ends)


def _refuse_blends(orders: list[Order]) -> None:
    """A forecast that adds one series to another reveals neither."""
    hints = [(order, *hint) for order in orders for hint in order.hints]
    for (order, components, counts), (_, others, counts_too) in combinations(hints, 2):
        if components == others and counts != counts_too:
            raise CannotRedrawError(
                order.column.path, "observations show it ahead of its time, but with noise"
            )


def _with_donors(
    census: Census, orders: list[Order], timings: dict[Path, Any], secrets: list[Future], count: int
) -> Futures:
    experiments, first = census.experiments, census.plays[0]
    paths = [*(order.column.path for order in orders), *timings]
    context = [
        path
        for path, onset in census.onsets.items()
        if orders and onset == 0 and path not in census.moving and path not in census.unshown
    ]
    size = sum(max(np.size(glimpse.fields[path]) for glimpse in first) for path in paths)
    count = max(
        min(count, _MOST_CELLS // max(size, 1), _FEWEST_DONORS if census.is_slow else count), _FEWEST_DONORS
    )
    experiments.delay = max((order.delay for order in orders), default=0)
    echoes = [order.echo for order in orders if order.echo]
    donors = census.donors([*paths, *context, *echoes], count if paths else 0)
    experiments.delay = 0
    futures: list[Future] = [*secrets, *(order.series(donors) for order in orders)]
    for path, (place, fit) in timings.items():
        like = next(iter(_rows_in(experiments, path)), None)
        futures.append(Events(path, place, fit, [np.array(one, ndmin=1) for one in donors[path]], like))
    return Futures(
        futures, {path: matrix_of([codes_of(one).ravel() for one in donors[path]]) for path in context}
    )


def _rows_in(experiments: Experiments, path: Path) -> list[Any]:
    values = (follow_path(experiments.go_to(experiments.episode(index), 0), path) for index in range(4))
    return [row for value in values if isinstance(value, list) for row in value[:1]]
