"""Any model as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError, SettingError, unknown_name
from mctsplan.model.definition import (
    State,
    copy_state,
    is_hidden,
    observation_of,
    plain_observation,
    require_model,
)
from mctsplan.model.observations import in_form_of
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_DRAWINGS = {"ansi": "describe", "rgb_array": "draw"}


class ModelEnv(gym.Env[Any, Any]):
    """A Gymnasium environment that plays by a model's rules.

    The observation is `model.observe(state)` in `model.observation_space`, or else the state's numbers in one
    vector. It renders with `model.describe(state)` (text) or `model.draw(state)` (RGB). In a game the
    agent is player `seat`, and `opponent(state)` moves for the others; by default they move at random.
    An illegal action is an error; or, given `illegal_reward`, it earns that and changes nothing.
    """

    metadata = {"render_modes": list(_DRAWINGS), "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        model: Any,
        *,
        opponent: Callable[[Any], Any] | None = None,
        seat: int = 0,
        illegal_reward: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        require_model(model)
        self.model, self._rules = model, Rules(model)
        modes = [mode for mode, method in _DRAWINGS.items() if hasattr(model, method)]
        if render_mode is not None and render_mode not in modes:
            raise unknown_name("render mode", render_mode, modes)
        if seat not in range(self._rules.players):
            raise SettingError(f"seat={seat!r} is not a player. Count from 0 to {self._rules.players - 1}.")
        if opponent is not None and not callable(opponent):
            raise SettingError(
                f"opponent={opponent!r} cannot be called. Give a function from a state to an action."
            )
        self.metadata = {**self.metadata, "render_modes": modes}
        self.render_mode, self._opponent, self._seat = render_mode, opponent, seat
        self._illegal_reward = illegal_reward
        self.action_space = copy_state(model.action_space)
        self.observation_space = self._observation_space()
        self.state: Any = None
        self.terminated = False
        self._episodes = self._steps = 0
        self._played: Any = None
        """The last action, if the state is hidden. A planner checks what `advance` is told against it."""
        if self._rules.masked:
            self.action_masks = self._action_masks

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, from `options["state"]` if that is given."""
        super().reset(seed=seed)
        rng, given = self._fresh_rng(), (options or {}).get("state")
        self.state = self.model.initial_state(rng) if given is None else copy_state(given)
        self.terminated, self._episodes, self._steps = False, self._episodes + 1, 0
        self._played = None
        self._let_others_move(rng)
        return self._observe(self.state), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.state is None or self.terminated:
            raise ProblemError(f"{self._rules.name} has no episode under way. Call reset() first.")
        if self._illegal_reward is not None and self._is_illegal(action):
            return self._observe(self.state), float(self._illegal_reward), False, False, self._info()
        rng = self._fresh_rng()
        reward = self._play(action, rng) + self._let_others_move(rng)
        self._steps += 1
        self._played = self._rules.actions.encode(action) if is_hidden(self.model) else None
        return self._observe(self.state), reward, self.terminated, False, self._info()

    def _is_illegal(self, action: Any) -> bool:
        return self._rules.masked and self._rules.actions.encode(action) not in self._rules.legal(self.state)

    def _action_masks(self) -> NDArray[np.bool_]:
        mask = np.zeros(self._rules.actions.count, bool)
        if not self.terminated:
            mask[self._rules.legal(self.state)] = True
        return mask

    def render(self) -> Any:
        return getattr(self.model, _DRAWINGS[self.render_mode])(self.state) if self.render_mode else None

    def _fresh_rng(self) -> Random:
        """A generator for one step. It is seeded from `np_random`, which thus decides all the future."""
        return Random(int(self.np_random.integers(2**63)))

    def _play(self, action: Any, rng: Random) -> float:
        rules = self._rules
        reward, self.terminated = rules.step(self.state, rules.require_legal(self.state, action), rng)
        return float(reward if rules.players == 1 else reward[self._seat])

    def _let_others_move(self, rng: Random) -> float:
        total = 0.0
        while not self.terminated and self._rules.player(self.state) != self._seat:
            if self._opponent:
                total += self._play(self._opponent(copy_state(self.state)), rng)
            else:
                total += self._play(self._rules.any_action(self.state, rng), rng)
        return total

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._action_masks().astype(np.int8)} if self._rules.masked else {}

    def _observe(self, state: Any) -> Any:
        if is_hidden(self.model):
            return in_form_of(self.observation_space, observation_of(self.model, state, self._seat))
        return plain_observation(self.model, state)

    def _observation_space(self) -> gym.Space[Any]:
        if hasattr(self.model, "observe") and hasattr(self.model, "observation_space"):
            return copy_state(self.model.observation_space)
        state = self.model.initial_state(Random(0))
        if hasattr(self.model, "observe") or not isinstance(state, State):
            raise ProblemError(
                f"{self._rules.name} needs both observe(self, state) and observation_space, "
                "unless it has neither and its state is a mctsplan.State."
            )
        return gym.spaces.Box(-np.inf, np.inf, self._observe(state).shape, np.float64)
