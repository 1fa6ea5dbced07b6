"""Which pool of workers runs a search on several cores, and which algorithms can share a tree."""

from dataclasses import dataclass
from functools import lru_cache

from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.options import Minimax
from mctsplan.algorithms.parts.automatic import Automatic
from mctsplan.algorithms.parts.backups import Bellman
from mctsplan.algorithms.parts.children import NoSearch, States
from mctsplan.algorithms.parts.games import AlphaBeta
from mctsplan.algorithms.presets import dpw, uct
from mctsplan.algorithms.rules import title_of
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.model.definition import is_compiled
from mctsplan.notices import notify
from mctsplan.search.data.search import Search
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.forks import CAN_FORK, RootProcesses
from mctsplan.search.parallel.locking import NodeLocks
from mctsplan.search.parallel.pool import WorkerPool
from mctsplan.search.parallel.shared import SharedTree
from mctsplan.search.parallel.threads import RootThreads
from mctsplan.search.rules.interface import Rule
from mctsplan.search.setup import Setup

MODES = ("root", "tree")


@dataclass(frozen=True)
class Locks(Part):
    """What threads that share a tree add to an algorithm."""

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        setup.settings.is_shared = setup.settings.has_pending = True
        setup.extensions.append(NodeLocks)


def pool_for(
    search: Search, adapter: Adapter, algorithm: Algorithm, workers: int, mode: str, memory: int
) -> WorkerPool:
    traits, python_rule = adapter.traits, _python_rule(algorithm)
    if workers > 1 and mode == "tree":
        _refuse_unshareable(traits)
        return SharedTree(Engine(search, adapter, memory), workers)
    if workers > 1 and traits.compiled and not python_rule:
        return RootThreads(Engine(search, adapter, memory // workers), workers, memory // workers)
    if workers > 1 and CAN_FORK:
        _refuse_connection(adapter)
        return RootProcesses(Engine(search, adapter, memory // workers), workers)
    if workers > 1:
        name = type(python_rule).__name__ if traits.compiled else traits.name
        notify(f"{name} runs as Python, and this system cannot fork, so each search uses one core.")
    return WorkerPool(Engine(search, adapter, memory))


def refuse_serial(algorithm: Algorithm, mode: str, has_evaluator: bool) -> None:
    """For a planner with several workers."""
    if has_evaluator:
        raise SettingError(
            "workers above 1 is not for a search with an evaluator, which would be the bottleneck. Let that "
            "use the cores: give it larger batches, with the option batch or with plan_together."
        )
    if algorithm.part(AlphaBeta):
        raise SettingError("alpha-beta gains nothing from more workers. Leave workers at 1.")
    if mode == "tree" and (rule := _python_rule(algorithm)):
        raise SettingError(
            f'parallel="tree" needs compiled rules, and {title_of(rule)} runs as Python. '
            'Mark it @mctsplan.compiled, or use parallel="root".'
        )
    if mode == "tree" and not isinstance(algorithm.children, Automatic | NoSearch):
        require_shareable(algorithm)


def require_shareable(algorithm: Algorithm) -> None:
    if not all(part.can_share_tree for part in algorithm.all_parts):
        raise SettingError(
            f"{algorithm} cannot share a tree. That needs uct or dpw, without backup=bellman or best, a "
            'solver, transpositions or minimax. Leave those out, or use parallel="root".'
        )


@lru_cache(maxsize=1024)
def nearest_shareable(chosen: Algorithm) -> Algorithm:
    """What `auto` chose in a game, without the options that cannot share a tree."""
    if not chosen.part(States):
        return dpw(depth=chosen.depth)
    if chosen.part(Bellman):
        return uct(depth=chosen.depth)
    return chosen.with_options(solver=False, transpositions=False, minimax=Minimax())


def _python_rule(algorithm: Algorithm) -> Rule | None:
    return next(
        (rule for rule in (algorithm.selection, algorithm.backup) if rule and not is_compiled(rule)), None
    )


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
    require_all('parallel="tree"', needs, 'Use parallel="root".')
