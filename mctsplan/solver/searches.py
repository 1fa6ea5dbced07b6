"""Setting up the independent searches of a solve, in the same way wherever they run."""

from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.models.problem import ModelProblem, model_adapter
from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.auto.chooser import choose_for_solving
from mctsplan.algorithms.configure import refuse_mismatch, setup_for
from mctsplan.algorithms.parts.automatic import Automatic
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.definition import is_model, require_model
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.notices import notify
from mctsplan.search.backup.simple import MeanBackup
from mctsplan.search.core.loop import run
from mctsplan.search.data.search import Search
from mctsplan.search.engine import Engine
from mctsplan.search.sequences import best as kept
from mctsplan.search.setup import Setup

_MEMORY = 192 << 20
"""Bytes for all workers' trees together."""
_CHECK_SECONDS = 2e-5
"""Time reserved for each action of the answer, which a model's `solution` replays and checks in Python."""
_REPLAY_SECONDS = 5e-6
"""Time reserved for each action, for `require_replayable`."""


class BestSequence(NamedTuple):
    """The best sequence that one search has found, and what the search has cost."""

    value: float
    actions: tuple[int, ...]
    simulations: int
    steps: int


class Outcome(NamedTuple):
    """The results of all the searches. Of equally good sequences, the first is returned."""

    best_sequences: list[BestSequence]
    history: list[tuple[float, float]]
    reason: str
    started: float


def prepare(
    model: Any, algorithm: Algorithm, seed: int, numbers: range, memory_shares: int | None = None
) -> tuple[Algorithm, list[Engine]]:
    """Set up the searches with these numbers, and return them with the algorithm that `auto` chose.

    A Python model gets only the first search. Each search gets one of `memory_shares` equal parts of the
    memory; by default there is a part for each of these searches.
    """
    searches, adapters = _adapt(model, seed_sequence(seed), numbers)
    algorithm, setup = _configure(algorithm, adapters[0])
    memory = _MEMORY // (memory_shares or len(adapters))
    engines = [Engine(*pair, memory) for pair in zip(searches, adapters, strict=False)]
    for engine in engines:
        engine.prepare(setup)
    run.call  # noqa: B018  (compiles the search loop now, before the clock starts)
    return algorithm, engines


def best_sequence_of(engine: Engine) -> BestSequence:
    best, progress = engine.search.sequences.best, engine.search.progress
    actions = tuple(engine.extension(kept.BestSequence).codes.tolist())
    return BestSequence(best.value, actions, progress.simulations, progress.steps)


def search_seconds(total: float, spent: float) -> float:
    """The time left for the search after `spent`, but never less than half of the total."""
    return max(total - spent, total / 2)


def reserved_seconds_per_action(model: Any) -> float:
    return _REPLAY_SECONDS + _CHECK_SECONDS * hasattr(model, "solution")


def notify_of_one_core(model: Any) -> None:
    name = type(model).__name__
    notify(f"{name} runs as Python, and so on one core. Mark it @mctsplan.compiled to use more.")


def _adapt(model: Any, seeds: np.random.SeedSequence, numbers: range) -> tuple[list[Search], list[Adapter]]:
    if not is_model(model):
        raise ProblemError(
            f"solve needs a model, and a {type(model).__name__} is none. Give one such as "
            "mctsplan_envs.JobShop(jobs) or mctsplan_envs.read(path); plan in an environment with Planner."
        )
    require_model(model)
    searches = [Search() for _ in numbers]
    source = ModelProblem(model, seeds.spawn(1)[0])
    adapters = [first := model_adapter(searches[0].model, source, source.options)]
    first.sync()
    if isinstance(first, CompiledAdapter):
        adapters += [first.replica(search.model) for search in searches[1:]]
    elif len(numbers) > 1:
        notify_of_one_core(model)
    for search, seed in zip(searches, seeds.spawn(numbers.stop)[numbers.start :], strict=True):
        search.model.rng = seeded(seed)
    return searches, adapters


def _configure(algorithm: Algorithm, adapter: Adapter) -> tuple[Algorithm, Setup]:
    traits = adapter.traits
    if algorithm.part(Automatic):
        algorithm = choose_for_solving(traits, algorithm, is_whole=True)
    keeps_best = algorithm.final == "sequence"
    is_plain = keeps_best or isinstance(algorithm.backup, MeanBackup)
    if not (is_plain and all(part.can_solve for part in algorithm.all_parts)) or algorithm.depth:
        raise SettingError(
            f"{algorithm} cannot solve. Use auto, anneal, nrpa, nmcs, nmcts, beam or uct, without backup=, "
            "depth= or the enhancements for games."
        )
    for_sequences = algorithm if keeps_best else algorithm.with_options(final="sequence")
    refuse_mismatch(for_sequences, traits, "solve")
    return algorithm, setup_for(for_sequences, traits, None, must_end=True)
