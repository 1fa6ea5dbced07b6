"""Private episodes of a Gymnasium environment, for the survey of what it draws ahead of its time."""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import cloudpickle
import gymnasium
import numpy as np

from mctsplan.adapters.futures.episodes import Playground, ResetError
from mctsplan.adapters.futures.fields import Fields, fields_of
from mctsplan.adapters.futures.kinds import UnfitError
from mctsplan.adapters.futures.survey import Survey
from mctsplan.adapters.futures.surveyor import Surveyor, T
from mctsplan.adapters.reading.reach import Reach
from mctsplan.adapters.reading.signatures import accepts_keyword
from mctsplan.adapters.simulator.forking import ask_a_fork
from mctsplan.adapters.simulator.playground import SimulatorPlayground
from mctsplan.adapters.simulator.verification import seeds_its_own_numbers
from mctsplan.adapters.stages.borrowed import BorrowedStage
from mctsplan.adapters.stages.outside import resets_undone, save_spaces
from mctsplan.adapters.stages.private import PrivateStage
from mctsplan.adapters.stages.replaying import Replay
from mctsplan.adapters.state.anatomy import SCALARS, attributes, is_library, module_of
from mctsplan.adapters.state.digests import INCIDENTAL, table_digest
from mctsplan.adapters.state.generator_paths import Path
from mctsplan.adapters.state.randomness import Streams
from mctsplan.adapters.state.snapshots import Snapshot
from mctsplan.model.adapter import Outgrown

if TYPE_CHECKING:
    from mctsplan.adapters.simulator.simulation import EnvSimulator

_DRAWS = {"rvs", *random.__all__, *np.random.__all__} - {"seed"}
_SURVEY_SECONDS = 3.0


class EnvPlayground(SimulatorPlayground):
    simulator: "EnvSimulator"

    def __init__(self, simulator: "EnvSimulator") -> None:
        layout = simulator.layout
        super().__init__(simulator, layout.episode_steps())
        if simulator.stage.method == Replay.method:
            self.obstacle, self.most_steps = "a replay repeats it", min(self.most_steps, 32)
        self._ignored, names = set(INCIDENTAL), layout.reach.names
        if not names.isdisjoint({"np_random_seed", "_np_random_seed"}):
            self._ignored.remove("_np_random_seed")
        if layout.family.known:  # its family answers for the library's own attributes
            self._ignored |= {*layout.family.hidden, *(set(attributes(layout.core)) - names)}
        if isinstance(simulator.stage, BorrowedStage):
            self._ignored |= simulator.stage.cloners_own

    def _reset(self, seed: int | None) -> None:
        simulator, stage = self.simulator, self.simulator.stage
        env = stage.outermost if isinstance(stage, PrivateStage) else stage.layers[0]
        reset = partial(env.reset, seed=seed) if accepts_keyword(env.reset, "seed") else env.reset
        result = simulator.with_mask("reset", reset)
        is_pair = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        simulator.observation, simulator.info = result if is_pair else (result, {})

    def may_change(self, path: Path) -> bool:
        return not self.simulator.layout.written.isdisjoint(name for _, name in path if isinstance(name, str))

    def has_native_state(self) -> bool:
        stage = self.simulator.stage
        if isinstance(stage, BorrowedStage):
            return not stage.is_in_python()
        return not self.simulator.layout.family.known and (
            stage.method == Replay.method or Snapshot(stage.layers).opaque
        )

    def fields(self, *, tables: bool = False) -> Fields:
        stage, roots = self.simulator.stage, self.roots()
        skip = {*map(id, roots), *(stage.constants if isinstance(stage, PrivateStage) and not tables else ())}
        own = [None if _is_stock_wrapper(root) else root for root in roots]
        return fields_of(own, skip, self._ignored, enters_native=isinstance(stage, PrivateStage))


def _is_stock_wrapper(layer: Any) -> bool:
    """What these keep, such as running means, follows from the observations and the rewards."""
    return isinstance(layer, gymnasium.Wrapper) and is_library(module_of(type(layer)))


class EnvSurveyor(Surveyor):
    def __init__(self, simulator: "EnvSimulator") -> None:
        super().__init__(simulator.name, is_fair=not simulator.streams.foresight)
        self._simulator = simulator
        self._variables = Reach(map(type, simulator.layout.layers), start=("reset",)).outside

    def _roots(self) -> list[Any]:
        return self._simulator.roots()

    def _rules(self) -> Any:
        """Also the variables that only a reset reads, and the attributes that have been added since."""
        simulator, varying = self._simulator, {path[1][1] for path in self._found.varying}
        read = [
            value
            for variable in self._variables
            if type(value := variable.read()) in (*SCALARS, tuple, list, dict)
        ]
        scalars = [
            (name, value)
            for role in simulator.layout.roles
            for name, value in attributes(role.layer).items()
            if type(value) in SCALARS and name not in varying and name not in INCIDENTAL
        ]
        return [simulator.stage.rules, simulator.shared.rules(), list(map(table_digest, read)), scalars]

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
                playground = EnvPlayground(twin)
                playground.may_draw_in_reset = not resets.names.isdisjoint(_DRAWS)
                yield playground
        finally:
            spaces.restore()

    def _survey(self) -> Survey:
        simulator = self._simulator
        found = super()._survey() if self._may_draw() else Survey()
        if self.is_fair and not found.has_seed and seeds_its_own_numbers(simulator):
            raise self.refusal("makes its random numbers from a seed that cannot be drawn anew")
        if self.is_fair and found.futures:
            self._take_for_state(found)
        return found

    def _may_draw(self) -> bool:
        """A library's family answers for its own draws, so only the code around it is in question."""
        layout = self._simulator.layout
        if not callable(getattr(layout.layers[0], "reset", None)):
            return False
        reach = Reach(layout.layers, start=("reset", "step")) if layout.family.known else None
        return reach is None or reach.calls_unread_code or not reach.names.isdisjoint({*_DRAWS, "np_random"})

    def _take_for_state(self, found: Survey) -> None:
        assert found.futures
        simulator = self._simulator
        paths = [future.path for future in found.futures.futures]
        for path in paths:
            if path[0][1] >= len(simulator.roots()):
                raise UnfitError(path, "it lies outside an object that is simulated in place")
            for role in simulator.layout.roles[path[0][1] :][:1]:
                role.tables.discard(path[1][1])
                role.ignored.discard(path[1][1])

    def _run(self, experiment: Callable[[Playground], T]) -> T:
        """In place, a reset could close the real simulator behind the object. So it runs in a fork."""
        simulator, here = self._simulator, super()._run
        if not isinstance(simulator.stage, BorrowedStage) or simulator.stage.is_in_python():
            return here(experiment)

        def answer() -> bytes:
            while True:
                try:
                    return bytes(cloudpickle.dumps(here(experiment)))
                except Outgrown:
                    pass
                except (UnfitError, ResetError) as error:
                    return pickle.dumps(error)

        with simulator.isolated():  # it puts back any file that the user's restore covers
            packed = ask_a_fork(answer, simulator.layout, _SURVEY_SECONDS)
        result = pickle.loads(packed) if packed else ResetError("its state lies outside Python")
        if isinstance(result, Exception):
            raise result
        return result  # type: ignore[no-any-return]
