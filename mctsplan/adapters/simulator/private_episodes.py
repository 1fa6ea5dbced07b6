"""Private episodes of a Gymnasium environment, for the survey of what it draws ahead of its time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from mctsplan.adapters.futures.fields import Fields, fields_of
from mctsplan.adapters.futures.kinds import UnfitError
from mctsplan.adapters.futures.survey import Survey
from mctsplan.adapters.futures.surveyor import Surveyor
from mctsplan.adapters.reading.reach import Reach
from mctsplan.adapters.reading.signatures import accepts_keyword
from mctsplan.adapters.simulator.forking import ask_a_fork
from mctsplan.adapters.simulator.playground import SimulatorPlayground
from mctsplan.adapters.simulator.verification import seeds_its_own_numbers
from mctsplan.adapters.stages.borrowed import BorrowedStage
from mctsplan.adapters.stages.outside import resets_undone, save_spaces
from mctsplan.adapters.stages.private import PrivateStage
from mctsplan.adapters.stages.replaying import Replay
from mctsplan.adapters.state.anatomy import attributes, is_library, module_of
from mctsplan.adapters.state.digests import INCIDENTAL
from mctsplan.adapters.state.randomness import Streams
from mctsplan.adapters.state.snapshots import Snapshot

if TYPE_CHECKING:
    from mctsplan.adapters.simulator.simulation import EnvSimulator


class EnvPlayground(SimulatorPlayground):
    simulator: "EnvSimulator"

    def __init__(self, simulator: "EnvSimulator") -> None:
        layout = simulator.layout
        super().__init__(simulator, layout.episode_steps())
        self._ignored, names = set(INCIDENTAL), layout.reach.names
        if not names.isdisjoint({"np_random_seed", "_np_random_seed"}):
            self._ignored.remove("_np_random_seed")
        if layout.family.known:  # its family answers for the library's own attributes
            self._ignored |= {*layout.family.hidden, *(set(attributes(layout.core)) - names)}
        if isinstance(simulator.stage, BorrowedStage):
            self._ignored |= simulator.stage.cloners_own

    def _reset(self, seed: int) -> None:
        simulator, stage = self.simulator, self.simulator.stage
        env = stage.outermost if isinstance(stage, PrivateStage) else stage.layers[0]
        reset = partial(env.reset, seed=seed) if accepts_keyword(env.reset, "seed") else env.reset
        result = simulator.with_mask("reset", reset)
        is_pair = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        simulator.observation, simulator.info = result if is_pair else (result, {})

    def has_native_state(self) -> bool:
        stage = self.simulator.stage
        if isinstance(stage, BorrowedStage):
            return not stage.is_in_python()
        return not self.simulator.layout.family.known and (
            stage.method == Replay.method or Snapshot(stage.layers).opaque
        )

    def fields(self) -> Fields:
        stage, roots = self.simulator.stage, self.roots()
        skip = {*map(id, roots), *(stage.constants if isinstance(stage, PrivateStage) else ())}
        own = [None if _is_stock_wrapper(root) else root for root in roots]
        return fields_of(own, skip, self._ignored, enters_native=isinstance(stage, PrivateStage))


def _is_stock_wrapper(layer: Any) -> bool:
    """What these keep, such as running means, follows from the observations and the rewards."""
    return isinstance(layer, gymnasium.Wrapper) and is_library(module_of(type(layer)))


class EnvSurveyor(Surveyor):
    def __init__(self, simulator: "EnvSimulator") -> None:
        super().__init__(simulator.name, is_fair=not simulator.streams.foresight)
        self._simulator = simulator

    def _roots(self) -> list[Any]:
        return self._simulator.roots()

    def _rules(self) -> Any:
        return [self._simulator.stage.rules, self._simulator.shared.rules()]

    @contextmanager
    def _playground(self) -> Iterator[EnvPlayground]:
        layout = self._simulator.layout
        twin = self._simulator.twin(Streams(np.random.SeedSequence(0), foresight=False))
        if isinstance(twin.stage, BorrowedStage):
            twin.stage.writes_fields = True
        resets = Reach(twin.stage.layers, start=("reset",))
        spaces = save_spaces(map(type, layout.layers))
        try:
            with resets_undone(resets, layout.layers, layout.name, twin.streams), twin.isolated():
                yield EnvPlayground(twin)
        finally:
            spaces.restore()

    def _survey(self) -> Survey:
        simulator = self._simulator
        found = super()._survey() if self._is_worth_resetting() else Survey()
        if self.is_fair and not found.has_seed and seeds_its_own_numbers(simulator):
            raise self.refusal("makes its random numbers from a seed that a reset does not draw")
        if self.is_fair and found.futures:
            self._take_for_state(found)
        return found

    def _take_for_state(self, found: Survey) -> None:
        assert found.futures
        simulator = self._simulator
        paths = [future.path for future in found.futures.futures]
        if simulator.stage.method == Replay.method:
            raise UnfitError(paths[0], "a replay repeats it")
        for path in paths:
            for role in simulator.layout.roles[path[0][1] :][:1]:
                role.tables.discard(path[1][1])
                role.ignored.discard(path[1][1])

    def _is_worth_resetting(self) -> bool:
        """In place, a reset disturbs the real simulator behind the object, so it takes a reason."""
        simulator = self._simulator
        if not callable(getattr(simulator.layout.layers[0], "reset", None)):
            return False
        if not isinstance(simulator.stage, BorrowedStage) or simulator.stage.is_in_python():
            return True
        return self._may_hold_futures() or bool(ask_a_fork(self._finds_anything, simulator.layout, 1.0))

    def _finds_anything(self) -> str:
        try:
            found = super()._survey()
        except UnfitError:
            return "yes"
        return "yes" if found.futures or found.hidden else ""

    def _may_hold_futures(self) -> bool:
        """Whether a step may read something that could be a series or a seed."""
        layout = self._simulator.layout
        unread = {name for layer in layout.layers for name in attributes(layer)} - layout.reach.names
        values = fields_of([role.layer for role in layout.roles], (), unread | INCIDENTAL).values()
        return any(np.size(value) >= 8 or (isinstance(value, int) and value > 2**16) for value in values)
