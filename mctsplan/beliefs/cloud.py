"""Weighted particles, and one step of a particle filter."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.world import World
from mctsplan.search.hidden.sift import sift

_ROUNDS = 16
"""The most tries for each particle that is wanted."""


class Cloud(NamedTuple):
    particles: NDArray[Any]
    weights: NDArray[np.float64]
    """They sum to 1."""

    @classmethod
    def evenly(cls, particles: NDArray[Any]) -> "Cloud":
        return cls(particles, np.full(len(particles), 1 / len(particles)))

    def thinned(self, size: int, rng: np.random.Generator) -> "Cloud":
        return self if len(self.weights) <= size else Cloud.evenly(self.particles[self.draw(size, rng)])

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Places, in random order, each as often as its weight says to within one: systematic resampling."""
        marks = (np.arange(count) + rng.random()) / count
        places = np.searchsorted(np.cumsum(self.weights), marks, "right")
        return rng.permutation(np.minimum(places, np.flatnonzero(self.weights)[-1]).astype(np.int64))


class Event(NamedTuple):
    action: Any
    """A code or a vector; or STAY, or ANY."""
    percept: Any = None
    """None lets any observation pass."""


@dataclass
class Sifted:
    cloud: Cloud | None
    """The particles that agreed and go on."""
    endings: int
    """How many more agreed, and terminated."""
    share: float
    """Of the tries, the part that the cloud is worth."""
    evidence: float
    """The mean likelihood of the event, over the tries."""
    state_keys: NDArray[np.int64] = field(repr=False)
    percept_keys: NDArray[np.int64] = field(repr=False)


class Sifter:
    def __init__(self, world: World) -> None:
        self.world = world
        self.reseed(0)
        sift.call  # noqa: B018 - load it before any clock runs

    def reseed(self, *entropy: int) -> None:
        self.rng = np.random.default_rng(entropy)
        self.world.reseed(self.rng)

    def prior(self) -> Cloud:
        return Cloud.evenly(self.world.draw(self.world.size))

    def step(
        self,
        cloud: Cloud,
        event: Event,
        size: int,
        *,
        perturbs: int = 0,
        all_perturbed: bool = False,
        records: bool = False,
        once: bool = False,
    ) -> Sifted:
        """Up to `size` particles after the event. A parent that is reused is perturbed `perturbs` times."""
        sieve, adapter = self.world.sieve, self.world.adapter
        interface, parents = sieve.interface, adapter.slots_of(cloud.particles)
        arrays = {
            "parents": parents,
            "used": np.full(len(parents), all_perturbed),
            "order": cloud.draw(size, self.rng),
            "vector": np.zeros(interface.dimensions),
            "seen": np.zeros(interface.observation_size),
            "kept": np.empty((size, interface.state_words), np.int64),
            "weights": np.empty(size),
            "state_keys": np.empty(size * records, np.int64),
            "percept_keys": np.empty(size * records, np.int64),
        }
        sieve.action = 0 if np.ndim(event.action) else event.action
        sieve.conditions = event.percept is not None
        arrays["vector"][:] = event.action
        if sieve.conditions:
            arrays["seen"][:] = event.percept
        for name, array in arrays.items():
            sieve.point(name, array)
        sieve.parent_count, sieve.wanted = len(parents), size
        sieve.most_tries = size if once else max(size, 64) * _ROUNDS
        sieve.perturbations, sieve.record_room = perturbs, size * records
        with adapter.isolated():
            sift.call(sieve.address)

        keys = arrays["state_keys"][: sieve.recorded], arrays["percept_keys"][: sieve.recorded]
        if sieve.count == 0:
            return Sifted(None, sieve.endings, 0.0, 0.0, *keys)
        densities = arrays["weights"][: sieve.count]
        weights = densities / densities.max()
        weights /= weights.sum()
        after = Cloud(adapter.particles_in(arrays["kept"][: sieve.count]), weights)
        share, evidence = 1 / float(weights @ weights) / sieve.tries, float(densities.sum()) / sieve.tries
        return Sifted(after, sieve.endings, share, evidence, *keys)
