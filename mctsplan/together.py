"""`plan_together`: a decision for each of many planners, with their leaves evaluated in common batches."""

from collections.abc import Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import Any

from mctsplan.adapters.problem import retrying
from mctsplan.algorithms.decider import Decider, Outcome
from mctsplan.algorithms.parts.children import NoSearch
from mctsplan.budget import Budget, checked_budget
from mctsplan.errors import SettingError
from mctsplan.interrupts import TimelyCtrlC
from mctsplan.model.simulator import UNKNOWN
from mctsplan.planner import Planner
from mctsplan.result import SearchResult
from mctsplan.search.parallel.together import grow, search_together
from mctsplan.search.report import report


def plan_together(
    planners: Sequence[Planner],
    budget: Budget | None = None,
    *,
    states: Sequence[Any] | None = None,
    observations: Sequence[Any] | None = None,
    infos: Sequence[Any] | None = None,
) -> list[SearchResult]:
    """Do what `plan` does for each planner, calling their common evaluator on the leaves of all at once.

    Args:
        budget: Its counts are for each planner, and its seconds for all together. By default, their own.
        states, observations, infos: What `plan` takes, with an entry for each planner.
    """
    planners = _checked(planners)
    if not planners:
        return []
    states = _one_each("states", states, None, len(planners))
    seen = _one_each("observations", observations, UNKNOWN, len(planners))
    infos = _one_each("infos", infos, None, len(planners))
    budget = checked_budget(budget) or _common_budget(planners)
    with TimelyCtrlC(), ExitStack() as locks:
        _lock_all(planners, locks)
        try:
            grow.call  # noqa: B018 - compiles it before the clock starts
            return retrying(lambda: _decide(planners, budget, states, seen, infos))
        except KeyboardInterrupt:  # the trees may be half written
            for planner in planners:
                planner._decider = None
            raise


def _lock_all(planners: list[Planner], locks: ExitStack) -> None:
    """Always lock in the same order, so that two calls cannot deadlock."""
    for turn in sorted((planner._locks.turn for planner in planners), key=id):
        locks.enter_context(turn)
    for planner in planners:
        planner._locks.require_idle("plan")
        locks.enter_context(planner._locks.busy)


def _decide(
    planners: list[Planner], budget: Budget | None, states: Any, seen: Any, infos: Any
) -> list[SearchResult]:
    deciders, preparing = [], 0.0
    for planner, state, observation, info in zip(planners, states, seen, infos, strict=True):
        if state is not None:
            planner._problem.move_to(state)
        decider, began = planner._observe(observation, info)
        deciders.append(decider)
        preparing += perf_counter() - began
    _require_alike(deciders)
    started, budget = perf_counter() - preparing, budget or deciders[0].default_budget
    with ExitStack() as stack:
        algorithms = []
        for planner, decider in zip(planners, deciders, strict=True):
            stack.enter_context(decider.guarded())
            algorithms.append(decider.prepare(budget, planner._take_played(), None)[0])
        reasons = search_together([decider.engine for decider in deciders], budget, started)
    outcomes = list(map(Outcome, algorithms, (report(decider.engine) for decider in deciders), reasons))
    seconds = perf_counter() - started
    return [planner._report(outcome, seconds) for planner, outcome in zip(planners, outcomes, strict=True)]


def _checked(planners: Any) -> list[Planner]:
    listed: list[Any] = list(planners) if hasattr(planners, "__iter__") else [None]
    if not all(isinstance(planner, Planner) for planner in listed):
        raise SettingError(f"planners={planners!r} is not valid. Give a list of mctsplan.Planner.")
    if len(set(listed)) < len(listed):
        raise SettingError(
            "A planner is in the list twice, and it holds one tree. Make one for each problem."
        )
    for place, planner in enumerate(listed):
        evaluator = planner._problem.options.evaluator
        if (
            evaluator is None
            or evaluator != listed[0]._problem.options.evaluator
            or planner._algorithm.part(NoSearch)
        ):
            raise SettingError(
                f"Planner {place} does not search with the same evaluator as the others, so they cannot "
                "share a batch. Give each the same function as evaluator=, or call its plan()."
            )
    return listed


def _one_each(name: str, given: Any, default: Any, count: int) -> Any:
    if given is None:
        return [default] * count
    if not hasattr(given, "__len__") or isinstance(given, dict) or len(given) != count:
        raise SettingError(f"{name} does not match the planners. Give a list of {count}, an entry for each.")
    return given


def _common_budget(planners: list[Planner]) -> Budget | None:
    budgets = {planner._budget for planner in planners}
    budget = budgets.pop()
    if budgets or not isinstance(budget, Budget | None):
        raise SettingError(
            "The planners have different budgets, or a GameClock. Give plan_together a Budget."
        )
    return budget


def _require_alike(deciders: list[Decider]) -> None:
    first = deciders[0].adapter.traits
    for traits in (decider.adapter.traits for decider in deciders):
        sizes = [(one.actions.count, len(one.actions.low), one.players) for one in (first, traits)]
        if sizes[0] != sizes[1]:
            raise SettingError(
                f"{first.name} and {traits.name} differ in their actions or players, so one batch cannot "
                "serve both. Plan them in separate calls."
            )
