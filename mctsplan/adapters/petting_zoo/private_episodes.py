"""Private episodes of a PettingZoo environment, which show what it draws before using it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.futures.fields import Fields, fields_of
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor
from mctsplan.adapters.gymnasium.simulator.episode_runner import SimulatorEpisodeRunner
from mctsplan.adapters.object_simulator import ObjectSimulator
from mctsplan.adapters.python_state.digests import INCIDENTAL
from mctsplan.adapters.python_state.random_streams import RandomStreams

_RESULTS = {
    "rewards",
    "_cumulative_rewards",
    "terminations",
    "truncations",
    "infos",
    "agents",
    "agent_selection",
}
"""PettingZoo hands these to the agents, so they are not hidden."""


class AecEpisodeRunner(SimulatorEpisodeRunner):
    def fields(self, *, tables: bool = False) -> Fields:
        return fields_of(self.roots(), (), INCIDENTAL | _RESULTS, enters_native=True)


class AecSurveyor(Surveyor):
    """Finds the future draws and the hidden state of a PettingZoo environment."""

    remedies = (
        "write the game as a model that is partially_observed, which needs neither belief= nor foresight=True"
    )

    def __init__(self, simulator: ObjectSimulator) -> None:
        super().__init__(simulator.name)
        self._simulator = simulator

    def _roots(self) -> list[Any]:
        return self._simulator.roots()

    @contextmanager
    def _runner(self) -> Iterator[AecEpisodeRunner]:
        other = self._simulator.duplicate(RandomStreams(np.random.SeedSequence(0), foresight=False))
        with other.resets_undone(Reach(other.layers, start=("reset",))), other.isolated():
            yield AecEpisodeRunner(other)
