"""Adapters for problems whose state is hidden. Each rewind samples a state that the root may be in.

*Particles* are an array of states: rows of words for a compiled model, and snapshots in Python.
"""

import marshal
import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.adapter import Adapter
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.compiler import parts
from mctsplan.model.compiler.packing import pack
from mctsplan.model.counters import Clock
from mctsplan.model.definition import State, copy_state
from mctsplan.model.features import FLOAT, places_in
from mctsplan.model.interface import ModelInterface, invoke
from mctsplan.model.observations import ObservationHashes, ObservationVectors, plain_parts, without
from mctsplan.model.python_adapter import Hooks, PythonAdapter
from mctsplan.model.simulator import Simulator, Source
from mctsplan.native.bits import mix
from mctsplan.native.jit import entry

MOST_RANGES = 8


@dataclass(frozen=True)
class Abstraction:
    """What can be left out of a problem's states and observations with little or no change to its rules."""

    fields: tuple[Any, ...]
    parts: tuple[int, ...]
    """Of the observation."""
    states: int = 0
    """How many were seen without those fields."""
    bounds: dict[Any, list[float]] = field(default_factory=dict)
    """For the fields of which only the range counts: where one range ends and the next begins."""
    clock: Clock | None = None
    """The whole number that counts the steps, if it ends the episode."""


def in_ranges(value: Any, bounds: list[float] | None) -> Any:
    """The range that a number lies in, or those of a list's numbers."""
    if type(value) is list:
        return [in_ranges(item, bounds) for item in value]
    return bisect_left(bounds, value) if bounds and type(value) in (int, float) else value


