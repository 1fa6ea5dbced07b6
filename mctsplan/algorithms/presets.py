"""The named algorithms. Each is a few settings of the search loop."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from mctsplan.algorithms.enhancements import DEEPEST, Minimax, Priors, Rave
from mctsplan.algorithms.options import EFFORT, Algorithm, Macros, Rollout, Widening
from mctsplan.errors import SettingError, unknown_name
from mctsplan.validation import require_count

F = TypeVar("F", bound=Callable[..., Algorithm])

PRESETS: dict[str, Callable[..., Algorithm]] = {}

_ROLLOUT, _PRIORS, _MINIMAX = Rollout(), Priors(), Minimax()
_ACTIONS, _OUTCOMES = Widening(), Widening(k=1.0)
_HABIT, _OBSERVATIONS = Rollout(habit=True), Widening(5.0, 0.1)


def preset(function: F) -> F:
    """List a preset under its name, and let it answer an unknown option with the valid ones."""
    name, options = function.__name__.replace("_", "-"), inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: Any, **given: Any) -> Algorithm:
        for option in given.keys() - options.keys():
            raise unknown_name(f"option of {name}", option, options)
        return function(*args, **given)

    PRESETS[name] = checked
    return cast(F, checked)


@preset
def auto() -> Algorithm:
    """Chooses from the problem's traits and the budget; the result says what it chose."""
    return Algorithm(name="auto")


@preset
def uct(
    exploration: float = 0.7,
    *,
    selection: str = "ucb1",
    backup: str = "mean",
    transpositions: bool = False,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    solver: bool = False,
    rave: Rave | None = None,
    priors: Priors = _PRIORS,
    minimax: Minimax = _MINIMAX,
    actions: Widening | None = None,
    expand_after: int = 0,
    reuse: bool = True,
    effort: float = EFFORT,
) -> Algorithm:
    """Upper confidence bounds on a tree, or a graph, of states."""
    return Algorithm(name="uct", **locals())


@preset
def open_loop(
    exploration: float = 0.7,
    *,
    selection: str = "ucb1",
    backup: str = "mean",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = None,
    macros: Macros | None = None,
    reuse: bool = True,
    decay: float | None = None,
) -> Algorithm:
    """A tree of action sequences, for states that never recur."""
    if backup == "bellman":
        raise SettingError("backup=bellman needs states, and open-loop keeps none. Use uct:backup=bellman.")
    return Algorithm(name="open-loop", **locals())


@preset
def dpw(
    exploration: float = 0.7,
    *,
    selection: str = "ucb1",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = _ACTIONS,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """UCT with progressive widening of actions and of outcomes."""
    return Algorithm(name="dpw", **locals())


@preset
def flat(
    exploration: float = 0.7,
    *,
    selection: str = "even",
    final: str | None = "max",
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = None,
) -> Algorithm:
    """Rollouts from each of the root's actions, and no tree."""
    return Algorithm(name="flat", reuse=False, **locals())


@preset
def pomcp(
    exploration: float = 0.35,
    *,
    backup: str | None = None,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _HABIT,
    actions: Widening | None = None,
    reuse: bool = True,
) -> Algorithm:
    """A tree of actions and observations, searched from the states of a belief."""
    return Algorithm(name="pomcp", **locals())


@preset
def pomcpow(
    exploration: float = 0.35,
    *,
    backup: str | None = None,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _HABIT,
    actions: Widening | None = None,
    observations: Widening = _OBSERVATIONS,
) -> Algorithm:
    """POMCP for continuous observations: it widens them, and weighs particles by their likelihood."""
    if observations is None:
        raise SettingError("pomcpow always widens observations. Use pomcp for a search that does not.")
    return Algorithm(name="pomcpow", reuse=False, **locals())


@preset
def ismcts(
    exploration: float = 0.7,
    *,
    view: str = "own",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
) -> Algorithm:
    """Information-set search, for games with hidden information: one tree, and a new deal each simulation."""
    return Algorithm(name="ismcts", reuse=False, **locals())


@preset
def determinised(
    exploration: float = 0.7,
    *,
    worlds: int = 20,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
) -> Algorithm:
    """UCT in a few deals, each searched as if nothing were hidden: the baseline for ISMCTS."""
    require_count("worlds", worlds)
    return Algorithm(name="determinised", reuse=False, **locals())


@preset
def puct(
    exploration: float = 1.25,
    *,
    noise: float = 0.0,
    concentration: float = 0.3,
    temperature: float = 0.0,
    mix: float = 0.0,
    batch: int = 1,
    samples: int = 12,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """AlphaZero's search: it tries actions as their priors suggest, and can take values from an evaluator."""
    return Algorithm(name="puct", **locals())


@preset
def gumbel(
    exploration: float = 1.25,
    *,
    width: int = 16,
    scale: float = 0.1,
    interior: str = "puct",
    noise: float = 0.0,
    temperature: float = 0.0,
    mix: float = 0.0,
    batch: int = 1,
    samples: int = 12,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """Sequential halving among the likeliest actions: it improves on its priors even in few simulations."""
    require_count("width", width)
    return Algorithm(name="gumbel", **locals())


@preset
def beam(
    exploration: float = 0.1,
    *,
    width: int = 4,
    selection: str = "ucb1",
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Tree search that keeps only the best few nodes at each depth in turn."""
    return Algorithm(name="beam", final="sequence", **locals())


@preset
def nmcts(
    exploration: float = 0.1,
    *,
    level: int = 2,
    iterations: int = 16,
    width: int | None = 4,
    selection: str = "ucb1",
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Nested tree search: the rollouts of each level are searches of the level below."""
    require_count("level", level)
    require_count("iterations", iterations)
    return Algorithm(name="nmcts", final="sequence", **locals())


@preset
def nmcs(level: int | None = None, *, depth: int | None = None, effort: float = EFFORT) -> Algorithm:
    """Nested Monte-Carlo search: each level tries every action with the level below."""
    return Algorithm(name="nmcs", final="sequence", **locals())


@preset
def nrpa(
    level: int | None = None,
    *,
    iterations: int | None = None,
    rate: float = 1.0,
    deviations: float | None = None,
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Nested rollout policy adaptation: rollouts learn to resemble the best sequence."""
    return Algorithm(name="nrpa", final="sequence", **locals())


@preset
def alpha_beta(depth: int | None = None) -> Algorithm:
    """Iterative-deepening minimax, on the game's leaf values if it has any: a baseline opponent."""
    if depth is not None:
        require_count("depth", depth, most=DEEPEST)
    return Algorithm(name="alpha-beta", depth=depth, reuse=False)


@preset
def random() -> Algorithm:
    """A random legal action, with no search: the baseline."""
    return Algorithm(name="random", reuse=False)
