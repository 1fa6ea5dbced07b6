"""Keeping a belief in step with a live environment, from what its agent may know."""

from typing import Any

import gymnasium as gym
import numpy as np

from mctsplan.adapters.wrappers import layers_of
from mctsplan.model.environment import ModelEnv
from mctsplan.model.percepts import Digests
from mctsplan.model.simulator import UNKNOWN


class Witness:
    """This one has no environment to watch, and takes the caller's word."""

    def clock(self) -> tuple[int, int] | None:
        """The episode's number and the steps taken in it, if they can be told."""
        return None

    def observation(self) -> Any:
        """The present one, as the belief takes it; or UNKNOWN."""
        return UNKNOWN

    def contradicts(self, observation: Any) -> bool:
        return False

    def has_ended(self) -> bool:
        return False

    def legal(self) -> Any:
        """The codes of the actions that the real state allows; none if that is not known."""
        return ()


class ModelWitness(Witness):
    def __init__(self, env: Any, core: ModelEnv) -> None:
        self._core = core
        changes = any(isinstance(layer, gym.ObservationWrapper) for layer in layers_of(env))
        self._shows_own = not changes and env.observation_space == core.observation_space

    def clock(self) -> tuple[int, int]:
        return self._core._episodes, self._core._steps

    def observation(self) -> Any:
        return self._core._observe(self._core.state)

    def contradicts(self, observation: Any) -> bool:
        encode = Digests().encode
        return (
            self._shows_own
            and observation is not UNKNOWN
            and encode(observation) != encode(self.observation())
        )

    def has_ended(self) -> bool:
        return self._core.terminated

    def legal(self) -> Any:
        return np.flatnonzero(self._core.action_masks()) if hasattr(self._core, "action_masks") else ()
