"""Weighted particles, and one step of a particle filter."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.dynamics import Dynamics
from mctsplan.beliefs.update_loop import update_particles

_ROUNDS = 16
"""The most tries for each particle that is wanted."""


class ParticleSet(NamedTuple):
    """States in the adapter's own form, and weights that sum to 1."""

    states: NDArray[Any]
    weights: NDArray[np.float64]

    @classmethod
    def evenly(cls, particles: NDArray[Any]) -> "ParticleSet":
        return cls(particles, np.full(len(particles), 1 / len(particles)))

    def thinned(self, size: int, rng: np.random.Generator) -> "ParticleSet":
        return self if len(self.weights) <= size else ParticleSet.evenly(self.states[self.draw(size, rng)])

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Systematic resampling: shuffled indices, each as frequent as its weight says, to within one."""
        marks = (np.arange(count) + rng.random()) / count
        places = np.searchsorted(np.cumsum(self.weights), marks, "right")
        return rng.permutation(np.minimum(places, np.flatnonzero(self.weights)[-1]).astype(np.int64))


class Event(NamedTuple):
    """An action and the observation after it, both encoded."""

    action: Any
    """A code or a vector; or STAY, or ANY."""
    observation: Any = None
    """None agrees with any observation."""


@dataclass
class StepResult:
    """The particles after an event, and statistics of the attempts to find them."""

    particles: ParticleSet | None
    """Those that agreed with the observation and did not end the episode; None if there are none."""
    endings: int
    """How many agreed but ended the episode."""
    share: float
    """The effective sample size, as a share of the tries."""
    evidence: float
    """The mean likelihood of the event, over the tries."""
    state_keys: NDArray[np.int64] = field(repr=False)
    observation_keys: NDArray[np.int64] = field(repr=False)


class ParticleStepper:
    """Runs the compiled update loop on particle sets."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.interface = dynamics, dynamics.loop.interface
        self.reseed(0)
        update_particles.call  # noqa: B018 - load it before any clock runs

    def reseed(self, *entropy: int) -> None:
        self.rng = np.random.default_rng(entropy)
        self.dynamics.reseed(self.rng)

    def prior(self) -> ParticleSet:
        return ParticleSet.evenly(self.dynamics.draw(self.dynamics.size))

    def step(
        self,
        particles: ParticleSet,
        event: Event,
        size: int,
        *,
        perturbs: int = 0,
        all_perturbed: bool = False,
        records: bool = False,
        once: bool = False,
    ) -> StepResult:
        """Up to `size` particles after the event.

        Args:
            perturbs: How often to perturb a particle that is used again, or with `all_perturbed`, any.
            records: Also return the keys of the first tries' states and observations.
            once: Make only `size` tries, however few agree.
        """
        loop, adapter = self.dynamics.loop, self.dynamics.adapter
        interface, parents = loop.interface, adapter.slots_of(particles.states)
        arrays = {
            "parents": parents,
            "used": np.full(len(parents), all_perturbed),
            "order": particles.draw(size, self.rng),
            "vector": np.zeros(interface.dimensions),
            "seen": np.zeros(interface.observation_size),
            "kept": np.empty((size, interface.state_words), np.int64),
            "weights": np.empty(size),
            "state_keys": np.empty(size * records, np.int64),
            "observation_keys": np.empty(size * records, np.int64),
        }
        loop.action = 0 if np.ndim(event.action) else event.action
        loop.conditions = event.observation is not None
        arrays["vector"][:] = event.action
        if loop.conditions:
            arrays["seen"][:] = event.observation
        for name, array in arrays.items():
            loop.point(name, array)
        loop.parent_count, loop.wanted = len(parents), size
        loop.most_tries = size if once else max(size, 64) * _ROUNDS
        loop.perturbations, loop.record_room = perturbs, size * records
        with adapter.isolated():
            update_particles.call(loop.address)

        keys = arrays["state_keys"][: loop.recorded], arrays["observation_keys"][: loop.recorded]
        if loop.count == 0:
            return StepResult(None, loop.endings, 0.0, 0.0, *keys)
        densities = arrays["weights"][: loop.count]
        weights = densities / densities.max()
        weights /= weights.sum()
        after = ParticleSet(adapter.particles_in(arrays["kept"][: loop.count]), weights)
        share, evidence = 1 / float(weights @ weights) / loop.tries, float(densities.sum()) / loop.tries
        return StepResult(after, loop.endings, share, evidence, *keys)
