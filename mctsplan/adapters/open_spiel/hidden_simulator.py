"""Planning in OpenSpiel's games of imperfect information. The true state is never simulated."""

import random
from typing import Any

from mctsplan.adapters.open_spiel.determinisation import redraw_for, view_in
from mctsplan.adapters.open_spiel.simulator import SpielAdapter, SpielSimulator
from mctsplan.model.hidden_adapters import HiddenPythonAdapter
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.random import Random
from mctsplan.notices import notify


class HiddenSpielSimulator(SpielSimulator):
    """Starts each simulation from a new determinisation."""

    hidden = True

    def __init__(self, read: Any, rng: Random) -> None:
        super().__init__(read, rng)
        game = read().get_game()
        self.deterministic, self._view = False, view_in(game)
        if self.name == "bridge" and game.get_parameters()["use_double_dummy_result"]:
            notify(
                "bridge solves the deal at the end of every simulation, which takes seconds and overruns a "
                'time budget. Load "bridge(use_double_dummy_result=false)" to play the cards out.'
            )

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        self._redraw = redraw_for(self._read())
        self._root = self._redraw(random.Random(0))
        self.load(self._root)

    def rewind(self) -> None:
        """`resample` always follows, and needs no copy of the root."""

    def resample(self, rng: Random) -> None:
        self.stand_in(self._redraw(random.Random(rng.integers(2**53))))

    def seen_by(self, player: int) -> str:
        return self._view(self.observation, player)

    def state_in(self, snapshot: Any) -> Any:
        return snapshot.clone()


class HiddenSpielAdapter(HiddenPythonAdapter, SpielAdapter):
    simulator: HiddenSpielSimulator
