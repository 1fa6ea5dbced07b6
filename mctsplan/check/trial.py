"""Playing random episodes, and reporting how a fault was reached."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mctsplan.algorithms.horizons import ENDLESS_ROLLOUT
from mctsplan.errors import MctsplanError
from mctsplan.model.definition import copy_state
from mctsplan.model.rules import Rules
from mctsplan.model.tactics import choose_tactic
from mctsplan.native.random import Random

_SHOWN_ACTIONS = 60
_EPISODES_PER_SEED = 1_000_000


@dataclass
class Trail:
    """Where an episode started and the actions since, so that a user can reproduce a fault."""

    origin: str
    actions: list[Any] = field(default_factory=list)

    def __str__(self) -> str:
        count, shown = len(self.actions), self.actions[-_SHOWN_ACTIONS:]
        shown = [one.tolist() if isinstance(one, np.ndarray) else one for one in shown]
        which = "the actions" if count == len(shown) else f"{count:,} actions, ending in"
        return f"after {which} {shown} from {self.origin}" if count else f"at {self.origin}"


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


class ModelTrial(Trial):
    """How the episodes of a model start.

    Every other episode follows the rollout policy, which reaches states that random play does not. Half of
    them start with a tactic, as a search does, since a tactic can change the rules.
    """

    def __init__(self, model: Any) -> None:
        self._model, self._rules, self._name = model, Rules(model), type(model).__name__

    def origin(self, seed: int) -> str:
        return f"initial_state(Random({seed}))" + ", as choose_tactic leaves it" * self._has_tactic(seed)

    def start(self, seed: int) -> None:
        # `_rng` serves only `initial_state` and `step`, so that a user can replay a trail from the seed.
        self._rng, self._choices = Random(seed), Random(~seed)
        self._guided, self._tactical = seed % 2 == 1, self._has_tactic(seed)
        self._state = self._model.initial_state(self._rng)

    def _has_tactic(self, seed: int) -> bool:
        return hasattr(self._model, "choose_tactic") and seed % 4 in (1, 2)

    def _with_tactic(self) -> Any:
        """A copy of the state after `choose_tactic` has been called as for a first and a second search."""
        state, last = copy_state(self._state), None
        for value in (math.nan, 0.0):
            last, _ = choose_tactic(self._model, state, last, value)
        return state


def run_trial(trial: Trial, seed: int, steps: int) -> list[str]:
    """Play episodes for `steps` steps in all, and return warnings."""
    left, episode, ended, rewarded = steps, seed * _EPISODES_PER_SEED, False, False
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
