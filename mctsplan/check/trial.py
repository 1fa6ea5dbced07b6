"""Random episodes, and the account of how a fault was reached."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mctsplan.algorithms.settings import ENDLESS_ROLLOUT
from mctsplan.errors import MctsplanError

_SHOWN_ACTIONS = 60
_EPISODES_A_SEED = 1_000_000


@dataclass
class Trail:
    origin: str
    actions: list[Any] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.actions:
            return f"at {self.origin}"
        shown = [
            one.tolist() if isinstance(one, np.ndarray) else one for one in self.actions[-_SHOWN_ACTIONS:]
        ]
        which = (
            "the actions" if len(shown) == len(self.actions) else f"{len(self.actions):,} actions, ending in"
        )
        return f"after {which} {shown} from {self.origin}"


class Trial(ABC):
    """Plays a problem a step at a time, and raises at the first fault."""

    trail: Trail

    def isolated(self) -> AbstractContextManager[None]:
        return nullcontext()

    @abstractmethod
    def origin(self, seed: int) -> str:
        """Where the episode with this seed starts, in words that let a user get there."""

    @abstractmethod
    def start(self, seed: int) -> None: ...

    @abstractmethod
    def choose(self) -> Any:
        """Examine the present state, and give an action to play there."""

    @abstractmethod
    def step(self, action: Any) -> tuple[Any, bool]:
        """Play the action; return its rewards, and whether the episode has ended."""

    def finish(self) -> None:  # noqa: B027
        """Called when an episode has ended or is given up."""

    def warnings(self) -> list[str]:
        return []


def run_trial(trial: Trial, seed: int, steps: int) -> list[str]:
    """Play episodes for `steps` steps in all, and return warnings."""
    left, episode, ended, rewarded = steps, seed * _EPISODES_A_SEED, False, False
    with trial.isolated():
        while left:
            trial.trail = trail = Trail(trial.origin(episode))
            with _located(trail):
                trial.start(episode)
                done = False
                while not done and len(trail.actions) < min(ENDLESS_ROLLOUT, left):
                    trail.actions.append(action := trial.choose())
                    rewards, done = trial.step(action)
                    rewarded = rewarded or bool(np.any(rewards))
                trial.finish()
            left, episode, ended = left - len(trail.actions), episode + 1, ended or done
    warnings = trial.warnings()
    if not ended:
        warnings.append(
            f"No random episode ended within {min(ENDLESS_ROLLOUT, steps):,} steps. If episodes should end, "
            "check the condition; if not, a discount, a depth or a time limit bounds the search."
        )
    if not rewarded:
        warnings.append(
            "Every reward in random play was 0, so a search may have nothing to go by. "
            "A leaf value or a rollout policy can guide it."
        )
    return warnings


@contextmanager
def _located(trail: Trail) -> Iterator[None]:
    try:
        yield
    except MctsplanError as error:
        error.args = (f"{error}\nThis happened {trail}.",)
        raise
    except Exception as error:
        error.add_note(f"This happened {trail}.")
        raise
