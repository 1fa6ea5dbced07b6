"""Running a model as plain Python, with its answers checked."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np
import xxhash
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of
from mctsplan.model.definition import (
    State,
    copy_state,
    declared,
    is_deterministic,
    is_hidden,
    observation_of,
    plain_observation,
    players_of,
)
from mctsplan.model.simulator import UNKNOWN, Simulator, Source
from mctsplan.native.random import Random


class Rules:
    """A model's methods, with the optional ones filled in."""

    def __init__(self, model: Any) -> None:
        self.model, self.name = model, type(model).__name__
        self.actions = actions_of(model.action_space)
        self.players = players_of(model)
        self.deterministic = is_deterministic(model)
        self.masked = hasattr(model, "legal_actions")

    def step(self, state: Any, action: Any, rng: Random) -> tuple[Any, bool]:
        if not self.actions.count:
            action = np.array(action, np.float64)
        answer = self.model.step(state, action) if self.deterministic else self.model.step(state, action, rng)
        if not isinstance(answer, tuple) or len(answer) != 2 or isinstance(answer[1], float | tuple):
            raise ProblemError(f"{self.name}.step returned {answer!r}. It must return (reward, done).")
        return self.per_player(answer[0], "step's reward"), bool(answer[1])

    def per_player(self, value: Any, what: str) -> Any:
        """`value`, once it is seen to be a number, or with several players a number for each."""
        if self.players == 1 and isinstance(value, float | int):
            return value
        numbers = np.asarray(value)
        if numbers.dtype.kind not in "fiub" or numbers.shape != (
            () if self.players == 1 else (self.players,)
        ):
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


class ModelSimulator(Simulator):
    """A Python model as the planner sees it. Policies and leaf values observe its state."""

    method = "Python model"

    def __init__(self, source: Source, luck: Random) -> None:
        self._source, self._rules = source, Rules(source.model)
        self.name, self.actions, self.players = source.name, self._rules.actions, self._rules.players
        self.hidden, self.observation_space = (
            is_hidden(source.model),
            getattr(source.model, "observation_space", None),
        )
        self.deterministic, self.masked = self._rules.deterministic and not self.hidden, self._rules.masked
        self.discount = float(getattr(source.model, "discount", 1.0))
        vars(self).update(declared(source.model))
        self._luck = luck
        self._left_as: list[int] | None = None
        self.sync()
        self.snapshot_bytes = 4 * len(_pickled(self._root))

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        self._root = copy_state(self._source.read())
        self.steps_left = self._source.steps_left
        if self._left_as != (found := self._attributes()):
            self.rules, self._left_as = self.rules + 1, found
        self.rewind()

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """What the model does to itself in a search, such as filling a cache, is no change of rules."""
        yield
        self._left_as = self._attributes()

    def _attributes(self) -> list[int]:
        digests = [self._source.epoch]
        for value in getattr(self._source.model, "__dict__", {}).values():
            try:
                digests.append(_digest(value))
            except TypeError:  # a file, a lock
                digests.append(id(value))
        return digests

    def rewind(self) -> None:
        self.load(self._root)

    def step(self, action: Any) -> tuple[Any, bool, bool]:
        return *self._rules.step(self.observation, action, self._luck), False

    def legal(self) -> NDArray[np.intp]:
        return self._rules.legal(self.observation)

    def player(self) -> int:
        return self._rules.player(self.observation)

    def shown(self) -> Any:
        return plain_observation(self._source.model, self.observation)

    def seen_by(self, player: int) -> Any:
        return observation_of(self._source.model, self.observation, player)

    def key(self) -> int:
        has_own = hasattr(self._source.model, "key")
        return _digest(self._rules.key(self.observation) if has_own else self.observation)

    def luck(self) -> Any:
        return self._luck._state

    def repeat_luck(self, luck: Any) -> None:
        self._luck._state = luck

    def save(self) -> Any:
        return copy_state(self.observation)

    def load(self, snapshot: Any) -> None:
        self.observation = copy_state(snapshot)


def _pickled(value: Any) -> bytes:
    if isinstance(value, State):
        value = [_plain(field) for field in vars(value).values()]
    try:
        return pickle.dumps(value, 5)
    except (pickle.PicklingError, AttributeError):  # a local class, or a lambda
        return cloudpickle.dumps(value, 5)


def _plain(field: Any) -> Any:
    """Equal numbers must give equal keys, whether NumPy or Python made them."""
    if isinstance(field, np.ndarray) and not field.dtype.hasobject:
        return field.shape, field.tobytes()
    return field.item() if isinstance(field, np.generic) else field


def _digest(value: Any) -> int:
    return xxhash.xxh3_64_intdigest(_pickled(value)) - 2**63
