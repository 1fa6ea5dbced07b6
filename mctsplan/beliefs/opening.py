"""The start of an episode: what its first observation says about the initial state."""

import numpy as np

from mctsplan.beliefs.cloud import Cloud, Event, Sifted, Sifter
from mctsplan.errors import ProblemError
from mctsplan.notices import notify
from mctsplan.search.hidden.sift import STAY

_MOST_POOLS, _GLANCE = 16, 256
_ENOUGH = 1 / 8
"""More initial states are drawn until those that agree are worth this share of a belief's size."""


def tells_nothing(sifter: Sifter, cloud: Cloud, opening: Event) -> bool:
    """Whether all initial states show the same. A likelihood does not apply to such a placeholder."""
    size = len(cloud.weights)
    if not sifter.world.sieve.interface.find_likelihood:
        agreeing = sifter.step(cloud, opening, size, once=True).cloud
        return agreeing is not None and len(agreeing.weights) == size
    return len(np.unique(_glance(sifter, cloud).percept_keys)) == 1


def agreeing_with(sifter: Sifter, pool: Cloud, opening: Event, size: int) -> Cloud:
    """Sift `pool`, and then further draws from the prior while too few agree."""
    particles, weights, worth = [], [], 0.0
    for count in range(_MOST_POOLS):
        pool = sifter.prior() if count else pool
        tries = len(pool.weights)
        sifted = sifter.step(pool, opening, tries, once=True)
        if sifted.cloud:
            particles.append(sifted.cloud.particles)
            weights.append(sifted.cloud.weights * sifted.evidence * tries)
            worth += sifted.share * tries
        if worth >= size * _ENOUGH:
            break
    if not particles:
        raise ProblemError(
            f"None of about {_MOST_POOLS * sifter.world.size:,} initial states of {sifter.world.name} shows "
            "the first observation. Check it; or start from some that do, with Belief(model, states) or "
            "Belief(env, initial=...); or, if it is continuous, give its likelihood."
        )
    shares = np.concatenate(weights)
    return Cloud(np.concatenate(particles), shares / shares.sum()).thinned(size, sifter.rng)


def warn_if_nothing_varies(sifter: Sifter, cloud: Cloud) -> None:
    """A secret that an environment was given would be the real one in every copy."""
    if len(cloud.weights) < _GLANCE:
        cloud = Cloud.evenly(sifter.world.draw(_GLANCE))
    sifted = _glance(sifter, cloud)
    states, views = (len(np.unique(keys)) for keys in (sifted.state_keys, sifted.percept_keys))
    if states == views < _GLANCE / 4:
        notify(
            f"Resets of {sifter.world.name} vary nothing that the first observation does not show, so the "
            "belief starts out certain. If a secret was passed in or set from outside, the search sees the "
            "real one: draw it in reset(), or in Belief(env, initial=...)."
        )


def _glance(sifter: Sifter, cloud: Cloud) -> Sifted:
    return sifter.step(cloud, Event(STAY), _GLANCE, records=True)
