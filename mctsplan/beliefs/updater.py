"""What a planner needs from a belief, and how one of the user's own kind gives it."""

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
    steps: int
    """The updates since the last reset."""
    resets: int
    version: object
    """Replaced by another object whenever the belief changes; None if that cannot be told."""

    @abstractmethod
    def update(self, action: Any, observation: Any, *, real: bool = False, anew: bool = False) -> None:
        """A `real` step is known to have happened, and to leave the episode going. `anew` resets first."""

    def finish(self, action: Any, observation: Any, *, anew: bool = False) -> None:
        """Take in a step that is known to have ended the episode."""
        self.update(action, observation, anew=anew)

    @abstractmethod
    def reset(self, observation: Any = UNKNOWN) -> None: ...

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> None:  # noqa: B027
        """Take on the problem's present parameters."""

    def open(self, observation: Any) -> None:  # noqa: B027
        """Hear the first observation, before any update."""

    def forget_start(self) -> None:  # noqa: B027
        """The states that it began with were those of a progress in mid-episode, and will not serve again."""

    @abstractmethod
    def deal(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        """Equally likely particles of `dynamics`. The episode may be known to go on."""


class CustomBelief(BeliefUpdater):
    version = None

    def __init__(self, belief: Any) -> None:
        self._belief, self.steps, self.resets = belief, 0, 0

    def update(self, action: Any, observation: Any, *, real: bool = False, anew: bool = False) -> None:
        if observation is UNKNOWN:
            raise ProblemError(
                "No observation was given, and the belief needs it: advance(action, observation)."
            )
        if anew:
            self.reset()
        self._belief.update(action, observation)
        self.steps += 1

    def reset(self, observation: Any = UNKNOWN) -> None:
        if hasattr(self._belief, "reset"):
            self._belief.reset()
        self.steps, self.resets = 0, self.resets + 1

    def deal(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        return dynamics.particles_of([self._belief.sample(rng) for _ in range(_SAMPLES)])
