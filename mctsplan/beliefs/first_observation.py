"""Conditioning a belief on the first observation of an episode."""

import numpy as np

from mctsplan.beliefs.particles import Event, ParticleSet, ParticleStepper, StepResult
from mctsplan.beliefs.update_loop import STAY
from mctsplan.errors import ProblemError
from mctsplan.notices import notify

_MOST_POOLS, _SAMPLE = 16, 256
_ENOUGH = 1 / 8
"""Initial states are drawn until the effective size of those that agree is this share of the belief's."""


def tells_nothing(stepper: ParticleStepper, particles: ParticleSet, first: Event) -> bool:
    """Whether all initial states give the same observation: a placeholder, to which no likelihood applies."""
    size = len(particles.weights)
    if not stepper.dynamics.loop.interface.find_likelihood:
        agreeing = stepper.step(particles, first, size, once=True).particles
        return agreeing is not None and len(agreeing.weights) == size
    return len(np.unique(_observe_sample(stepper, particles).observation_keys)) == 1


def agreeing_with(stepper: ParticleStepper, pool: ParticleSet, first: Event, size: int) -> ParticleSet:
    """The states of `pool` that give the observation, with more drawn from the prior if they are too few."""
    states, weights, effective_size = [], [], 0.0
    for count in range(_MOST_POOLS):
        pool = stepper.prior() if count else pool
        tries = len(pool.weights)
        result = stepper.step(pool, first, tries, once=True)
        if result.particles:
            states.append(result.particles.states)
            weights.append(result.particles.weights * result.evidence * tries)
            effective_size += result.share * tries
        if effective_size >= size * _ENOUGH:
            break
    if not states:
        raise ProblemError(
            f"None of about {_MOST_POOLS * stepper.dynamics.size:,} initial states of "
            f"{stepper.dynamics.name} shows the first observation. Check it; or start from some that do, "
            "with Belief(model, states) or Belief(env, initial=...); or, if it is continuous, give its "
            "likelihood."
        )
    shares = np.concatenate(weights)
    return ParticleSet(np.concatenate(states), shares / shares.sum()).thinned(size, stepper.rng)


def warn_if_nothing_varies(stepper: ParticleStepper, particles: ParticleSet) -> None:
    """Warn if resets vary nothing hidden: hidden state that was set from outside is in every copy."""
    if len(particles.weights) < _SAMPLE:
        particles = ParticleSet.evenly(stepper.dynamics.draw(_SAMPLE))
    result = _observe_sample(stepper, particles)
    states, views = (len(np.unique(keys)) for keys in (result.state_keys, result.observation_keys))
    if states == views < _SAMPLE / 4:
        notify(
            f"Resets of {stepper.dynamics.name} vary nothing that the first observation does not show, so "
            "the belief starts out certain. If a secret was passed in or set from outside, the search sees "
            "the real one: draw it in reset(), or in Belief(env, initial=...)."
        )


def _observe_sample(stepper: ParticleStepper, particles: ParticleSet) -> StepResult:
    return stepper.step(particles, Event(STAY), _SAMPLE, records=True)
