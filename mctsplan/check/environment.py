"""Random play in a simulated environment. Its adapter has already verified that it rewinds correctly."""

from contextlib import AbstractContextManager
from typing import Any

from mctsplan.check.trial import Trial
from mctsplan.model.interface import GOING
from mctsplan.model.observations import is_within
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.native.random import Random


class EnvironmentTrial(Trial):
    """Lets the simulator's own checks run, and warns of observations outside their space."""

    def __init__(self, adapter: PythonAdapter, observation_space: Any) -> None:
        self._adapter, self._space = adapter, observation_space
        self._space_warning: str | None = None

    def isolated(self) -> AbstractContextManager[None]:
        return self._adapter.isolated()

    def origin(self, seed: int) -> str:
        return "the environment's present state"

    def start(self, seed: int) -> None:
        self._adapter.interface.rng = Random(seed)
        self._adapter.rewind()

    def choose(self) -> Any:
        return self._adapter.traits.actions.decode(self._adapter.any_action())

    def step(self, action: Any) -> tuple[Any, bool]:
        adapter = self._adapter
        rewards = adapter.step(adapter.traits.actions.encode(action))
        observation = adapter.simulator.observation
        if self._space is not None and not self._space_warning and not is_within(observation, self._space):
            self._space_warning = (
                f"The observation {observation!r} is not in the observation_space, {self._space}. "
                "The search does not mind, but other tools may: correct one or the other."
            )
        return rewards, adapter.interface.status != GOING or len(self.trail.actions) == adapter.steps_left

    def warnings(self) -> list[str]:
        return [self._space_warning] if self._space_warning else []
