"""Finding particles again when none agrees with an observation, or finding that the model rules it out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.cloud import Cloud, Event, Sifter
from mctsplan.search.hidden.sift import ANY

_PERTURBATIONS = (1, 4, 16)
_SURVEYED_STEPS, _CONTROLS = 12, 3
_UNSEEN = 0.005
"""The share of the probability that a sample may have missed, and still count as complete."""
_MOST_MISSES = 3
"""A replay in Python is given up after so many events that nothing agrees with: each costs many tries."""


class Past(NamedTuple):
    events: Sequence[Event]
    start: Cloud | None
    """Where they start from, unless that is the model's prior."""


class Recovery(NamedTuple):
    cloud: Cloud | None
    """None where the event is ruled out, or ends the episode."""
    method: str = ""
    ends: bool = False
    ignores: bool = False
    """The cloud owes nothing to the event's observation."""


def recover(sifter: Sifter, cloud: Cloud, past: Past, event: Event, real: bool) -> Recovery:
    """`past` leads to `cloud`. A `real` event is known to have happened, and to leave the episode going."""
    size = sifter.world.size
    for times in _PERTURBATIONS if sifter.world.sieve.interface.perturb else ():
        if found := sifter.step(cloud, event, size, perturbs=times, all_perturbed=True).cloud:
            return Recovery(found, "perturbing its particles")

    for start in (past.start, None) if past.start else (None,):
        replayed, complete = _replay(sifter, start or sifter.prior(), past.events)
        last = sifter.step(replayed or cloud, event, size, perturbs=1, records=True)
        if last.cloud:
            return Recovery(last.cloud, "replaying the episode")
        if not real and last.endings:
            return Recovery(None, ends=True)
    is_exhaustive = past.start is None and complete and _is_complete(last.state_keys)
    if not real and (is_exhaustive or _is_foreign(sifter, cloud, event)):
        return Recovery(None)
    for start in (cloud, replayed or cloud):
        if found := sifter.step(start, Event(event.action), size, perturbs=1).cloud:
            return Recovery(found, "ignoring that observation", ignores=True)
    return Recovery(cloud, "ignoring that step", ignores=True) if real else Recovery(None)


def _replay(sifter: Sifter, cloud: Cloud, events: Sequence[Event]) -> tuple[Cloud | None, bool]:
    """Filter anew, passing over what nothing agrees with. Also say whether no possible state was missed."""
    size, complete, misses = sifter.world.size, True, 0
    for event in events:
        sifted = sifter.step(cloud, event, size, perturbs=1, records=complete)
        complete = complete and sifted.cloud is not None and _is_complete(sifted.state_keys)
        misses += sifted.cloud is None
        if misses == _MOST_MISSES and not sifter.world.adapter.traits.compiled:
            return None, False
        cloud = sifted.cloud or sifter.step(cloud, Event(event.action), size).cloud or cloud
    return cloud, complete


def _is_foreign(sifter: Sifter, cloud: Cloud, event: Event) -> bool:
    """Whether no state that random play finds gives the event, while some do give what the cloud expects.

    The second is a control: without it, a survey that merely fell short would rule the event out.
    """
    size, interface = sifter.world.size // 8, sifter.world.sieve.interface
    pools, wander = (
        [sifter.prior().thinned(size, sifter.rng)],
        Event(event.action if interface.dimensions else ANY),
    )
    while len(pools) < _SURVEYED_STEPS:
        pools.append(sifter.step(pools[-1], wander, size, perturbs=1).cloud or pools[0])

    def survey(sought: Event) -> list[NDArray[np.int64]] | None:
        """What each pool shows instead, or None if one agrees."""
        shown = []
        for pool in pools:
            sifted = sifter.step(pool, sought, size, perturbs=1, records=True)
            if sifted.cloud or sifted.endings:
                return None
            shown.append(sifted.percept_keys)
        return shown

    shown = survey(event)
    if shown is None or not (interface.find_likelihood or _is_saturated(shown)):
        return False
    for _ in range(_CONTROLS):
        is_legal = sifter.step(cloud, Event(event.action), 1, records=True, once=True).percept_keys.size
        if is_legal and survey(Event(event.action, sifter.world.adapter.arrays["observation"].copy())):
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
