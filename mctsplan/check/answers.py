"""Checks of what a model's methods return that are stricter or slower than those made during a search."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium import Space

from mctsplan.errors import ProblemError
from mctsplan.model.definition import is_hidden
from mctsplan.model.observations import is_within, stands_for_member
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_SLACK = 1e-6
"""A bound that is stored as float32 differs by this share from the number that the user wrote."""


def require_declarations(rules: Rules) -> None:
    """Check the declarations that `require_model` leaves to the planner or to `ModelEnv`."""
    model, name = rules.model, rules.name
    if not rules.actions.bounded and not hasattr(model, "propose_action"):
        raise ProblemError(
            f"{name}.action_space, {model.action_space}, is unbounded, so actions cannot be drawn from it. "
            "Give it finite bounds, or add a method: def propose_action(self, state, rng)."
        )
    if hasattr(model, "observe") != isinstance(getattr(model, "observation_space", None), Space):
        raise ProblemError(
            f"{name} has only one of observe(self, state) and a Gymnasium observation_space. "
            "Give it both or neither."
        )


def checked_step(rules: Rules, state: Any, action: Any, rng: Random) -> tuple[Any, bool]:
    """Like `Rules.step`, but the reward must be finite, and `done` must be True, False, 0 or 1."""
    action = action if rules.actions.count else np.array(action, np.float64)
    answer = rules.model.step(state, action, *([] if rules.deterministic else [rng]))
    is_pair = isinstance(answer, tuple) and len(answer) == 2
    if not is_pair or not isinstance(answer[1], Integral | np.bool_) or answer[1] not in (0, 1):
        raise ProblemError(
            f"{rules.name}.step returned {answer!r}. It must change the state in place and return "
            "(reward, done), where done is True or False."
        )
    require_finite(rules, answer[0], "step's reward")
    return answer[0], bool(answer[1])


def require_finite(rules: Rules, value: Any, what: str) -> None:
    if not np.isfinite(np.asarray(rules.per_player(value, what), np.float64)).all():
        raise ProblemError(
            f"{rules.name}.{what} was {value!r}. It must be finite: correct the code that computes it, and "
            "forbid an action with legal_actions, not with an infinite cost."
        )


def require_player(rules: Rules, player: Any) -> None:
    if not isinstance(player, Integral) or not 0 <= int(player) < rules.players:
        raise ProblemError(
            f"{rules.name}.player returned {player!r}. Return a whole number from 0 to {rules.players - 1}."
        )


def require_distinct(rules: Rules, legal: Any) -> None:
    if len(set(legal.tolist())) < len(legal):
        raise ProblemError(
            f"{rules.name}.legal_actions gave {legal.tolist()}. It must list each action once."
        )


def require_action(rules: Rules, action: Any, legal: Any, method: str) -> Any:
    """The action that `method` chose, in the form that the search would play it."""
    actions, chose = rules.actions, f"{rules.name}.{method} chose {action!r}"
    if actions.count:
        allowed = range(actions.count) if legal is None else legal.tolist()
        if not isinstance(action, Integral) or action not in allowed:
            raise ProblemError(f"{chose}. It must return a legal action, a whole number in {allowed}.")
        return int(action)
    vector = np.atleast_1d(action)
    if vector.dtype.kind not in "fiub" or vector.shape != actions.low.shape or not np.isfinite(vector).all():
        raise ProblemError(
            f"{chose}. It must return {len(actions.low)} finite numbers, as a tuple or an array."
        )
    clipped = np.clip(vector, actions.low, actions.high)
    if not np.allclose(vector, clipped, rtol=_SLACK, atol=0):
        raise ProblemError(f"{chose}, which is outside {actions.space}. Clip it to the bounds.")
    return actions.decode(np.where(actions.whole, np.rint(clipped), clipped))


def require_observation(rules: Rules, observation: Any) -> None:
    """If the state is hidden, plain numbers may stand for a member of the space."""
    space = rules.model.observation_space
    if not (stands_for_member if is_hidden(rules.model) else is_within)(observation, space):
        raise ProblemError(
            f"{rules.name}.observe returned {observation!r}, which is not in its observation_space, "
            f"{space}. Make their shape, dtype and bounds agree."
        )


def require_prior(rules: Rules, prior: Any) -> None:
    if not (isinstance(prior, Real) and np.isfinite(float(prior))):
        whose = ", for the player to move" * (rules.players > 1)
        raise ProblemError(f"{rules.name}.prior gave {prior!r}. It must be a finite number{whose}.")
