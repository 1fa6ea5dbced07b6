"""Which crew runs a search on several cores, and which algorithms can share a tree."""

from dataclasses import replace
from functools import lru_cache

from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.algorithms.enhancements import Minimax
from mctsplan.algorithms.options import Algorithm
from mctsplan.algorithms.presets import dpw, uct
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.notices import notify
from mctsplan.search.data import Search
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.crew import Crew
from mctsplan.search.parallel.forks import CAN_FORK, RootProcesses
from mctsplan.search.parallel.shared import SharedTree
from mctsplan.search.parallel.threads import RootThreads

MODES = ("root", "tree")


def crew_for(search: Search, adapter: Adapter, workers: int, mode: str, memory: int) -> Crew:
    traits = adapter.traits
    if workers > 1 and mode == "tree":
        _refuse_unshareable(traits)
        return SharedTree(Engine(search, adapter, memory), workers)
    if workers > 1 and traits.compiled:
        return RootThreads(Engine(search, adapter, memory // workers), workers, memory // workers)
    if workers > 1 and CAN_FORK:
        _refuse_connection(adapter)
        return RootProcesses(Engine(search, adapter, memory // workers), workers)
    if workers > 1:
        notify(f"{traits.name} runs as Python, and this system cannot fork, so each search uses one core.")
    return Crew(Engine(search, adapter, memory))


def refuse_serial(algorithm: Algorithm, mode: str, has_evaluator: bool) -> None:
    """For a planner with several workers."""
    if has_evaluator:
        raise SettingError(
            "workers above 1 is not for a search with an evaluator, which would be the bottleneck. Let that "
            "use the cores: give it larger batches, with the option batch or with plan_together."
        )
    if algorithm.name == "alpha-beta":
        raise SettingError("alpha-beta gains nothing from more workers. Leave workers at 1.")
    if mode == "tree" and algorithm.name not in ("auto", "random") and algorithm != shareable(algorithm):
        raise SettingError(
            f"{algorithm} cannot share a tree. That needs uct or dpw with means and ucb1, and without a "
            'solver, transpositions or minimax. Leave those out, or use parallel="root".'
        )


@lru_cache(maxsize=1024)
def shareable(algorithm: Algorithm) -> Algorithm:
    """The nearest algorithm whose every change to the tree is made under one node's lock."""
    if algorithm.name not in ("uct", "dpw") or algorithm.backup != "mean" or algorithm.final == "sequence":
        return (uct if algorithm.name == "uct" else dpw)(depth=algorithm.depth)
    return replace(algorithm, selection="ucb1", solver=False, transpositions=False, minimax=Minimax())


def _refuse_connection(adapter: Adapter) -> None:
    simulator = getattr(adapter, "simulator", None)
    if isinstance(simulator, EnvSimulator) and (kind := simulator.connection()):
        raise ProblemError(
            f"{simulator.name} holds a {kind}, through which all workers would drive the same simulator. "
            "Plan with workers=1."
        )


def _refuse_unshareable(traits: Traits) -> None:
    name = traits.name
    needs = {
        f"a compiled model, and {name} runs as Python": traits.compiled,
        f"a fully observed state, and that of {name} is hidden": not traits.hidden,
        f"actions that can be listed, and those of {name} are {traits.actions.space}": traits.actions.count,
    }
    for need in (need for need, met in needs.items() if not met):
        raise ProblemError(f'parallel="tree" needs {need}. Use parallel="root".')
