"""What a planner may read from a live environment whose state is hidden, to keep its belief in step."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import find_mask_source, mask_in
from mctsplan.adapters.gymnasium.simulator.reset_copy import ResetCopy
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.gymnasium.wrappers import layers_of
from mctsplan.adapters.python_state.digests import INCIDENTAL, Outline, hash_outline
from mctsplan.adapters.python_state.introspection import attributes
from mctsplan.beliefs.last_step import LastStep
from mctsplan.errors import ProblemError
from mctsplan.model.environment import ModelEnv
from mctsplan.model.generators import position
from mctsplan.model.observations import ObservationHashes
from mctsplan.model.simulator import UNKNOWN


class Progress(NamedTuple):
    """How far an environment has got."""

    episode: int
    """It stays 0 where episodes are not numbered."""
    steps: int


class Monitor:
    """Watches a live environment. This base class serves where there is none, and trusts the caller."""

    env: Any = None

    def progress(self) -> Progress | None:
        """The episode and its steps so far, or None if steps are not counted."""
        return None

    def fingerprint(self) -> int | None:
        """A digest that only a step or a reset changes. It covers hidden state, so use it only for errors."""
        return None

    def observation(self) -> Any:
        """The present observation, or UNKNOWN."""
        return UNKNOWN

    def contradicts(self, observation: Any) -> bool:
        return False

    def note(self, is_running: bool = True) -> None:
        """Remember the present state as the start of the next step; with False, forget it."""

    def confirms(self, action: Any, is_given: Callable[[Any], bool], legal: list[int] | None) -> bool:
        """Whether this action is sure to be the one last taken. Raise if it is sure not to be.

        `is_given(observation)` says whether that is the caller's, and `legal` holds what was allowed before.
        """
        return False

    def goes_on(self) -> bool:
        """Whether the step just confirmed has left the episode running."""
        return False

    def has_ended(self) -> bool:
        return False

    def legal(self, observation: Any, info: Any) -> list[int] | None:
        """The codes of the actions that the real state allows, if that is known."""
        return None


class ModelEnvMonitor(Monitor):
    """For a `ModelEnv`, which counts its steps and shows its observation."""

    def __init__(self, env: Any, core: ModelEnv) -> None:
        self.env, self._core = env, core
        changes = any(isinstance(layer, gym.ObservationWrapper) for layer in layers_of(env))
        self._shows_own = not changes and env.observation_space == core.observation_space

    def progress(self) -> Progress:
        return Progress(self._core._episodes, self._core._steps)

    def observation(self) -> Any:
        return self._core._observe(self._core.state)

    def contradicts(self, observation: Any) -> bool:
        if not self._shows_own or observation is UNKNOWN:
            return False
        return bool(ObservationHashes().encode(observation) != ObservationHashes().encode(self.observation()))

    def confirms(self, action: Any, is_given: Callable[[Any], bool], legal: list[int] | None) -> bool:
        actions, played = self._core._rules.actions, self._core._played
        if played is not None and not np.allclose(actions.encode(action), played, 1e-6, 1e-9):
            raise ProblemError(
                f"{action!r} is not the action that {self._core._rules.name} has just taken, which is "
                f"{actions.decode(played)!r}. Give the action that was played. The belief is as it was."
            )
        return played is not None

    def has_ended(self) -> bool:
        return self._core.terminated

    def legal(self, observation: Any, info: Any) -> list[int] | None:
        masks = getattr(self._core, "action_masks", None)
        return np.flatnonzero(masks()).tolist() if masks else None


class EnvMonitor(Monitor):
    """For any other environment."""

    def __init__(self, env: Any, reset_copy: ResetCopy) -> None:
        self.env, self._stack, self._reset_copy = env, WrapperStack(env, None), reset_copy
        self._reader = MaskReader(reset_copy.actions, reset_copy.name)
        self._has_masks = reset_copy.masked and reset_copy.actions.count > 0
        self._source = find_mask_source(self._stack, UNKNOWN, None) if self._has_masks else None
        self._last_step = LastStep(env, reset_copy.actions)

    def note(self, is_running: bool = True) -> None:
        if is_running and not self._reset_copy.is_unseedable:
            self._last_step.note()
        else:
            self._last_step.forget()

    def confirms(self, action: Any, is_given: Callable[[Any], bool], legal: list[int] | None) -> bool:
        return self._last_step.confirms(action, is_given, legal)

    def goes_on(self) -> bool:
        return not self._last_step.terminated

    def progress(self) -> Progress | None:
        stack, counter = self._stack, self._reset_copy.counter
        if (elapsed := stack.steps_taken()) is not None:
            return Progress(0, elapsed)
        if counter is None or (count := getattr(stack.core, counter.name, None)) is None:
            return None
        return Progress(0, int(count - counter.start) * counter.direction)

    def fingerprint(self) -> int:
        return self._fingerprint_of(self._stack.layers)

    def always_changes(self, particles: Iterable[Any], action: Any) -> bool:
        """Whether the action would change the fingerprint in each of these states."""
        reset_copy = self._reset_copy
        with reset_copy.isolated():
            for particle in particles:
                reset_copy.load(particle)
                before = self._fingerprint_of(reset_copy.snapshots.layers)
                if not self._has_masks or reset_copy.actions.encode(action) in reset_copy.legal():
                    reset_copy.step(action)
                    if self._fingerprint_of(reset_copy.snapshots.layers) == before:
                        return False
        return True

    def _fingerprint_of(self, layers: list[Any]) -> int:
        moving = (self._stack.written | set(self._stack.profile.state or ())) - INCIDENTAL
        values = [value for layer in layers for name, value in attributes(layer).items() if name in moving]
        generator = getattr(layers[-1], "_np_random", None)
        outline = Outline(dict.fromkeys(map(id, layers), 0))
        return hash_outline([outline.of_all(values), generator and position(generator)])

    def legal(self, observation: Any, info: Any) -> list[int] | None:
        if self._source and self._source.ask:
            live: Any = SimpleNamespace(layers=[role.layer for role in self._stack.roles])
            mask = self._source.ask(live)
        else:
            inner = self._reset_copy.inner_mask
            info = inner.info_for(observation, info) if inner else info
            mask = mask_in(observation, info) if self._has_masks else None
        return None if mask is None else self._reader.checked_legal(mask).tolist()
