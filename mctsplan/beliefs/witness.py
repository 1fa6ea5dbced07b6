"""Keeping a belief in step with a live environment, from what its agent may know."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mctsplan.adapters.masks.reader import MaskReader
from mctsplan.adapters.masks.sources import find_mask_source, mask_in
from mctsplan.adapters.simulator.understudy import Understudy
from mctsplan.adapters.stack.layout import Layout
from mctsplan.adapters.stack.wrappers import layers_of
from mctsplan.adapters.state.anatomy import attributes
from mctsplan.adapters.state.digests import INCIDENTAL, Outline, seal
from mctsplan.beliefs.last_step import LastStep
from mctsplan.errors import ProblemError
from mctsplan.model.environment import ModelEnv
from mctsplan.model.generators import position
from mctsplan.model.percepts import Digests
from mctsplan.model.simulator import UNKNOWN


class Moment(NamedTuple):
    episode: int
    """It stays 0 where episodes are not numbered."""
    steps: int


class Witness:
    """This one has no environment to watch, and takes the caller's word."""

    env: Any = None

    def moment(self) -> Moment | None:
        """None if the steps are not counted."""
        return None

    def fingerprint(self) -> int | None:
        """Where they are not: a number that only a step or a reset changes. It may decide only on errors."""
        return None

    def observation(self) -> Any:
        """The present one, as the belief takes it; or UNKNOWN."""
        return UNKNOWN

    def contradicts(self, observation: Any) -> bool:
        return False

    def note(self, is_running: bool = True) -> None:
        """The next step will start from the present state, or from one not yet known."""

    def confirms(self, action: Any, is_told: Callable[[Any], bool], legal: list[int] | None) -> bool:
        """Whether the last step is sure to be this one. Raise if it is sure not to be.

        `is_told` says whether an observation is the one given, and `legal` what was allowed before.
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


class ModelWitness(Witness):
    def __init__(self, env: Any, core: ModelEnv) -> None:
        self.env, self._core = env, core
        changes = any(isinstance(layer, gym.ObservationWrapper) for layer in layers_of(env))
        self._shows_own = not changes and env.observation_space == core.observation_space

    def moment(self) -> Moment:
        return Moment(self._core._episodes, self._core._steps)

    def observation(self) -> Any:
        return self._core._observe(self._core.state)

    def contradicts(self, observation: Any) -> bool:
        if not self._shows_own or observation is UNKNOWN:
            return False
        return bool(Digests().encode(observation) != Digests().encode(self.observation()))

    def confirms(self, action: Any, is_told: Callable[[Any], bool], legal: list[int] | None) -> bool:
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


class EnvWitness(Witness):
    def __init__(self, env: Any, understudy: Understudy) -> None:
        self.env, self._layout, self._understudy = env, Layout(env, None), understudy
        self._reader = MaskReader(understudy.actions, understudy.name)
        self._has_masks = understudy.masked and understudy.actions.count > 0
        self._source = find_mask_source(self._layout, UNKNOWN, None) if self._has_masks else None
        self._last_step = LastStep(env, understudy.actions)

    def note(self, is_running: bool = True) -> None:
        if is_running and not self._understudy.erratic:
            self._last_step.note()
        else:
            self._last_step.forget()

    def confirms(self, action: Any, is_told: Callable[[Any], bool], legal: list[int] | None) -> bool:
        return self._last_step.confirms(action, is_told, legal)

    def goes_on(self) -> bool:
        return not self._last_step.terminated

    def moment(self) -> Moment | None:
        layout, counter = self._layout, self._understudy.counter
        if (elapsed := layout.steps_taken()) is not None:
            return Moment(0, elapsed)
        if counter is None or (count := getattr(layout.core, counter.name, None)) is None:
            return None
        return Moment(0, int(count - counter.start) * counter.direction)

    def fingerprint(self) -> int:
        return self._fingerprint_of(self._layout.layers)

    def always_changes(self, particles: Iterable[Any], action: Any) -> bool:
        """Whether the action would change the fingerprint in each of these states."""
        understudy = self._understudy
        with understudy.isolated():
            for particle in particles:
                understudy.load(particle)
                before = self._fingerprint_of(understudy.stage.layers)
                if not self._has_masks or understudy.actions.encode(action) in understudy.legal():
                    understudy.step(action)
                    if self._fingerprint_of(understudy.stage.layers) == before:
                        return False
        return True

    def _fingerprint_of(self, layers: list[Any]) -> int:
        moving = (self._layout.written | set(self._layout.family.state or ())) - INCIDENTAL
        values = [value for layer in layers for name, value in attributes(layer).items() if name in moving]
        generator = getattr(layers[-1], "_np_random", None)
        outline = Outline(dict.fromkeys(map(id, layers), 0))
        return seal([outline.of_all(values), generator and position(generator)])

    def legal(self, observation: Any, info: Any) -> list[int] | None:
        if self._source and self._source.ask:
            live: Any = SimpleNamespace(layers=[role.layer for role in self._layout.roles])
            mask = self._source.ask(live)
        else:
            inner = self._understudy.inner_mask
            info = inner.info_for(observation, info) if inner else info
            mask = mask_in(observation, info) if self._has_masks else None
        return None if mask is None else self._reader.checked_legal(mask).tolist()
