"""Running the survey of a model: what its state holds of future draws, and what it hides."""

from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.global_state import resets_undone
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner
from mctsplan.adapters.gymnasium.futures.fields import Fields, fields_of
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.survey import Survey
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor
from mctsplan.adapters.models.simulator import STEP_METHODS
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import SnapshotError
from mctsplan.model.definition import copy_state
from mctsplan.model.generators import reseed
from mctsplan.model.guards.contents import generators_in
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random
from mctsplan.side_effects import no_side_effects, simulated

_STARTS, _LONGEST_EPISODE = 12, 64


class ModelEpisodeRunner(EpisodeRunner):
    most_steps = _LONGEST_EPISODE
    may_draw_in_reset = False  # `initial_state` takes no options that could change what it draws

    def __init__(self, model: Any) -> None:
        self._rules, self._rng, self._roots = Rules(model), Random(0), [SimpleNamespace(state=None)]

    @property
    def _state(self) -> Any:
        return self._roots[0].state

    def rewind(self) -> None:
        self.reset(0)

    def reset(self, seed: int, *, again: bool = False) -> None:
        self._roots[0].state = self._rules.model.initial_state(Random(seed))

    def roots(self) -> list[Any]:
        return self._roots

    def fields(self, *, tables: bool = False) -> Fields:
        return fields_of(self._roots, (), ())

    def seen(self) -> Any:
        return self._rules.model.observe(self._state)

    def choose(self, rng: np.random.Generator) -> Any:
        return self._rules.any_action(self._state, Random(int(rng.integers(2**53))))

    def allows(self, action: Any) -> bool:
        return not self._rules.masked or action in self._rules.legal(self._state)

    def _step(self, action: Any) -> tuple[Any, bool]:
        return self._rules.step(self._state, action, self._rng)

    def save(self) -> Any:
        return copy_state(self._state)

    def load(self, saved: Any) -> None:
        self._roots[0].state = copy_state(saved)

    def reseed(self, seed: int) -> None:
        self._rng = Random(seed)
        for generator in generators_in(self._state):
            reseed(generator, [self._rng.integers(2**53) for _ in range(2)])


class ModelSurveyor(Surveyor):
    """Finds the future draws and the hidden state of a model whose `observe` shows only part of its state."""

    remedies = (
        "declare partially_observed = True, which gives the planner a belief= and takes no foresight=True"
    )

    def __init__(self, model: Any) -> None:
        super().__init__(type(model).__name__)
        self._model = model

    def _runner(self) -> AbstractContextManager[EpisodeRunner]:
        return nullcontext(ModelEpisodeRunner(self._model))

    def _roots(self) -> list[Any]:
        return []

    @simulated
    def _survey(self) -> Survey:
        model = self._model
        name, reach = type(model).__name__, Reach([model], start=(*STEP_METHODS, "initial_state", "observe"))
        with (
            no_side_effects(name),
            resets_undone(reach, [model], name, RandomStreams(np.random.SeedSequence(0), False)),
        ):
            starts = {digest(model.initial_state(Random(seed))) for seed in range(_STARTS)}
            return super()._survey() if len(starts) > 1 else Survey()

    def refuse(self, found: Survey) -> SnapshotError:
        assert found.futures
        path = found.futures.futures[0].path
        return self.cannot_redraw(CannotRedrawError(path, "the search of a model takes its state as it is"))
