"""`solve`: searching for the best complete sequence of a model's actions, within one budget."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from time import perf_counter
from typing import Any

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.text import as_algorithm
from mctsplan.budget import Budget, checked_budget
from mctsplan.interrupts import TimelyCtrlC
from mctsplan.model.adapter import Adapter
from mctsplan.native.jit import Entry
from mctsplan.native.random import seed_sequence
from mctsplan.result import SolveResult
from mctsplan.search.parallel.solving import SolvingThreads
from mctsplan.solver.remote import RemoteSolve, solve_on
from mctsplan.solver.replay import require_replayable
from mctsplan.solver.searches import (
    BestSequence,
    Outcome,
    best_sequence_of,
    prepare,
    reserved_seconds_per_action,
    search_seconds,
)
from mctsplan.validation import given_functions, require_count
from mctsplan.workers.cluster import connected

_DEFAULT_BUDGET = Budget(seconds=10)


def solve(
    model: Any,
    algorithm: Algorithm | str = "auto",
    *,
    budget: Budget | None = None,
    seed: int | None = None,
    workers: int = 1,
    scheduler: Any = None,
    progress: Callable[[float, float], object] | None = None,
) -> SolveResult:
    """Search for the actions that earn most in a deterministic model with one player.

    Ctrl-C ends the search, and the best so far is returned. A second Ctrl-C raises as usual.

    Args:
        algorithm: A preset or its text, as for `Planner`.
        budget: For the whole solve; 10 seconds by default. Compiling does not count, and at least half
            of the seconds go to the search itself. The workers share a count of steps or simulations, and
            each always finishes its first sequence.
        seed: With a budget of simulations or steps, the same seed and workers give the same result.
        workers: Independent searches: threads, for a compiled model, or with a scheduler its tasks.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`.
        progress: `f(seconds, value)`, called with the best value so far about ten times a second.
    """
    return solve_after(
        0.0,
        model,
        algorithm,
        budget=budget,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )


def solve_after(
    spent: float,
    model: Any,
    algorithm: Algorithm | str,
    *,
    budget: Budget | None,
    seed: int | None,
    workers: int,
    scheduler: Any,
    progress: Callable[[float, float], object] | None,
) -> SolveResult:
    """Like `solve`, but `spent` seconds of the budget go to the caller's own work, such as reading a file."""
    entered, compiled_before = perf_counter(), Entry.compiling_seconds
    algorithm, budget = as_algorithm(algorithm), checked_budget(budget) or _DEFAULT_BUDGET
    require_count("workers", workers)
    given_functions(progress=progress)
    entropy: Any = seed_sequence(seed).entropy
    workers = min(workers, budget.simulations or workers, budget.steps or workers)

    with nullcontext() if scheduler is None else connected(scheduler) as cluster:
        # Even for a cluster, prepare one search here. It reports bad input early, and fills the compile cache
        # for workers that share this disk.
        with TimelyCtrlC():
            chosen, engines = prepare(model, algorithm, entropy, range(1 if cluster else workers))
        started = perf_counter()
        spent += started - entered - (Entry.compiling_seconds - compiled_before)
        if budget.seconds is not None:
            budget = replace(budget, seconds=search_seconds(budget.seconds, spent))
        if cluster:
            outcome = solve_on(cluster, RemoteSolve(model, algorithm, entropy, budget, workers), progress)
        else:
            threads = SolvingThreads(engines, budget, started, reserved_seconds_per_action(model))
            reason = threads.work(progress)
            outcome = Outcome(
                [best_sequence_of(engine) for engine in engines], threads.history, reason, started
            )
    return _result(model, engines[0].adapter, chosen, outcome)


def _result(model: Any, adapter: Adapter, algorithm: Algorithm, outcome: Outcome) -> SolveResult:
    best = max(outcome.best_sequences, key=lambda best: best.value)
    try:
        solution, interrupted = _solution(model, adapter, best), False
    except KeyboardInterrupt:  # Ctrl-C must not lose a finished search
        solution, interrupted = _solution(model, adapter, best), True
    return SolveResult(
        solution=solution,
        actions=best.actions,
        value=best.value,
        optimal=outcome.reason == "optimal",
        history=tuple(outcome.history),
        simulations=sum(best.simulations for best in outcome.best_sequences),
        steps=sum(best.steps for best in outcome.best_sequences),
        seconds=perf_counter() - outcome.started,
        stop_reason="interrupted" if interrupted else outcome.reason,
        algorithm=str(algorithm),
    )


def _solution(model: Any, adapter: Adapter, best: BestSequence) -> Any:
    require_replayable(adapter, best)
    return model.solution(best.actions) if hasattr(model, "solution") else None
