"""Finding particles again when none agrees with an observation, or finding that the model rules it out."""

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
"""A replay in Python is given up after so many events that nothing agrees with: each costs many tries."""


class Past(NamedTuple):
    events: Sequence[Event]
    start: ParticleSet | None
    """Where they start from, unless that is the model's prior."""


class Recovery(NamedTuple):
    cloud: ParticleSet | None
    """None where the event is ruled out, or ends the episode."""
    method: str = ""
    ends: bool = False
    ignores: bool = False
    """The cloud owes nothing to the event's observation."""


def recover(stepper: ParticleStepper, cloud: ParticleSet, past: Past, event: Event, real: bool) -> Recovery:
    """`past` leads to `cloud`. A `real` event is known to have happened, and to leave the episode going."""
    size = stepper.dynamics.size
    for times in _PERTURBATIONS if stepper.dynamics.loop.interface.perturb else ():
        if found := stepper.step(cloud, event, size, perturbs=times, all_perturbed=True).cloud:
            return Recovery(found, "perturbing its particles")

    for start in (past.start, None) if past.start else (None,):
        replayed, complete = _replay(stepper, start or stepper.prior(), past.events)
        last = stepper.step(replayed or cloud, event, size, perturbs=1, records=True)
        if last.cloud:
            return Recovery(last.cloud, "replaying the episode")
        if not real and last.endings:
            return Recovery(None, ends=True)
    is_exhaustive = past.start is None and complete and _is_complete(last.state_keys)
    if not real and (is_exhaustive or _is_foreign(stepper, cloud, event)):
        return Recovery(None)
    for start in (cloud, replayed or cloud):
        if found := stepper.step(start, Event(event.action), size, perturbs=1).cloud:
            return Recovery(found, "ignoring that observation", ignores=True)
    return Recovery(cloud, "ignoring that step", ignores=True) if real else Recovery(None)


def _replay(
    stepper: ParticleStepper, cloud: ParticleSet, events: Sequence[Event]
) -> tuple[ParticleSet | None, bool]:
    """Filter anew, passing over what nothing agrees with. Also say whether no possible state was missed."""
    size, complete, misses = stepper.dynamics.size, True, 0
    for event in events:
        result = stepper.step(cloud, event, size, perturbs=1, records=complete)
        complete = complete and result.cloud is not None and _is_complete(result.state_keys)
        misses += result.cloud is None
        if misses == _MOST_MISSES and not stepper.dynamics.adapter.traits.compiled:
            return None, False
        cloud = result.cloud or stepper.step(cloud, Event(event.action), size).cloud or cloud
    return cloud, complete


def _is_foreign(stepper: ParticleStepper, cloud: ParticleSet, event: Event) -> bool:
    """Whether no state that random play finds gives the event, while some do give what the cloud expects.

    The second is a control: without it, a survey that merely fell short would rule the event out.
    """
    size, interface = stepper.dynamics.size // 8, stepper.dynamics.loop.interface
    pools, wander = (
        [stepper.prior().thinned(size, stepper.rng)],
        Event(event.action if interface.dimensions else ANY),
    )
    while len(pools) < _SURVEYED_STEPS:
        pools.append(stepper.step(pools[-1], wander, size, perturbs=1).cloud or pools[0])

    def survey(sought: Event) -> list[NDArray[np.int64]] | None:
        """What each pool shows instead, or None if one agrees."""
        shown = []
        for pool in pools:
            result = stepper.step(pool, sought, size, perturbs=1, records=True)
            if result.cloud or result.endings:
                return None
            shown.append(result.observation_keys)
        return shown

    shown = survey(event)
    if shown is None or not (interface.find_likelihood or _is_saturated(shown)):
        return False
    for _ in range(_CONTROLS):
        is_legal = stepper.step(cloud, Event(event.action), 1, records=True, once=True).observation_keys.size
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
