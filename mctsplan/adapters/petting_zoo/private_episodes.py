"""Private episodes of a PettingZoo environment, for the survey of what it draws ahead of its time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.global_state import resets_undone
from mctsplan.adapters.gymnasium.futures.fields import Fields, fields_of
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor
from mctsplan.adapters.gymnasium.simulator.episode_runner import SimulatorEpisodeRunner
from mctsplan.adapters.python_state.digests import INCIDENTAL

if TYPE_CHECKING:
    from mctsplan.adapters.petting_zoo.simulator import AecSimulator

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
    simulator: "AecSimulator"

    def _reset(self, seed: int | None) -> None:
        self.simulator.reset(seed)

    def fields(self, *, tables: bool = False) -> Fields:
        roots = self.roots()
        return fields_of(roots, (), INCIDENTAL | _RESULTS, enters_native=True)


class AecSurveyor(Surveyor):
    remedies = (
        "write the game as a model that is partially_observed, which needs neither belief= nor foresight=True"
    )

    def __init__(self, simulator: "AecSimulator") -> None:
        super().__init__(simulator.name)
        self._simulator = simulator

    def _roots(self) -> list[Any]:
        return self._simulator.roots()

    @contextmanager
    def _runner(self) -> Iterator[AecEpisodeRunner]:
        twin = self._simulator.twin()
        resets = Reach(twin.roots()[:1], start=("reset",))
        with resets_undone(resets, twin.live_layers, twin.name, twin.streams), twin.borrowing():
            yield AecEpisodeRunner(twin)
