"""Running a model as plain Python, with its answers checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of
from mctsplan.model.definition import is_deterministic, methods_of, players_of
from mctsplan.native.random import Random

_TRUTHS = (bool, np.bool_)


class Rules:
    """A model's methods, with the optional ones filled in."""

    def __init__(self, model: Any) -> None:
        self.model, self.name = model, type(model).__name__
        self.actions = actions_of(model.action_space)
        self.players = players_of(model)
        self.deterministic = is_deterministic(model)
        self.masked = hasattr(model, "legal_actions")

    def call(self, method: str, state: Any, **given: Any) -> Any:
        """Call any of the model's methods, with those of the `given` arguments that it takes."""
        names = methods_of(self.model)[method][1:]
        return getattr(self.model, method)(state, *(given[name] for name in names))

    def step(self, state: Any, action: Any, rng: Random) -> tuple[Any, bool]:
        if not self.actions.count:
            action = np.array(action, np.float64)
        answer = self.model.step(state, action) if self.deterministic else self.model.step(state, action, rng)
        if not isinstance(answer, tuple) or len(answer) != 2 or isinstance(answer[1], float | tuple):
            raise ProblemError(f"{self.name}.step returned {answer!r}. It must return (reward, done).")
        if isinstance(answer[0], _TRUTHS) and not isinstance(answer[1], _TRUTHS):
            raise ProblemError(
                f"{self.name}.step returned {answer!r}. The order is (reward, done): swap them."
            )
        return self.per_player(answer[0], "step's reward"), bool(answer[1])

    def per_player(self, value: Any, what: str) -> Any:
        """Return `value` if it is a number or, with several players, a number for each."""
        if self.players == 1 and isinstance(value, float | int):
            return value
        numbers, shape = np.asarray(value), () if self.players == 1 else (self.players,)
        if numbers.dtype.kind not in "fiub" or numbers.shape != shape:
            wanted = "one number" if self.players == 1 else f"a tuple of {self.players} numbers, one a player"
            raise ProblemError(f"{self.name}.{what} was {value!r}. It must be {wanted}.")
        return value

    def legal(self, state: Any) -> NDArray[np.intp]:
        total = self.actions.count
        if not self.masked:
            return np.arange(total)
        out = np.full(total, -1, np.int64)
        count = self.model.legal_actions(state, out)
        if not isinstance(count, int | np.integer) or not 0 <= count <= total:
            raise ProblemError(
                f"{self.name}.legal_actions returned {count!r}. "
                "It must write the legal actions into `out` and return how many they are."
            )
        if count == 0:
            raise ProblemError(
                f"{self.name} has no legal action in {state}. If the episode is over there, `step` must have "
                "returned done=True and nothing is left to plan; if not, add an action that passes."
            )
        legal = out[:count]
        if legal.min() < 0 or legal.max() >= total:
            raise ProblemError(f"{self.name}.legal_actions gave {legal}. Each must be from 0 to {total - 1}.")
        return legal

    def require_legal(self, state: Any, action: Any) -> Any:
        """The code or vector of an action that a user wants to play."""
        code = self.actions.encode(action)
        if self.masked and code not in (legal := self.legal(state)):
            raise ProblemError(f"{action!r} is not legal in {self.name} now. Choose from {legal.tolist()}.")
        return code

    def player(self, state: Any) -> int:
        player = self.model.player(state) if self.players > 1 else 0
        if player not in range(self.players):
            raise ProblemError(f"{self.name}.player returned {player!r}. Count from 0 to {self.players - 1}.")
        return int(player)

    def key(self, state: Any) -> int:
        key = self.model.key(state)
        if not isinstance(key, int | np.integer):
            raise ProblemError(
                f"{self.name}.key returned {key!r}. It must be one whole number: "
                "combine the parts, as hash((x, y)) does, or remove the method."
            )
        return int(key)

    def any_action(self, state: Any, rng: Random) -> Any:
        """A random legal action."""
        if self.actions.count:
            legal = self.legal(state)
            return int(legal[rng.integers(len(legal))])
        if hasattr(self.model, "propose_action"):
            vector = np.array(self.model.propose_action(state, rng), np.float64)
        else:
            bounds = zip(self.actions.low, self.actions.high, strict=True)
            vector = np.array([rng.uniform(low, high) for low, high in bounds])
        vector = np.where(self.actions.whole, np.rint(vector), vector)
        return self.actions.decode(np.clip(vector, self.actions.low, self.actions.high))
