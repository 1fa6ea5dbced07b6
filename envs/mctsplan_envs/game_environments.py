"""Every game of `GAMES` as a Gymnasium environment. Each game's class name is an entry point here.

Stored Minari datasets name this module by its path, so it must not move into `games`.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from mctsplan import Algorithm, Budget, ModelEnv, Planner, SettingError, State
from mctsplan_envs import GAMES
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.common.settings import whole_number

_MOST_STARTS = 100


class _UnmaskedAction(np.int64):
    """Marks an action that was sampled without a mask, by a tool that does not support masks."""

    def __repr__(self) -> str:
        return repr(np.int64(int(self)))


class _MoveSpace(spaces.Discrete):
    """An action space that marks its unmasked samples."""

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        action = super().sample(mask, probability)
        return _UnmaskedAction(action) if mask is None and probability is None else action


class GameEnv(ModelEnv):
    """A game against an opponent: a function from a state to an action, "random", or an algorithm.

    An illegal action is an error, since it shows a bug. Only one that comes straight from an unmasked
    `action_space.sample()`, as those of `check_env` do, is passed over: it changes nothing and earns 0.
    """

    follows_model = True

    def __init__(
        self,
        model: Any,
        *,
        opponent: Callable[[State], int] | Algorithm | str | None = "random",
        simulations: int = 1_000,
        seat: int = 0,
        illegal_reward: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._algorithm = opponent
        self._budget = Budget(simulations=whole_number("simulations", simulations, 1))
        super().__init__(
            model,
            opponent=self._opponent_policy(model, opponent),
            seat=seat,
            illegal_reward=illegal_reward,
            render_mode=render_mode,
        )
        self.action_space = _MoveSpace(model.action_space.n)
        self._skips_unmasked = illegal_reward is None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A game that ends before the agent's first move is played anew: `reset` cannot report an end."""
        for attempt in range(_MOST_STARTS):
            start = super().reset(seed=None if attempt else seed, options=options)
            if not self.terminated:
                return start
        raise SettingError(
            f"{type(self.model).__name__} ended before the agent's first move, {_MOST_STARTS} times over. "
            "Choose an earlier seat, or a longer game."
        )

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        under_way = self.state is not None and not self.terminated
        if isinstance(action, _UnmaskedAction) and self._skips_unmasked and under_way:
            mask = self.action_masks()
            if not mask[action]:
                info = {"action_mask": mask.astype(np.int8)}
                return self._observe(self.state), 0.0, False, False, info
        return super().step(action)

    def _opponent_policy(self, model: Any, opponent: Any) -> Callable[[State], int] | None:
        if opponent is None or opponent == "random":
            return None
        if model.players == 1:
            raise SettingError(
                f"opponent={opponent!r} has no seat: {type(model).__name__} has one player. Leave it out."
            )
        if isinstance(opponent, str | Algorithm):
            Planner(model, opponent)  # reports a bad algorithm now, and not in the middle of a game
            return self._search
        if not callable(opponent):
            raise SettingError(
                f"opponent={opponent!r} is not valid. "
                'Give "random", an algorithm such as "uct", or a function from a state to an action.'
            )
        return opponent

    def _search(self, state: State) -> int:
        """Use a new planner for each action, so that the game depends only on `state` and `np_random`."""
        seed = int(self.np_random.integers(2**63))
        algorithm: Any = self._algorithm
        return Planner(self.model, algorithm, budget=self._budget, seed=seed).plan(state=state).action


def __getattr__(name: str) -> Callable[..., GameEnv]:
    for game in GAMES.values():
        if game.__name__ == name:
            return _entry_point_of(game)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _entry_point_of(game: type) -> Callable[..., GameEnv]:
    sizes = inspect.signature(game).parameters
    _, *options = inspect.signature(GameEnv).parameters.values()
    signature = inspect.Signature([*sizes.values(), *options])

    @entry_point
    def make(**keywords: Any) -> GameEnv:
        signature.bind(**keywords)
        model = game(**{name: keywords.pop(name) for name in sizes if name in keywords})
        return GameEnv(model, **keywords)

    make.__signature__ = signature  # type: ignore[attr-defined]
    return make
