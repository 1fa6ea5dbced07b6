"""`solve`: the best sequence of a model's actions, from its start to its end, within one budget."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.adapters.problem import HeldModel, Wishes, bind_model
from mctsplan.algorithms.auto import choose_for_solving
from mctsplan.algorithms.options import Algorithm
from mctsplan.algorithms.settings import refuse_mismatch, settings_for
from mctsplan.algorithms.text import as_algorithm
from mctsplan.budget import Budget, checked_budget
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.binding import Binding
from mctsplan.model.compiled_binding import CompiledBinding
from mctsplan.model.definition import is_model, require_model
from mctsplan.native.jit import Entry
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.notices import notify
from mctsplan.result import SolveResult
from mctsplan.search.data import Search, Settings
from mctsplan.search.engine import Engine
from mctsplan.search.loop import run
from mctsplan.search.single.team import Team
from mctsplan.validation import given_functions, require_count

_DEFAULT_BUDGET = Budget(seconds=10)
_MEMORY = 192 << 20
"""Bytes for all workers' trees together."""
_CHECK_SECONDS = 2e-5
"""Kept back for each action of the answer, which a model's `solution` plays and checks in Python."""


def solve(
    model: Any,
    algorithm: Algorithm | str = "auto",
    *,
    budget: Budget | None = None,
    seed: int | None = None,
    workers: int = 1,
    progress: Callable[[float, float], object] | None = None,
) -> SolveResult:
    """Search for the actions that earn most in a deterministic model with one player.

    Ctrl-C ends the search, and the best so far is returned. A second Ctrl-C raises as usual.

    Args:
        algorithm: A preset or its text, as for `Planner`.
        budget: For the whole solve; 10 seconds by default. Compiling does not count. The workers share a
            count of steps or simulations, and each always finishes its first sequence.
        seed: With a budget of simulations or steps, the same seed and workers give the same result.
        workers: Threads, for a compiled model.
        progress: `f(seconds, value)`, called with the best value so far about ten times a second.
    """
    entered, compiled_before = perf_counter(), Entry.compiling_seconds
    algorithm, budget = as_algorithm(algorithm), checked_budget(budget) or _DEFAULT_BUDGET
    require_count("workers", workers)
    given_functions(progress=progress)
    searches, bindings = _bind(model, seed_sequence(seed), _usable(workers, budget))
    algorithm, settings = _configure(algorithm, bindings[0])
    engines = [Engine(*pair, _MEMORY // len(bindings)) for pair in zip(searches, bindings, strict=False)]
    for engine in engines:
        engine.prepare(settings)
    run.call  # noqa: B018

    started = entered + Entry.compiling_seconds - compiled_before
    team = Team(engines, budget, started, _CHECK_SECONDS * hasattr(model, "solution"))
    reason = team.work(progress)
    winner = max(engines, key=lambda engine: engine.search.climb.best.value)
    best = winner.search.climb.best
    actions = tuple(winner.scratch.best["actions"][: best.length].tolist())
    solution, interrupted = _solution(model, actions)
    return SolveResult(
        solution=solution,
        actions=actions,
        value=best.value,
        optimal=reason == "optimal",
        history=tuple(team.history),
        simulations=sum(engine.search.progress.simulations for engine in engines),
        steps=sum(engine.search.progress.steps for engine in engines),
        seconds=perf_counter() - started,
        stop_reason="interrupted" if interrupted else reason,
        algorithm=str(algorithm),
    )


def _usable(workers: int, budget: Budget) -> int:
    return min(workers, budget.simulations or workers, budget.steps or workers)


def _bind(model: Any, seeds: np.random.SeedSequence, workers: int) -> tuple[list[Search], list[Binding]]:
    if not is_model(model):
        raise ProblemError(
            f"solve needs a model, and a {type(model).__name__} is none. Give one such as "
            "mctsplan_envs.JobShop(jobs) or mctsplan_envs.read(path); plan in an environment with Planner."
        )
    require_model(model)
    searches = [Search() for _ in range(workers)]
    source = HeldModel(model, seeds.spawn(1)[0])
    bindings = [first := bind_model(searches[0].port, source, Wishes(None, {}, {}, False, True))]
    first.sync()
    if isinstance(first, CompiledBinding):
        bindings += [first.replica(search.port) for search in searches[1:]]
    elif workers > 1:
        notify(f"{source.name} runs as Python, and so on one core. Mark it @mctsplan.compiled to use more.")
    for search, seed in zip(searches, seeds.spawn(workers), strict=True):
        search.port.rng = seeded(seed)
    return searches, bindings


def _configure(algorithm: Algorithm, binding: Binding) -> tuple[Algorithm, Settings]:
    traits = binding.traits
    if algorithm.name == "auto":
        algorithm = choose_for_solving(traits)
    if (
        algorithm.name in ("random", "flat", "open-loop", "dpw", "alpha-beta")
        or algorithm.is_enhanced
        or algorithm.backup != "mean"
        or algorithm.depth
    ):
        raise SettingError(
            f"{algorithm} cannot solve. Use auto, nrpa, nmcs, nmcts, beam or uct, without backup=, depth= "
            "or the enhancements for games."
        )
    keeping = replace(algorithm, final="sequence")
    refuse_mismatch(keeping, traits, "solve")
    return algorithm, settings_for(keeping, traits, None, must_end=True)


def _solution(model: Any, actions: tuple[int, ...]) -> tuple[Any, bool]:
    """Also whether Ctrl-C came meanwhile, which must not lose a finished search."""
    if not hasattr(model, "solution"):
        return None, False
    try:
        return model.solution(actions), False
    except KeyboardInterrupt:
        return model.solution(actions), True
