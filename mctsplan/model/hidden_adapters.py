"""Adapters for problems whose state is hidden. Each rewind samples a state that the root may be in.

*Particles* are an array of states: rows of words for a compiled model, and snapshots in Python.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.adapter import Adapter
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.compiler import parts
from mctsplan.model.compiler.packing import pack
from mctsplan.model.definition import State, copy_state
from mctsplan.model.interface import ModelInterface
from mctsplan.model.observations import ObservationHashes, ObservationVectors
from mctsplan.model.python_adapter import Hooks, PythonAdapter
from mctsplan.model.simulator import Simulator, Source
from mctsplan.native.bits import mix


class HiddenAdapter(Adapter):
    """Adds observations and particles to an adapter."""

    observations: ObservationVectors

    def _use(self, observations: ObservationVectors) -> None:
        self.observations, self.interface.observation_size = observations, observations.size
        self.provide("observation", np.zeros(observations.size))

    def set_root_actions(self, legal: Any) -> None:
        """Say which actions the real state allows."""
        self.provide("root_legal", np.array(legal, np.int64))
        self.interface.root_legal_count = len(legal)

    def observed_bytes(self, viewer: int) -> bytes:
        self.interface.viewer = viewer
        self._serve(self.interface.observe)
        return self.arrays["observation"].tobytes()

    @abstractmethod
    def particles_of(self, states: list[Any]) -> NDArray[Any]: ...

    @abstractmethod
    def states_of(self, particles: NDArray[Any]) -> list[Any]:
        """Copies of the particles, in the form in which the user knows states."""

    @abstractmethod
    def set_particles(self, particles: NDArray[Any]) -> None:
        """Let simulations start from each of these in turn."""

    @abstractmethod
    def current_particle(self) -> NDArray[Any]:
        """The present state, as an array of one."""

    def slots_of(self, particles: NDArray[Any]) -> NDArray[np.int64]:
        """The particles as `load_state` takes them. This drops all saved states, and uses handles from 0."""
        return particles

    def particles_in(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        """The particles that `save_state` has written into these slots."""
        return slots


class HiddenCompiledAdapter(HiddenAdapter, CompiledAdapter):
    def __init__(
        self, interface: ModelInterface, source: Source, discount: float | None, checked: bool = False
    ) -> None:
        super().__init__(interface, source, discount, checked)
        self._use(ObservationVectors(source.model.observation_space, source.name))

    def _fill_interface(self) -> None:
        super()._fill_interface()
        self._program.load(
            self.interface, parts.hidden_state, self.observations.listed, title="'s observations"
        )

    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        particles = np.empty((len(states), len(self.root.words)), np.int64)
        for place, state in enumerate(states):
            packed = pack(vars(state), "state", self.root.layout) if isinstance(state, State) else None
            if not packed or packed.layout != self.root.layout or packed.shapes.data != self.root.shapes.data:
                raise ProblemError(
                    f"{state!r} is not a state of {self._rules.name}. Every state of a belief needs the "
                    f"fields, types and shapes of {self.unpack(self.root.words)}."
                )
            particles[place] = packed.words
        return particles

    def states_of(self, particles: NDArray[Any]) -> list[Any]:
        return list(map(self.unpack, particles))

    def set_particles(self, particles: NDArray[Any]) -> None:
        self.provide("particles", particles)
        self.interface.particle_count = len(particles)

    def current_particle(self) -> NDArray[Any]:
        return self.arrays["state"][None].copy()


class HiddenPythonAdapter(HiddenAdapter, PythonAdapter):
    def __init__(
        self, interface: ModelInterface, simulator: Simulator, hooks: Hooks, discount: float | None
    ) -> None:
        super().__init__(interface, simulator, hooks, discount)
        self._use(
            ObservationVectors(simulator.observation_space, simulator.name)
            if hooks.likelihood
            else ObservationHashes()
        )
        self._particles = objects([])

    def _functions(self) -> dict[str, Any]:
        hooks = self._hooks
        return super()._functions() | {
            "observe": self._observe,
            "find_likelihood": hooks.likelihood and partial(self._find_likelihood, hooks.likelihood),
            "perturb": hooks.perturb,
        }

    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        return objects([copy_state(state) for state in states])

    def states_of(self, particles: NDArray[Any]) -> list[Any]:
        return [self.simulator.state_in(snapshot) for snapshot in particles]

    def set_particles(self, particles: NDArray[Any]) -> None:
        self._particles, self.interface.particle_count = particles, len(particles)

    def current_particle(self) -> NDArray[Any]:
        return objects([self.simulator.save()])

    def slots_of(self, particles: NDArray[Any]) -> NDArray[np.int64]:
        self._saved = {handle: (snapshot, None) for handle, snapshot in enumerate(particles)}
        return np.arange(len(particles), dtype=np.int64)[:, None]

    def particles_in(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        return objects([self._saved[handle][0] for handle in slots[:, 0].tolist()])

    def _rewind(self) -> None:
        interface = self.interface
        if interface.particle_count:
            place = (interface.first_particle + interface.sample_number) % interface.particle_count
            self.simulator.load(self._particles[place])
        else:
            assert self._hooks.resample
            self.simulator.rewind()
            interface.sample_rng._state = mix(interface.future + interface.sample_number)
            self._hooks.resample(interface.sample_rng)
        interface.sample_number += 1

    def _observe(self) -> None:
        seen = self.simulator.seen_by(self.interface.viewer)
        self.arrays["observation"][:] = self.observations.encode(seen)

    def _find_likelihood(self, likelihood: Callable[[Any], Any]) -> None:
        seen = self.observations.decode(self.arrays["observation"])
        self.interface.likelihood = answers.likelihood(self.traits.name, likelihood(seen))


def objects(items: list[Any]) -> NDArray[Any]:
    """An array that holds each item whole, even one that is a sequence."""
    return np.fromiter(items, object, len(items))
