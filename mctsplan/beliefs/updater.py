"""What a planner needs from a belief, and the adapter for a belief of the user's own class."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.dynamics import Dynamics, Since
from mctsplan.errors import ProblemError
from mctsplan.model.simulator import UNKNOWN

_SAMPLES = 256
"""The states that a decision draws from a belief of the user's own kind."""


class BeliefUpdater(ABC):
    """A belief as the `Tracker` sees it."""

    steps: int
    """The updates since the last reset."""
    resets: int
    version: object
    """Replaced by another object whenever the belief changes; None if that cannot be told."""

    @abstractmethod
    def update(self, action: Any, observation: Any, *, real: bool = False, new_episode: bool = False) -> None:
        """Take in a step, after a reset if `new_episode`. A `real` one surely happened and did not end it."""

    def finish(self, action: Any, observation: Any, *, new_episode: bool = False) -> None:
        """Take in a step that is known to have ended the episode."""
        self.update(action, observation, new_episode=new_episode)

    @abstractmethod
    def reset(self, observation: Any = UNKNOWN) -> None: ...

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> None:  # noqa: B027
        """Take over the problem's present parameters."""

    def observe_first(self, observation: Any) -> None:  # noqa: B027
        """Take in the first observation, before any update."""

    def forget_start(self) -> None:  # noqa: B027
        """Drop the states that it was given: they were from mid-episode, so a reset must not use them."""

    @abstractmethod
    def sample(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        """Equally likely particles of `dynamics`. `goes_on` says that the episode is known not to be over."""


class CustomBelief(BeliefUpdater):
    """Wraps any object with `sample(rng)` and `update(action, observation)`."""

    version = None

    def __init__(self, belief: Any) -> None:
        self._belief, self.steps, self.resets = belief, 0, 0

    def update(self, action: Any, observation: Any, *, real: bool = False, new_episode: bool = False) -> None:
        if observation is UNKNOWN:
            raise ProblemError(
                "No observation was given, and the belief needs it: advance(action, observation)."
            )
        if new_episode:
            self.reset()
        self._belief.update(action, observation)
        self.steps += 1

    def reset(self, observation: Any = UNKNOWN) -> None:
        if hasattr(self._belief, "reset"):
            self._belief.reset()
        self.steps, self.resets = 0, self.resets + 1

    def sample(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        return dynamics.particles_of([self._belief.sample(rng) for _ in range(_SAMPLES)])
