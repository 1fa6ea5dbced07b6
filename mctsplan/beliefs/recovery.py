"""Finding particles again when none agrees with an observation, or finding that the model rules it out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.cloud import Cloud, Event, Filter
from mctsplan.search.hidden.sift import ANY

_PERTURBATIONS = (1, 4, 16)
_SURVEYED_STEPS = 12
_UNSEEN = 0.005
"""The share of the probability that a sample may have missed, and still count as complete."""


class Recovery(NamedTuple):
    cloud: Cloud | None
    """None where the event is ruled out."""
    method: str = ""
    ends: bool = False
    """The event is possible as the episode's last."""


def recover(
    sifter: Filter, cloud: Cloud, origin: Cloud, history: Sequence[Event], event: Event, real: bool
) -> Recovery:
    """`history` leads from `origin` to `cloud`. A `real` event is known to have happened, and to go on."""
    size = sifter.world.size
    for times in _PERTURBATIONS if sifter.world.sieve.port.perturb else ():
        if found := sifter.step(cloud, event, size, perturbs=times, all_perturbed=True).cloud:
            return Recovery(found, "perturbing its particles")

    replayed, complete = _replay(sifter, origin, history)
    last = sifter.step(replayed, event, size, perturbs=1, records=True)
    if last.cloud:
        return Recovery(last.cloud, "replaying the episode")
    if not real and last.endings:
        return Recovery(None, ends=True)
    if not real and (
        (complete and _is_complete(last.state_keys)) or _is_never_seen(sifter, origin, cloud, event)
    ):
        return Recovery(None)
    for start in (cloud, replayed):
        if found := sifter.step(start, Event(event.action), size, perturbs=1).cloud:
            return Recovery(found, "ignoring that observation")
    return Recovery(cloud, "ignoring that step") if real else Recovery(None)


def _replay(sifter: Filter, cloud: Cloud, history: Sequence[Event]) -> tuple[Cloud, bool]:
    """Filter anew, passing over what nothing agrees with. Also say whether no possible state was missed."""
    size, complete = sifter.world.size, True
    for event in history:
        sifted = sifter.step(cloud, event, size, perturbs=1, records=complete)
        complete = complete and sifted.cloud is not None and _is_complete(sifted.state_keys)
        cloud = sifted.cloud or sifter.step(cloud, Event(event.action), size).cloud or cloud
    return cloud, complete


def _is_never_seen(sifter: Filter, origin: Cloud, cloud: Cloud, event: Event) -> bool:
    """Whether the action gives other observations, and only those, in all states that random play finds."""
    size, port, keys = sifter.world.size, sifter.world.sieve.port, []
    wander = Event(event.action if port.dimensions else ANY)
    for pool in (origin, cloud):
        for _ in range(_SURVEYED_STEPS):
            sifted = sifter.step(pool, event, size // 8, perturbs=1, records=True)
            if sifted.cloud or sifted.endings:
                return False
            keys.append(sifted.percept_keys)
            pool = sifter.step(pool, wander, size // 8, perturbs=1).cloud or origin
    return bool(port.judge) or _singletons(np.concatenate(keys)) == 0


def _is_complete(keys: NDArray[np.int64]) -> bool:
    """The share of a sample that was drawn only once estimates what it has missed (Good 1953)."""
    return _singletons(keys) <= _UNSEEN * len(keys)


def _singletons(keys: NDArray[np.int64]) -> int:
    return int(np.sum(np.unique(keys, return_counts=True)[1] == 1))