class HiddenAdapter(Adapter):
    """Adds observations and particles to an adapter."""

    observations: ObservationVectors
    abstraction: Abstraction | None = None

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

    def seed_steps(self, seed: int, quickly: bool = False) -> None:
        """Let the random numbers of the next steps depend on `seed` alone.

        `quickly` is how searches do it, which misses a generator until it has been seen to draw.
        """
        self.interface.env_rng._state = seed

    @abstractmethod
    def fields(self) -> dict[Hashable, Any]:
        """The present state in parts, by name."""

    @abstractmethod
    def observed_parts(self) -> list[Any]:
        """The present observation, as plain values."""

    def use_abstraction(self, abstraction: Abstraction) -> None:
        """Make the interface's `classify` ready."""
        self.abstraction = abstraction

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

    @abstractmethod
    def load_particle(self, particle: NDArray[Any]) -> None:
        """Go back to what `current_particle` gave."""

    def slots_of(self, particles: NDArray[Any]) -> NDArray[np.int64]:
        """The particles as `load_state` takes them. This drops all saved states, and uses handles from 0."""
        return particles

    def particles_in(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        """The particles that `save_state` has written into these slots."""
        return slots


@entry
def _classify_compiled(interface: ModelInterface) -> None:
    key = 0
    for word in range(interface.state_words):
        value, bounds = interface.state[word], interface.word_bounds + word * MOST_RANGES
        if bounds[0] < math.inf:
            number, value = np.int64(value).view(np.float64), 0
            while value < MOST_RANGES and bounds[value] < number:
                value += 1
        if interface.keeps_word[word]:
            key = mix(key + word ^ value)
    interface.key, interface.viewer, interface.steps_to_end = key, 0, 0
    if interface.clock_stride:
        left = interface.clock_end - interface.state[interface.clock_word]
        interface.steps_to_end = left // interface.clock_stride
    invoke(interface, interface.observe)
    for part in range(interface.observation_size):
        if not interface.keeps_part[part]:
            interface.observation[part] = 0.0


class HiddenCompiledAdapter(HiddenAdapter, CompiledAdapter):
    def __init__(
        self, interface: ModelInterface, source: Source, discount: float | None, checked: bool = False
    ) -> None:
        super().__init__(interface, source, discount, checked)
        self._use(ObservationVectors(source.model.observation_space, source.name))

    @cached_property
    def _real_words(self) -> list[int]:
        return [first // 64 for first, *kind in places_in(self.root).tolist() if kind == [64, FLOAT]]

    def _fill_interface(self) -> None:
        vars(self).pop("_real_words", None)
        super()._fill_interface()
        self._program.load(
            self.interface, parts.hidden_state, self.observations.listed, title="'s observations"
        )

    def fields(self) -> dict[Hashable, Any]:
        """They are its words."""
        words = self.arrays["state"]
        return dict(enumerate(words.tolist())) | {at: words.view(float).item(at) for at in self._real_words}

    def observed_parts(self) -> list[Any]:
        return list(np.frombuffer(self.observed_bytes(0)).tolist())

    def use_abstraction(self, abstraction: Abstraction) -> None:
        super().use_abstraction(abstraction)
        interface = self.interface
        self.provide("keeps_word", ~np.isin(np.arange(interface.state_words), abstraction.fields))
        self.provide("keeps_part", ~np.isin(np.arange(interface.observation_size), abstraction.parts))
        bounds = np.full((interface.state_words, MOST_RANGES), math.inf)
        for word, own in abstraction.bounds.items():
            bounds[word, : len(own)] = own
        self.provide("word_bounds", bounds)
        (word,), rate, end = abstraction.clock or Clock((0,), 0, 0)
        interface.clock_word, interface.clock_stride, interface.clock_end = word, round(rate), round(end)
        interface.classify = _classify_compiled.address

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

    def load_particle(self, particle: NDArray[Any]) -> None:
        self.arrays["state"][:] = particle[0]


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
            "classify": self._classify,
        }

    def seed_steps(self, seed: int, quickly: bool = False) -> None:
        super().seed_steps(seed)
        (self.simulator.seed_steps if quickly else self.simulator.reseed)(seed % 2**63)

    def fields(self) -> dict[Hashable, Any]:
        layers, fields = self.outline() or (), dict[Hashable, Any]()
        for place, layer in enumerate(layers):
            for name, value in layer.items() if type(layer) is dict else [("", layer)]:
                fields[place, name] = value
        return fields if dict in map(type, layers) else {"key": self.simulator.key()}

    def observed_parts(self) -> list[Any]:
        return plain_parts(self.simulator.seen_by(0))

    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        return objects([copy_state(state) for state in states])

    def states_of(self, particles: NDArray[Any]) -> list[Any]:
        return [self.simulator.state_in(snapshot) for snapshot in particles]

    def set_particles(self, particles: NDArray[Any]) -> None:
        self._particles, self.interface.particle_count = particles, len(particles)

    def current_particle(self) -> NDArray[Any]:
        return objects([self.simulator.save()])

    def load_particle(self, particle: NDArray[Any]) -> None:
        self.simulator.load(particle[0])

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

    def _classify(self) -> None:
        interface, abstraction, fields = self.interface, self.abstraction, self.fields()
        assert abstraction
        interface.steps_to_end = (abstraction.clock and abstraction.clock.steps_left(fields)) or 0
        for name in abstraction.fields:
            fields.pop(name, None)
        for name, bounds in abstraction.bounds.items():
            fields[name] = in_ranges(fields.get(name), bounds)
        interface.key = _digest(fields) - 2**63
        self.arrays["observation"][:] = _digest(without(self.observed_parts(), abstraction.parts)) >> 12

    def _find_likelihood(self, likelihood: Callable[[Any], Any]) -> None:
        seen = self.observations.decode(self.arrays["observation"])
        self.interface.likelihood = answers.likelihood(self.traits.name, likelihood(seen))


def _digest(plain: Any) -> int:
    return xxhash.xxh3_64_intdigest(marshal.dumps(plain, 2))  # later formats tell equal objects apart


def objects(items: list[Any]) -> NDArray[Any]:
    """An array that holds each item whole, even one that is a sequence."""
    return np.fromiter(items, object, len(items))
