"""The survey of a problem: what it draws in advance, and whether it has hidden state.

Everything is found by running private episodes under fixed seeds. The result therefore depends on neither the
real episode's random numbers nor the planner's, and a problem is either always refused or never.
"""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline, Reading, differing
from mctsplan.adapters.gymnasium.futures.detect.checks import hides_state_natively, require_calibrated
from mctsplan.adapters.gymnasium.futures.detect.constant_series import read_in_order, refills, series_in
from mctsplan.adapters.gymnasium.futures.detect.derived import derived
from mctsplan.adapters.gymnasium.futures.detect.hidden_state import HiddenState
from mctsplan.adapters.gymnasium.futures.detect.sampling import SHORTEST
from mctsplan.adapters.gymnasium.futures.detect.seeds import is_seed, next_draws
from mctsplan.adapters.gymnasium.futures.detect.series import SeriesFinder, series_of
from mctsplan.adapters.gymnasium.futures.detect.times import timers_of, timing_of
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner, Experiments
from mctsplan.adapters.gymnasium.futures.fields import Fields, equal, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Future, UnseenDraw
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.redraw.series import RevealOrder
from mctsplan.adapters.gymnasium.futures.redraw.times import Events
from mctsplan.adapters.gymnasium.futures.statistics import matrix_of
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path, name_of
from mctsplan.side_effects import simulated

_DONORS, _MOST_DONORS, _FEWEST_DONORS = 256, 1_024, 48
_MOST_CELLS = 4_000_000
"""The most cells in all donors together."""
_MOST_SETTINGS, _MOST_SUSPECTS, _FINGERPRINT_STEPS = 200, 24, 8


@dataclass
class Survey:
    """What `survey` has found."""

    futures: Futures | None = None
    hidden: str | None = None
    """The name of a field that affects what happens, and that observations do not show."""
    settings: list[Path] = field(default_factory=list)
    """Fields that neither a reset nor a step changes. If the user does, the survey may be out of date."""
    varying: set[Path] = field(default_factory=set)
    """Fields that are random, or that steps change."""
    has_unused_draws: bool = False
    """Whether a reset draws something unshown that is no future, but might be under other parameters."""
    fingerprint: int = 0

    def each_future(self) -> list[Future]:
        return self.futures.futures if self.futures else []

    @property
    def has_seed(self) -> bool:
        return any(isinstance(future, UnseenDraw) and future.is_seed for future in self.each_future())


@simulated
def fingerprint(runner: EpisodeRunner, found: Survey) -> int:
    """A digest of what a few short private episodes draw. It changes when the survey must be redone."""
    experiments, readings = Experiments(runner), list[Reading]()
    for _ in range(2):
        experiments.start()
        readings.append(Reading(runner.fields(), np.zeros(0)))
    results = []
    for _ in range(2):
        results += experiments.play(0, _FINGERPRINT_STEPS).results
        readings.append(Reading(runner.fields(), np.zeros(0)))
    experiments.undo()
    futures = [one.fields[future.path] for one in readings for future in found.each_future()]
    set_elsewhere = _set_elsewhere(runner, found, readings[0].fields)
    futures += [read(runner.roots(), path) for path in set_elsewhere]
    random = [*differing(readings[:2]), *differing(readings[2:]), *set_elsewhere]
    return digest([futures, sorted(map(name_of, random)), results if found.has_unused_draws else None])


def _set_elsewhere(runner: EpisodeRunner, found: Survey, start: Fields) -> list[Path]:
    """Constant fields whose live values are not those of a private reset, perhaps due to reset's options."""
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
    """Find a problem's futures and hidden state. Raise `CannotRedrawError` if a future must be refused."""
    baseline = Baseline(Experiments(runner))
    if blocks := refills(baseline):
        baseline = Baseline(Experiments(runner, blocks))
    if baseline.draws_later():
        baseline = Baseline(baseline.experiments, runner.most_steps)
    try:
        found = _examine(baseline)
    finally:
        baseline.experiments.undo()
    set_elsewhere = (
        _set_elsewhere(runner, found, baseline.starts[0].fields) if runner.may_draw_in_reset else []
    )
    if set_elsewhere and found.futures:
        found.futures.require_typical(runner.roots())
    if path := read_in_order(runner, set_elsewhere):
        raise CannotRedrawError(path, "resets without options do not draw it as it is here")
    found.fingerprint = fingerprint(runner, found)
    return found


