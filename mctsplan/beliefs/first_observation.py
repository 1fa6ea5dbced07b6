"""The start of an episode: what its first observation says about the initial state."""

import numpy as np

from mctsplan.beliefs.particles import Event, ParticleSet, ParticleStepper, StepResult
from mctsplan.beliefs.update_loop import STAY
from mctsplan.errors import ProblemError
from mctsplan.notices import notify

_MOST_POOLS, _GLANCE = 16, 256
_ENOUGH = 1 / 8
"""More initial states are drawn until those that agree are worth this share of a belief's size."""


def tells_nothing(stepper: ParticleStepper, cloud: ParticleSet, opening: Event) -> bool:
    """Whether all initial states show the same. A likelihood does not apply to such a placeholder."""
    size = len(cloud.weights)
    if not stepper.dynamics.loop.interface.find_likelihood:
        agreeing = stepper.step(cloud, opening, size, once=True).cloud
        return agreeing is not None and len(agreeing.weights) == size
    return len(np.unique(_glance(stepper, cloud).observation_keys)) == 1


def agreeing_with(stepper: ParticleStepper, pool: ParticleSet, opening: Event, size: int) -> ParticleSet:
    """Sift `pool`, and then further draws from the prior while too few agree."""
    particles, weights, worth = [], [], 0.0
    for count in range(_MOST_POOLS):
        pool = stepper.prior() if count else pool
        tries = len(pool.weights)
        result = stepper.step(pool, opening, tries, once=True)
        if result.cloud:
            particles.append(result.cloud.particles)
            weights.append(result.cloud.weights * result.evidence * tries)
            worth += result.share * tries
        if worth >= size * _ENOUGH:
            break
    if not particles:
        raise ProblemError(
            f"None of about {_MOST_POOLS * stepper.dynamics.size:,} initial states of "
            f"{stepper.dynamics.name} shows "
            "the first observation. Check it; or start from some that do, with Belief(model, states) or "
            "Belief(env, initial=...); or, if it is continuous, give its likelihood."
        )
    shares = np.concatenate(weights)
    return ParticleSet(np.concatenate(particles), shares / shares.sum()).thinned(size, stepper.rng)


def warn_if_nothing_varies(stepper: ParticleStepper, cloud: ParticleSet) -> None:
    """A secret that an environment was given would be the real one in every copy."""
    if len(cloud.weights) < _GLANCE:
        cloud = ParticleSet.evenly(stepper.dynamics.draw(_GLANCE))
    result = _glance(stepper, cloud)
    states, views = (len(np.unique(keys)) for keys in (result.state_keys, result.observation_keys))
    if states == views < _GLANCE / 4:
        notify(
            f"Resets of {stepper.dynamics.name} vary nothing that the first observation does not show, "
            "so the "
            "belief starts out certain. If a secret was passed in or set from outside, the search sees the "
            "real one: draw it in reset(), or in Belief(env, initial=...)."
        )


def _glance(stepper: ParticleStepper, cloud: ParticleSet) -> StepResult:
    return stepper.step(cloud, Event(STAY), _GLANCE, records=True)
