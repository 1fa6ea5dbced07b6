"""Pac-Man as a Gymnasium environment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import ModelEnv, Random
from mctsplan_envs.pacman import drawing
from mctsplan_envs.pacman.rules import PacMan
from mctsplan_envs.pacman.tables import DOWN, LEFT, RIGHT, UP


class PacManEnv(ModelEnv):
    """The mask shows the open directions, but an action into a wall is accepted too."""

    follows_model = True
    metadata = {**ModelEnv.metadata, "render_fps": 8, "sticky_keys": True}  # noqa: RUF012

    def __init__(self, *, level: int = 1, lives: int = 3, render_mode: str | None = None) -> None:
        super().__init__(PacMan(level=level, lives=lives), render_mode=render_mode)
        self._before = self.state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, _ = super().reset(seed=seed, options=options)
        self._before = self.state
        return observation, self._status()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._before = self.state and self.state.copy()
        if self.state and not self.terminated and action in self.action_space:
            rng = Random(int(self.np_random.integers(2**63)))
            reward, self.terminated = self.model.step(self.state, int(action), rng)
        else:
            reward = super().step(action)[1]  # raises the error that explains the misuse
        return self.model.observe(self.state), reward, self.terminated, False, self._status()

    def render_between(self, fraction: float) -> NDArray[np.uint8]:
        """The picture part of the way through the last step: 0 is before it, and 1 after."""
        return drawing.draw(self._before, self.state, min(max(fraction, 0.0), 1.0))

    def get_keys_to_action(self) -> dict[tuple[str, ...], int]:
        return {("w",): UP, ("d",): RIGHT, ("s",): DOWN, ("a",): LEFT}

    def _status(self) -> dict[str, Any]:
        counts = {name: getattr(self.state, name) for name in ("score", "lives", "level", "cleared")}
        return {"action_mask": self.action_masks().astype(np.int8), **counts}
