"""Running the survey of an environment: what it draws before using it, and what it hides."""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner, ResetError
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.survey import Survey
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor, T
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.episode_runner import EnvEpisodeRunner
from mctsplan.adapters.gymnasium.simulator.forking import ask_a_fork
from mctsplan.adapters.gymnasium.simulator.verification import reseeds, uses_jax_random
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.problem import retrying
from mctsplan.adapters.python_state.digests import INCIDENTAL, table_digest
from mctsplan.adapters.python_state.introspection import SCALARS, attributes
from mctsplan.adapters.python_state.random_streams import RandomStreams

_DRAWS = {"rvs", "integers", "permuted", "multivariate_hypergeometric", *random.__all__, *np.random.__all__}
_DRAWS -= {"seed"}
"""The functions and methods that draw random numbers."""
_SURVEY_SECONDS = 3.0
_FIXED_SEED = "makes its random numbers from a seed that cannot be drawn anew"


class EnvSurveyor(Surveyor):
    """Finds the future draws and the hidden state of an environment."""

    def __init__(self, simulator: EnvSimulator) -> None:
        super().__init__(simulator.name, is_fair=not simulator.streams.foresight)
        self._simulator, self._audits_seeds = simulator, False
        self._variables = Reach(map(type, simulator.stack.layers), start=("reset",)).outside

    def _roots(self) -> list[Any]:
        return self._simulator.roots()

    def _rules(self) -> Any:
        """The simulator's settings, the variables that only a reset reads, and constant scalar attributes."""
        simulator, varying = self._simulator, {path[1][1] for path in self._found.varying}
        varying |= INCIDENTAL | simulator.stack.public
        read = [
            value
            for variable in self._variables
            if type(value := variable.read()) in (*SCALARS, tuple, list, dict)
        ]
        scalars = [
            (name, value)
            for role in simulator.stack.roles
            for name, value in attributes(role.layer).items()
            if type(value) in SCALARS and name not in varying
        ]
        return [simulator.settings, list(map(table_digest, read)), scalars]

    @contextmanager
    def _runner(self) -> Iterator[EnvEpisodeRunner]:
        other = self._simulator.duplicate(RandomStreams(np.random.SeedSequence(0), foresight=False))
        if isinstance(other.snapshots, CloneRestore):
            other.snapshots.writes_fields = True
        resets = Reach(other.layers, start=("reset",))
        with other.resets_undone(resets), other.isolated():
            runner = EnvEpisodeRunner(other)
            runner.may_draw_in_reset = not resets.names.isdisjoint(_DRAWS)
            yield runner

    def _survey(self) -> Survey:
        self._audits_seeds = False  # until it is known whether a reset draws the seed
        found = super()._survey() if self._may_draw() else Survey()
        self._audits_seeds = self.is_fair and not found.has_seed
        self.audit()
        simulator = self._simulator
        if self._audits_seeds and not simulator.is_unseedable:
            is_keyed = simulator.deterministic and uses_jax_random(simulator.stack.reach)
            if is_keyed or reseeds(simulator):
                raise self.refusal(_FIXED_SEED)
        if self.is_fair and found.futures:
            self._take_for_state(found)
        return found

    def audit(self) -> None:
        """Refuse steps that make a generator, and yet draw from none that a search varies.

        Its seed is then the same as in the real step. A rare step may first do this during a search.
        """
        simulator = self._simulator
        is_suspect = self._audits_seeds and simulator.streams.has_new_generator
        if is_suspect and not (simulator.is_unseedable or simulator.snapshots.is_random()):
            raise self.refusal(_FIXED_SEED)

    def _may_draw(self) -> bool:
        """A profile covers a library's own draws, so then only the user's code is in question."""
        stack = self._simulator.stack
        if not callable(getattr(stack.layers[0], "reset", None)):
            return False
        reach = Reach(stack.layers, start=("reset", "step")) if stack.profile.known else None
        return reach is None or reach.calls_unread_code or not reach.names.isdisjoint({*_DRAWS, "np_random"})

    def _take_for_state(self, found: Survey) -> None:
        assert found.futures
        simulator = self._simulator
        paths = [future.path for future in found.futures.futures]
        for path in paths:
            if path[0][1] >= len(simulator.roots()):
                raise CannotRedrawError(path, "it lies outside an object that is simulated in place")
            for role in simulator.stack.roles[path[0][1] :][:1]:
                role.tables.discard(path[1][1])
                role.ignored.discard(path[1][1])

    def _run(self, experiment: Callable[[EpisodeRunner], T]) -> T:
        """A reset in place could close the real simulator behind the object, so it runs in a fork."""
        simulator, here = self._simulator, super()._run
        if not isinstance(simulator.snapshots, CloneRestore) or simulator.snapshots.is_in_python():
            return here(experiment)

        def answer() -> bytes:
            try:
                return bytes(cloudpickle.dumps(retrying(lambda: here(experiment))))
            except (CannotRedrawError, ResetError) as error:
                return pickle.dumps(error)

        with simulator.isolated():  # it puts back any file that the user's restore covers
            packed = ask_a_fork(answer, simulator.stack, _SURVEY_SECONDS)
        result = pickle.loads(packed) if packed else ResetError("its state lies outside Python")
        if isinstance(result, Exception):
            raise result
        return result  # type: ignore[no-any-return]
