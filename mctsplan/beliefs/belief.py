"""`Belief`, the public face of the particle filter."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.kinds import problem_of
from mctsplan.beliefs.dynamics import Dynamics, ModelDynamics
from mctsplan.beliefs.env_dynamics import EnvDynamics
from mctsplan.beliefs.first_observation import warn_if_nothing_varies
from mctsplan.beliefs.particle_filter import ParticleFilter
from mctsplan.beliefs.particles import ParticleSet
from mctsplan.beliefs.weighted_states import WeightedStates
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.definition import is_hidden, players_of
from mctsplan.model.simulator import UNKNOWN
from mctsplan.validation import given_functions, require_count


class Belief(WeightedStates):
    """What the hidden state of `problem` may be: weighted states, which `update` moves on.

    Args:
        problem: A model that is `partially_observed`, or a Gymnasium environment.
        states, weights: Where a belief about a model starts. By default, at draws of its `initial_state`.
        size: How many particles it keeps.
        seed: Without one, it takes that of the planner that it is given to.
        initial: `f(env, rng) -> observation` puts a private copy of the environment, just reset, into a
            possible initial state. By default the reset alone does.
        likelihood: `f(env, observation) -> density` in such a copy, for continuous observations.
        perturb: `f(env, rng)` makes a small random change to what is hidden in it.
    """

    def __init__(
        self,
        problem: Any,
        states: Sequence[Any] | None = None,
        weights: Sequence[float] | None = None,
        *,
        size: int | None = None,
        seed: int | None = None,
        initial: Callable[[Any, np.random.Generator], Any] | None = None,
        likelihood: Callable[[Any, Any], float] | None = None,
        perturb: Callable[[Any, np.random.Generator], Any] | None = None,
    ) -> None:
        if size is not None:
            require_count("size", size, most=10**7)
        functions = given_functions(initial=initial, likelihood=likelihood, perturb=perturb)
        dynamics = problem if isinstance(problem, Dynamics) else _dynamics_of(problem, functions)
        self._filter = ParticleFilter(dynamics, _checked_particles(dynamics, states, weights), size, seed)
        self._shown: tuple[ParticleSet | None, tuple[Any, ...]] = None, ()
        if isinstance(dynamics, EnvDynamics) and not (initial or likelihood):
            warn_if_nothing_varies(self._filter.stepper, self._filter.state.particles)

    @property
    def states(self) -> tuple[Any, ...]:
        """Copies of the states that it holds; for an environment, unwrapped ones."""
        with lock_of(self):
            particles = self._filter.state.particles
            if self._shown[0] is not particles:
                self._shown = particles, tuple(self._filter.dynamics.adapter.states_of(particles.states))
            return self._shown[1]

    @property
    def weights(self) -> NDArray[np.float64]:
        return self._filter.state.particles.weights.copy()

    @property
    def recoveries(self) -> int:
        """How often in this episode it has run out of particles."""
        return self._filter.state.recoveries

    def reset(self, observation: Any = UNKNOWN) -> None:
        """Go back to the start of an episode, whose first observation may be given."""
        with lock_of(self):
            self._filter.reset(observation)

    def update(self, action: Any, observation: Any) -> None:
        """Take in an action and what was observed after it. If that raises, the belief is as it was."""
        with lock_of(self):
            self._filter.follow()
            self._filter.update(action, observation)

    def __repr__(self) -> str:
        name = self._filter.dynamics.name
        return f"Belief({name}: {len(self):,} particles, {self.recoveries:,} recoveries)"

    def _copy_at(self, place: int) -> Any:
        with lock_of(self):
            return self._filter.dynamics.adapter.states_of(self._filter.state.particles.states[[place]])[0]


def filter_of(belief: Belief) -> ParticleFilter:
    """The filter inside a belief, for the planner's use."""
    return belief._filter


def lock_of(belief: Any) -> AbstractContextManager[Any]:
    """What a thread holds while it steps a belief's particles, or searches from them."""
    return belief._filter.dynamics.lock if isinstance(belief, Belief) else nullcontext()


def _dynamics_of(given: Any, functions: dict[str, Any]) -> Dynamics:
    problem = problem_of(given)
    model = problem.model if problem.plays_its_model() else None
    if problem.env is not None and (functions or not is_hidden(model)):
        return EnvDynamics(problem.env, functions)
    name = type(given if model is None else model).__name__
    if not is_hidden(model) or players_of(model) > 1:
        raise ProblemError(
            f"A Belief needs a model of one player that is partially_observed, and {name} is not one. Plan "
            "without it: a game redraws what is hidden through its resample method."
        )
    for function in functions:
        raise SettingError(f"{function}= is for environments. Make it a method of {name}, or give states.")
    return ModelDynamics(model, compiled=True)


def _checked_particles(dynamics: Dynamics, states: Sequence[Any] | None, weights: Any) -> ParticleSet | None:
    if states is None and weights is None:
        return None
    if not isinstance(states, Sequence) or len(states) == 0:
        raise SettingError(f"states={states!r} is not valid. Give a list of one or more states.")
    try:
        shares = np.ones(len(states)) if weights is None else np.array(weights, np.float64)
    except (TypeError, ValueError):
        shares = np.zeros(0)
    if shares.shape != (len(states),) or not (np.isfinite(shares) & (shares >= 0)).all() or not shares.any():
        raise SettingError(
            f"weights={weights!r} is not valid. Give a number of at least 0 for each of the {len(states)} "
            "states, and not 0 for all."
        )
    return ParticleSet(dynamics.particles_of(list(states)), shares / shares.sum())
