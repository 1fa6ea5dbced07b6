"""Checks that a model's `stake` and heuristics agree with the games that it plays."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.answers import action_or_none
from mctsplan.model.definition import copy_state
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_SAMPLED_ACTIONS = 32
_SLACK = 1e-9
_FALSE_PROOFS = "The solver would prove what is false: correct the stake, or remove it."

Ask = Callable[[str, Callable[[], Any]], Any]
"""`ask(method, call)` returns `call()`, after checking that the named method changes nothing and repeats."""


class GameAudit:
    """Follows one game at a time: `start`, then `examine` before each step and `note_step` after it."""

    def __init__(self, rules: Rules, ask: Ask) -> None:
        self._rules, self._model, self._name, self._ask = rules, rules.model, rules.name, ask
        self._stake = getattr(rules.model, "stake", None)
        self.missed_win: str | None = None
        self.start()

    def start(self) -> None:
        self._total = self._lowest = self._highest = 0.0
        self._win: int | None = None
        self._mover = 0

    def examine(self, state: Any, choices: Random) -> None:
        model, self._mover = self._model, self._rules.player(state)
        if self._stake and hasattr(model, "leaf_value"):
            self._require_within_stake(model.leaf_value(state))
        if hasattr(model, "winning_action"):
            self._win = self._suggestion("winning_action", state)
            if self._win >= 0:
                self._require_win(copy_state(state), self._win, choices)
        if hasattr(model, "heuristic_action"):
            self._suggestion("heuristic_action", state, choices.integers(2**53))
        if hasattr(model, "rollout_allows"):
            self._examine_allowed(state, some_actions(self._rules.actions.count, choices))

    def note_step(self, state: Any, action: Any, reward: Any, done: bool) -> None:
        if self._stake:
            self._follow_rewards(reward, done)
        if done and self._win == -1 and self._rules.deterministic and self._is_win(reward):
            self.missed_win = (
                f"`winning_action` gave -1 where {action} won at once. "
                "Minimax relies on that answer, and so misses such wins."
            )
        if done and hasattr(self._model, "owner"):
            self._examine_owners(state)

    def _suggestion(self, method: str, state: Any, seed: int = 0) -> int:
        action = self._ask(method, lambda: self._rules.call(method, state, rng=Random(seed)))
        return action_or_none(self._name, method, action, self._rules.legal(state))

    def _is_win(self, reward: Any) -> bool:
        rewards = np.atleast_1d(reward)
        own, others = rewards[self._mover], np.delete(rewards, self._mover)
        return bool(own == self._stake if self._stake else (own > others).all() and (others.size or own > 0))

    def _require_win(self, state: Any, action: int, rng: Random) -> None:
        reward, done = self._rules.step(state, action, rng)
        if not (done and self._is_win(reward)):
            prize = f"the whole stake, {self._stake:g}" if self._stake else "the highest reward"
            raise ProblemError(
                f"{self._name}.winning_action chose {action}, for which step gives {(reward, done)}. "
                f"Return -1 unless an action ends the game at once, and earns player {self._mover} {prize}."
            )

    def _examine_allowed(self, state: Any, actions: list[int]) -> None:
        allows, legal = self._model.rollout_allows, set(self._rules.legal(state).tolist())
        answers = self._ask("rollout_allows", lambda: [bool(allows(state, action)) for action in actions])
        for action, allowed in zip(actions, answers, strict=True):
            if allowed and action not in legal:
                raise ProblemError(
                    f"{self._name}.rollout_allows is true for {action}, which is not legal. It is asked "
                    f"about any action, and must refuse all but {sorted(legal)}."
                )

    def _examine_owners(self, state: Any) -> None:
        owner, players = self._model.owner, self._rules.players
        actions = range(self._rules.actions.count)
        for action, player in enumerate(self._ask("owner", lambda: [owner(state, one) for one in actions])):
            if not isinstance(player, Integral) or not -1 <= int(player) < players:
                raise ProblemError(
                    f"{self._name}.owner gave {player!r} for {action}. "
                    f"Return a player from 0 to {players - 1}, or -1 for none."
                )

    def _require_within_stake(self, value: Any) -> None:
        assert self._stake
        if abs(value[0] + value[1]) > 1e-6 * self._stake or abs(value[0]) > self._stake * (1 + _SLACK):
            raise ProblemError(
                f"{self._name}.leaf_value was {value!r}, but the stake is {self._stake:g}. "
                "Return two numbers that sum to 0, and that lie within the stake."
            )

    def _follow_rewards(self, reward: Any, done: bool) -> None:
        """Check that the stake bounds the return from every state of the game, and not only the first."""
        assert self._stake
        if reward[0] != -reward[1]:
            raise ProblemError(
                f"{self._name} has a stake, but step's rewards {reward!r} do not sum to 0. {_FALSE_PROOFS}"
            )
        self._lowest, self._highest = min(self._lowest, self._total), max(self._highest, self._total)
        self._total += reward[0]
        won = max(self._total - self._lowest, self._highest - self._total)
        if done and won > self._stake * (1 + _SLACK):
            raise ProblemError(
                f"{self._name}.stake is {self._stake:g}, but from one state of this game a player went on to "
                f"win {won:.10g}. {_FALSE_PROOFS}"
            )


def some_actions(count: int, rng: Random) -> list[int]:
    """All of a small action space, or a sample of a large one."""
    if count <= _SAMPLED_ACTIONS:
        return list(range(count))
    return [rng.integers(count) for _ in range(_SAMPLED_ACTIONS)]
