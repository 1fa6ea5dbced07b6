"""Recovering from particle deprivation: no particle agrees with an observation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.particles import Event, ParticleSet, ParticleStepper
from mctsplan.beliefs.update_loop import ANY

_PERTURBATIONS = (1, 4, 16)
_SURVEYED_STEPS, _CONTROLS = 12, 3
_UNSEEN = 0.005
"""The share of the probability that a sample may have missed, and still count as complete."""
_MOST_MISSES = 3
"""A replay in Python gives up after this many events that no particle agrees with, since each is slow."""
_REMEMBERED = 64
"""A recovery replays at most twice this many steps."""


class History(NamedTuple):
    """The recent events of an episode."""

    events: Sequence[Event] = ()
    start: ParticleSet | None = None
    """The particles before the first of them, or None for the model's prior."""
    checkpoint: ParticleSet | None = None
    """The particles after the first `_REMEMBERED` of them, from which a later history will start."""

    def then(self, event: Event, before: ParticleSet) -> "History":
        events, start, checkpoint = self
        if len(events) == 2 * _REMEMBERED:
            events, start = events[_REMEMBERED:], checkpoint
        return History((*events, event), start, before if len(events) == _REMEMBERED else checkpoint)


class Recovery(NamedTuple):
    """The particles that were found, and words for how."""

    particles: ParticleSet | None
    """None if the event is impossible, or if it `ends` the episode."""
    method: str = ""
    ends: bool = False
    ignores: bool = False
    """Whether the event's observation had to be ignored."""


def recover(
    stepper: ParticleStepper, particles: ParticleSet, history: History, event: Event, real: bool
) -> Recovery:
    """Try perturbing, then replaying the history, and last ignoring the observation.

    `history` leads to `particles`. A `real` event is known to have happened without ending the episode.
    """
    size = stepper.dynamics.size
    for times in _PERTURBATIONS if stepper.interface.perturb else ():
        if found := stepper.step(particles, event, size, perturbs=times, all_perturbed=True).particles:
            return Recovery(found, "perturbing its particles")

    for start in (history.start, None) if history.start else (None,):
        replayed, complete = _replay(stepper, start or stepper.prior(), history.events)
        last = stepper.step(replayed or particles, event, size, perturbs=1, records=True)
        if last.particles:
            return Recovery(last.particles, "replaying the episode")
        if not real and last.endings:
            return Recovery(None, ends=True)
    is_exhaustive = history.start is None and complete and _is_complete(last.state_keys)
    if not real and (is_exhaustive or _is_impossible(stepper, particles, event)):
        return Recovery(None)
    for start in (particles, replayed or particles):
        if found := stepper.step(start, Event(event.action), size, perturbs=1).particles:
            return Recovery(found, "ignoring that observation", ignores=True)
    return Recovery(particles, "ignoring that step", ignores=True) if real else Recovery(None)


def _replay(
    stepper: ParticleStepper, particles: ParticleSet, events: Sequence[Event]
) -> tuple[ParticleSet | None, bool]:
    """Filter the events again, skipping any that nothing agrees with. Also say if no state was missed."""
    size, complete, misses = stepper.dynamics.size, True, 0
    for event in events:
        result = stepper.step(particles, event, size, perturbs=1, records=complete)
        complete = complete and result.particles is not None and _is_complete(result.state_keys)
        misses += result.particles is None
        if misses == _MOST_MISSES and not stepper.dynamics.adapter.traits.compiled:
            return None, False
        particles = (
            result.particles or stepper.step(particles, Event(event.action), size).particles or particles
        )
    return particles, complete


def _is_impossible(stepper: ParticleStepper, particles: ParticleSet, event: Event) -> bool:
    """Whether none of the states that random play finds can give the event.

    As a control, those states must be able to give the observations that the particles predict. Otherwise
    random play may simply not have gone far enough.
    """
    size, interface = stepper.dynamics.size // 8, stepper.interface
    pools = [stepper.prior().thinned(size, stepper.rng)]
    random_step = Event(event.action if interface.dimensions else ANY)
    while len(pools) < _SURVEYED_STEPS:
        pools.append(stepper.step(pools[-1], random_step, size, perturbs=1).particles or pools[0])

    def survey(sought: Event) -> list[NDArray[np.int64]] | None:
        """The keys of each pool's observations, or None if any state gives the event."""
        shown = []
        for pool in pools:
            result = stepper.step(pool, sought, size, perturbs=1, records=True)
            if result.particles or result.endings:
                return None
            shown.append(result.observation_keys)
        return shown

    shown = survey(event)
    if shown is None or not (interface.find_likelihood or _is_saturated(shown)):
        return False
    for _ in range(_CONTROLS):
        is_legal = stepper.step(
            particles, Event(event.action), 1, records=True, once=True
        ).observation_keys.size
        if is_legal and survey(Event(event.action, stepper.dynamics.adapter.arrays["observation"].copy())):
            return False
    return True


def _is_saturated(samples: list[NDArray[np.int64]]) -> bool:
    """Whether each key came up several times, and the later samples brought no new one."""
    keys, earlier = np.concatenate(samples), np.concatenate(samples[: len(samples) // 2])
    return _singletons(keys) == 0 and bool(np.isin(keys, earlier).all())


def _is_complete(keys: NDArray[np.int64]) -> bool:
    """The share of a sample that was drawn only once estimates what it has missed (Good 1953)."""
    return _singletons(keys) <= _UNSEEN * len(keys)


def _singletons(keys: NDArray[np.int64]) -> int:
    return int(np.sum(np.unique(keys, return_counts=True)[1] == 1))
