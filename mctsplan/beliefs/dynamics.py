"""Where a belief's states come from, and where they are stepped."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.inspection import env_name, steps_left
from mctsplan.adapters.models.problem import model_adapter
from mctsplan.adapters.problem import SimulationOptions
from mctsplan.beliefs.update_loop import UpdateLoop
from mctsplan.errors import ProblemError
from mctsplan.model.definition import State
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.observations import in_form_of
from mctsplan.model.simulator import Source
from mctsplan.native.random import Random

PYTHON_PARTICLES, _COMPILED_PARTICLES, _MOST_WORDS = 1000, 4096, 2**19

Amend = Callable[[NDArray[Any]], NDArray[Any]]


class Since(Enum):
    """What a live environment has done since its parameters were last looked at."""

    NOTHING = "it was neither stepped nor reset"
    ONE_STEP = "one step accounts for all that has changed"
    ANYTHING = "that is not known"


class Dynamics(ABC):
    """It never holds the real state."""

    adapter: HiddenAdapter
    """Behind the loop's interface."""
    observation_space: Any
    size: int
    """As many particles as are cheap here."""

    def __init__(self) -> None:
        self.loop, self.lock = UpdateLoop(), threading.RLock()

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> Amend | None:
        """Take on the problem's present parameters. `since` speaks of `env`.

        Return a function that brings particles up to date, if they hold parameters that have changed.
        """
        self.adapter.sync()
        return None

    @property
    def name(self) -> str:
        return self.adapter.traits.name

    def reseed(self, rng: np.random.Generator) -> None:
        """Make all that follows depend on `rng` alone."""
        self.loop.interface.rng, self.loop.interface.env_rng = map(
            Random, rng.integers(2**63, size=2).tolist()
        )

    @abstractmethod
    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        """From a user's states, which it checks."""

    @abstractmethod
    def draw(self, count: int) -> NDArray[Any]:
        """Particles for the start of an episode."""

    @abstractmethod
    def make_adapter(self, interface: ModelInterface, env: Any, options: SimulationOptions) -> HiddenAdapter:
        """The same problem behind a planner's interface. `env`, if any, sets the time limit."""

    def admits(self, observation: Any) -> bool:
        """Whether it has the form of an observation."""
        space = self.observation_space
        if space is None:
            return True
        try:
            formed = in_form_of(space, observation)
            numeric = formed is not observation
            return bool(space.contains(formed)) and (
                not numeric or np.allclose(np.ravel(formed), np.ravel(observation), 1e-3)
            )
        except (TypeError, ValueError, OverflowError):
            return False


class Template(Source):
    """Stands for the live state with one that only has its form."""

    def __init__(self, model: Any, env: Any) -> None:
        self.model, self._env, self._state = model, env, model.initial_state(Random(0))
        self.name = type(model).__name__ if env is None else env_name(env)

    def read(self) -> Any:
        self.steps_left = None if self._env is None else steps_left(self._env)
        return self._state


class ModelDynamics(Dynamics):
    def __init__(self, model: Any, compiled: bool) -> None:
        super().__init__()
        self.model, self.observation_space = model, model.observation_space
        self._usual = model.initial_state(Random(0))
        self.adapter = self.make_adapter(
            self.loop.interface, None, SimulationOptions(None, {}, {}, False, compiled)
        )
        self.adapter.sync()
        affordable = max(_MOST_WORDS // self.loop.interface.state_words, PYTHON_PARTICLES)
        self.size = min(_COMPILED_PARTICLES, affordable) if self.adapter.traits.compiled else PYTHON_PARTICLES

    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        usual = self._usual
        for state in states:
            if not isinstance(state, type(usual)) or (
                isinstance(usual, State) and vars(state).keys() != vars(usual).keys()
            ):
                raise ProblemError(
                    f"{state!r} is not a state of {self.name}. Give one of the kind that initial_state "
                    f"returns, such as {usual!r}."
                )
        return self.adapter.particles_of(states)

    def draw(self, count: int) -> NDArray[Any]:
        return self.adapter.particles_of(
            [self.model.initial_state(self.loop.interface.env_rng) for _ in range(count)]
        )

    def make_adapter(self, interface: ModelInterface, env: Any, options: SimulationOptions) -> HiddenAdapter:
        adapter = model_adapter(interface, Template(self.model, env), options)
        assert isinstance(adapter, HiddenAdapter)
        return adapter
