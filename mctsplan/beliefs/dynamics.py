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
from mctsplan.model.observations import stands_for_member
from mctsplan.model.simulator import Source
from mctsplan.native.random import Random

PYTHON_PARTICLES, _COMPILED_PARTICLES, _MOST_WORDS = 1000, 4096, 2**19

ParticleEdit = Callable[[NDArray[Any]], NDArray[Any]]


class Since(Enum):
    """What a live environment has done since its parameters were last read."""

    NOTHING = "it was neither stepped nor reset"
    ONE_STEP = "one step accounts for all that has changed"
    ANYTHING = "that is not known"


class Dynamics(ABC):
    """The rules by which a belief's particles are drawn and stepped. It never holds the real state."""

    adapter: HiddenAdapter
    """The adapter behind `loop.interface`."""
    observation_space: Any
    size: int
    """The default number of particles, which depends on what a step costs."""

    def __init__(self) -> None:
        self.loop, self.lock = UpdateLoop(), threading.RLock()

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> ParticleEdit | None:
        """Take over the problem's present parameters. `since` describes the live environment `env`.

        If particles hold parameters that have changed, return a function that brings them up to date.
        """
        self.adapter.sync()
        return None

    @property
    def name(self) -> str:
        return self.adapter.traits.name

    def reseed(self, rng: np.random.Generator) -> None:
        """Make all further random numbers depend on `rng` alone."""
        interface = self.loop.interface
        interface.rng, interface.env_rng = map(Random, rng.integers(2**63, size=2).tolist())

    @abstractmethod
    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        """Check a user's states, and turn them into particles."""

    @abstractmethod
    def draw(self, count: int) -> NDArray[Any]:
        """Particles for the start of an episode."""

    @abstractmethod
    def make_adapter(self, interface: ModelInterface, env: Any, options: SimulationOptions) -> HiddenAdapter:
        """An adapter of the same problem for a planner's search. `env`, if any, sets the time limit."""

    def is_observation(self, observation: Any) -> bool:
        return self.observation_space is None or stands_for_member(observation, self.observation_space)


class Template(Source):
    """Gives an adapter an initial state in place of the live one, for its fields and shapes alone."""

    def __init__(self, model: Any, env: Any) -> None:
        self.model, self._env, self._state = model, env, model.initial_state(Random(0))
        self.name = type(model).__name__ if env is None else env_name(env)

    def read(self) -> Any:
        self.steps_left = None if self._env is None else steps_left(self._env)
        return self._state


class ModelDynamics(Dynamics):
    """The dynamics of a model that is `partially_observed`."""

    def __init__(self, model: Any, compiled: bool) -> None:
        super().__init__()
        self.model, self.observation_space = model, model.observation_space
        self._usual = model.initial_state(Random(0))
        options = SimulationOptions(None, {}, {}, False, compiled)
        self.adapter = self.make_adapter(self.loop.interface, None, options)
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
        rng = self.loop.interface.env_rng
        return self.adapter.particles_of([self.model.initial_state(rng) for _ in range(count)])

    def make_adapter(self, interface: ModelInterface, env: Any, options: SimulationOptions) -> HiddenAdapter:
        adapter = model_adapter(interface, Template(self.model, env), options)
        assert isinstance(adapter, HiddenAdapter)
        return adapter
