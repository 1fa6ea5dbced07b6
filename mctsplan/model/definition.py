"""What a model is: a class with `initial_state` and `step`, perhaps marked as compiled."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, TypeVar, overload

import numpy as np
from gymnasium import spaces

from mctsplan.errors import ProblemError
from mctsplan.validation import require_flag

C = TypeVar("C", bound=type)

METHODS = {
    "initial_state": ["rng"],
    "step": ["state", "action", "rng"],
    "legal_actions": ["state", "out"],
    "player": ["state"],
    "key": ["state"],
    "rollout_policy": ["state", "rng"],
    "leaf_value": ["state"],
    "propose_action": ["state", "rng"],
    "prior": ["state", "action"],
    "action_code": ["state", "action"],
    "bound": ["state"],
    "improve": ["state", "actions", "rng", "effort"],
    "winning_action": ["state"],
    "heuristic_action": ["state", "rng"],
    "rollout_allows": ["state", "action"],
    "owner": ["state", "action"],
    "continuation": ["state", "action"],
}
"""The methods that the search calls, and their parameters. A deterministic `step` leaves out `rng`."""

HIDDEN_METHODS = {
    "observe": ["state"],
    "likelihood": ["state", "observation"],
    "perturb": ["state", "rng"],
    "resample": ["state", "rng"],
}
"""The further methods that the search calls in a model that is `partially_observed`."""

GAME_METHODS = ("winning_action", "heuristic_action", "rollout_allows", "owner")

_IMMUTABLE = (int, float, np.generic, str, type(None))


class State(SimpleNamespace):
    """A model's state: named numbers and NumPy arrays, which `step` changes in place."""

    def copy(self) -> "State":
        return State(**{name: _copied(value) for name, value in vars(self).items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State) or vars(self).keys() != vars(other).keys():
            return False
        return all(np.array_equal(value, getattr(other, name)) for name, value in vars(self).items())


def _copied(value: Any) -> Any:
    if isinstance(value, _IMMUTABLE):
        return value
    return value.copy() if type(value) is np.ndarray and not value.dtype.hasobject else copy.deepcopy(value)


def copy_state(state: Any) -> Any:
    return state.copy() if type(state) is State else copy.deepcopy(state)


@overload
def compiled(cls: C, *, checked: bool = True) -> C: ...


@overload
def compiled(*, checked: bool = True) -> Callable[[C], C]: ...


def compiled(cls: Any = None, *, checked: bool = True) -> Any:
    """Mark a model's or a rule's class, and its subclasses, to be compiled when a planner first uses it.

    The class is otherwise unchanged: called from Python, its methods run as Python.

    Args:
        checked: False leaves out the checks that take time, such as those of indices and of the legality of
            a rollout's actions. A mistake can then give a wrong answer or a crash. Subclasses are checked.
    """
    require_flag("checked", checked)
    if cls is None:
        return partial(compiled, checked=checked)
    if not isinstance(cls, type):
        raise ProblemError(f"@compiled got {cls!r}, which is not a class. Put it above the class.")
    cls._mctsplan_compiled, cls._mctsplan_checked = True, checked  # type: ignore[attr-defined]
    return cls


def is_checked(model: Any) -> bool:
    return vars(type(model)).get("_mctsplan_checked", True)


def is_model(problem: Any) -> bool:
    """Whether this is a model, whose `step` is given the state, and not an environment, which holds it."""
    if hasattr(problem, "reset") or is_compiled(problem):
        return is_compiled(problem)
    code = getattr(getattr(problem, "step", None), "__code__", None)
    return hasattr(problem, "initial_state") or (code is not None and code.co_varnames[1:2] == ("state",))


def is_compiled(model: Any) -> bool:
    return getattr(type(model), "_mctsplan_compiled", False)


def is_deterministic(model: Any) -> bool:
    return len(inspect.signature(model.step).parameters) == 2


def declared(model: Any) -> dict[str, Any]:
    """The traits that a model states as attributes."""
    flags = {name: bool(getattr(model, name, False)) for name in ("commutes", "prefers_rollouts")}
    return flags | {name: getattr(model, name, None) for name in ("stake", "lookahead")}


def is_hidden(model: Any) -> bool:
    return bool(getattr(model, "partially_observed", False))


def methods_of(model: Any) -> dict[str, list[str]]:
    if not is_hidden(model):
        return METHODS
    return METHODS | HIDDEN_METHODS | ({"observe": ["state", "player"]} if players_of(model) > 1 else {})


def observation_of(model: Any, state: Any, player: int) -> Any:
    """What the model's `observe` shows to a player."""
    return (
        model.observe(state, player) if is_hidden(model) and players_of(model) > 1 else model.observe(state)
    )


def plain_observation(model: Any, state: Any) -> Any:
    """What a fully observed model shows: `observe(state)`, a `State` as one vector, or any other state."""
    if hasattr(model, "observe"):
        return model.observe(state)
    if not isinstance(state, State):
        return state
    return np.concatenate([np.ravel(value) for value in vars(state).values()], dtype=np.float64)


def players_of(model: Any) -> int:
    return int(getattr(model, "players", 1))


def require_model(model: Any) -> None:
    """Refuse a model whose parts are missing or misdeclared."""
    if isinstance(model, type):
        raise ProblemError(f"{model.__name__} is a class. Give an instance of it: {model.__name__}().")
    name = type(model).__name__
    players, discount = getattr(model, "players", 1), getattr(model, "discount", 1.0)
    if not isinstance(players, Integral) or int(players) < 1:
        raise ProblemError(f"{name}.players is {players!r}. It must be a whole number, 1 or more.")
    if not isinstance(discount, Real) or not 0 < float(discount) <= 1:
        raise ProblemError(f"{name}.discount is {discount!r}. It must be above 0 and at most 1.")

    stake = getattr(model, "stake", None)
    if stake is not None and not (isinstance(stake, Real) and float(stake) > 0 and players == 2):
        raise ProblemError(
            f"{name}.stake is {stake!r}. Give a number above 0 in a zero-sum game of two, or else None."
        )

    lookahead = getattr(model, "lookahead", None)
    if lookahead is not None and not (isinstance(lookahead, Integral) and int(lookahead) > 0):
        raise ProblemError(f"{name}.lookahead is {lookahead!r}. Give a whole number of steps, 1 or more.")
    for method in ("choose_tactic", "continuation") if is_hidden(model) else ():
        if hasattr(model, method):
            raise ProblemError(
                f"{name}.{method} needs a fully observed state, and this one is hidden. Remove the method."
            )
    _require_methods(model)
    _require_spaces(model)


def _require_methods(model: Any) -> None:
    name, is_game = type(model).__name__, players_of(model) > 1
    required = ["initial_state", "step", "observe", *(["player", "resample"] if is_game else [])]
    for method, parameters in (methods_of(model) | {"choose_tactic": ["state", "last", "value"]}).items():
        usage = f"def {method}(self, {', '.join(parameters)})"
        if not hasattr(model, method):
            if method in required:
                raise ProblemError(f"{name} has no method {method}. Add it: {usage}.")
            continue
        count = _count_of_arguments(getattr(model, method))
        if count != len(parameters) and not (method == "step" and count == 2):
            raise ProblemError(f"{name}.{method} does not take the right arguments. Declare it as: {usage}.")


def _count_of_arguments(method: Any) -> int | None:
    """The number of a method's parameters, or None if it cannot be called with positional arguments."""
    if not callable(method):
        return None
    parameters = inspect.signature(method).parameters.values()
    return None if any(it.kind is it.KEYWORD_ONLY for it in parameters) else len(parameters)


def _require_spaces(model: Any) -> None:
    name, space = type(model).__name__, getattr(model, "action_space", None)
    listed = isinstance(space, spaces.Discrete) and space.start == 0
    if not listed and not (isinstance(space, spaces.Box) and len(space.shape) == 1):
        raise ProblemError(
            f"{name}.action_space is {space!r}. A model's actions are numbered from 0 or are vectors: "
            "set it to gymnasium.spaces.Discrete(n) or to a one-dimensional Box."
        )
    for method in ("legal_actions", "prior", "action_code", "improve", "continuation", *GAME_METHODS):
        if not listed and hasattr(model, method):
            raise ProblemError(
                f"{name} has {method}, but a Box cannot be listed. Use propose_action instead."
            )
    if is_hidden(model) and not isinstance(getattr(model, "observation_space", None), spaces.Space):
        raise ProblemError(
            f"{name} is partially observed, and has no observation_space. Set it to the Gymnasium space "
            "that holds what observe returns."
        )