def _examine(baseline: Baseline) -> Survey:
    """Classify each random field that observations do not show."""
    experiments, runner = baseline.experiments, baseline.experiments.runner
    result = Survey(
        settings=baseline.constants()[:_MOST_SETTINGS],
        varying={*baseline.onsets, *baseline.moving, *baseline.carried},
    )
    unshown = list(baseline.unshown)
    kept = [path for path in unshown if baseline.onsets[path] == 0 and baseline.is_only_used_up(path)]
    known = derived(baseline, kept) if kept and not (experiments.again or experiments.refills) else set()
    unshown = [path for path in unshown if path not in known]
    has_native_state = runner.has_native_state()
    if (unshown or has_native_state) and not _repeats(experiments):
        _refuse_any_series(baseline, unshown)
        return result
    if has_native_state and hides_state_natively(baseline):
        result.hidden = "state inside native code"
    if not unshown:
        return result

    finder, hidden = SeriesFinder(baseline), HiddenState(baseline)
    orders, timings, futures, rest = list[RevealOrder](), {}, list[Future](), []
    for path in unshown:
        experiments.delay = baseline.onsets[path]
        is_drawn_ahead = not experiments.delay or _ignores_actions(baseline, finder, path)
        if any(path[:-1] == order.column.path for order in orders):
            continue  # an entry of a dict that is a series
        if not is_drawn_ahead:
            rest.append(path)
        elif not experiments.delay and (timing := timing_of(baseline, finder.sampler, path)):
            if timers := timers_of(baseline, finder.sampler, path, *timing):
                futures.append(timers)
            else:
                timings[path] = timing
        elif not experiments.delay and is_seed(baseline, path):
            futures.append(UnseenDraw(path, [start.fields[path] for start in baseline.starts], is_seed=True))
        elif order := finder.order_of(path):
            orders.append(order)
        else:
            rest.append(path)
    experiments.delay = 0
    result.has_unused_draws = any(path not in baseline.moving for path in rest)
    for path in rest[:_MOST_SUSPECTS]:
        if (result.hidden is None or path in baseline.moving) and hidden.includes(path):
            if pool := next_draws(baseline, path):
                futures.append(UnseenDraw(path, pool, is_seed=False))
            else:
                result.hidden = result.hidden or f"`{name_of(path)}`"

    _refuse_noisy_forecasts(orders)
    paths = [*(order.column.path for order in orders), *timings, *(future.path for future in futures)]
    if paths and runner.obstacle:
        raise CannotRedrawError(paths[0], runner.obstacle)
    if paths:
        result.futures = _with_donors(baseline, orders, timings, futures, _DONORS)
        if not result.futures.are_independent:
            result.futures = _with_donors(baseline, orders, timings, futures, _MOST_DONORS)
        require_calibrated(baseline, result.futures)
    return result


def _repeats(experiments: Experiments) -> bool:
    """Whether an episode that is replayed without a change gives the same results."""
    return experiments.difference(experiments.episode(0), lambda roots: None) is None


def _refuse_any_series(baseline: Baseline, unshown: list[Path]) -> None:
    """For a problem whose episodes do not repeat, so that no experiment can clear a series."""
    for path in unshown:
        is_series = np.size(baseline.starts[0].fields[path]) >= SHORTEST
        if baseline.onsets[path] == 0 and is_series and baseline.is_only_used_up(path):
            raise CannotRedrawError(path, "steps also use random numbers that the planner cannot seed")


def _ignores_actions(baseline: Baseline, finder: SeriesFinder, path: Path) -> bool:
    """Whether a series that a step first fills is the same after any action, as a draw in advance is."""
    values, experiments = finder.values(path), baseline.experiments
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
    """Whether two series are the same but for a few rows at one end, which only one action has used up."""
    length = min(len(one), len(other))
    ends = (slice(length), slice(-length, None))
    return length >= SHORTEST and any(equal(one[end], other[end]) for end in ends)


def _refuse_noisy_forecasts(orders: list[RevealOrder]) -> None:
    """Refuse two series that show in the same numbers, as a value and a forecast's error do."""
    previews = [(order, *preview) for order in orders for preview in order.previews]
    for (order, components, counts), (_, others, counts_too) in combinations(previews, 2):
        if components == others and counts != counts_too:
            raise CannotRedrawError(
                order.column.path, "observations show it ahead of its time, but with noise"
            )


def _with_donors(
    baseline: Baseline, orders: list[RevealOrder], timings: dict[Path, Any], ready: list[Future], count: int
) -> Futures:
    """Make the futures, with `count` private resets as their donors."""
    experiments, first = baseline.experiments, baseline.plays[0]
    paths = [*(order.column.path for order in orders), *timings]
    context = [
        path
        for path, onset in baseline.onsets.items()
        if orders and onset == 0 and path not in baseline.moving and path not in baseline.unshown
    ]
    size = sum(max(np.size(reading.fields[path]) for reading in first) for path in paths)
    count = max(
        min(count, _MOST_CELLS // max(size, 1), _FEWEST_DONORS if baseline.is_slow else count), _FEWEST_DONORS
    )
    experiments.delay = max((order.delay for order in orders), default=0)
    last_cells = [order.last_cell for order in orders if order.last_cell]
    donors = baseline.donors([*paths, *context, *last_cells], count if paths else 0)
    experiments.delay = 0
    futures: list[Future] = [*ready, *(series_of(order, donors) for order in orders)]
    for path, (place, fit) in timings.items():
        like = next(iter(_rows_in(experiments, path)), None)
        futures.append(Events(path, place, fit, [np.array(one, ndmin=1) for one in donors[path]], like))
    return Futures(
        futures, {path: matrix_of([codes_of(one).ravel() for one in donors[path]]) for path in context}
    )


def _rows_in(experiments: Experiments, path: Path) -> list[Any]:
    values = (follow_path(experiments.go_to(experiments.episode(index), 0), path) for index in range(4))
    return [row for value in values if isinstance(value, list) for row in value[:1]]
