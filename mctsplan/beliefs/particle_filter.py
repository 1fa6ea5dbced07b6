"""The particle filter behind a `Belief`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.dynamics import Dynamics, Since
from mctsplan.beliefs.first_observation import agreeing_with, tells_nothing
from mctsplan.beliefs.particles import Event, ParticleSet, ParticleStepper
from mctsplan.beliefs.recovery import History, recover
from mctsplan.beliefs.update_loop import STAY
from mctsplan.beliefs.updater import BeliefUpdater
from mctsplan.errors import ProblemError
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.random import seed_sequence
from mctsplan.notices import notify

_SCARCE = 1 / 16
"""Once only this share of the first particles has survived, reused particles are perturbed."""
# Each kind of work is seeded afresh, so that neither a search nor an error changes later results.
_DRAWING, _FIRST_OBSERVATION, _STEPPING = range(3)


@dataclass(frozen=True, eq=False)
class FilterState:
    """All that a filter knows. It is replaced whole, so an update that raises changes nothing."""

    particles: ParticleSet
    history: History
    resets: int
    steps: int = 0
    support: float = 1.0
    """The share of the first particles that has survived all observations."""
    recoveries: int = 0
    first_observation: Any = None
    ending: Event | None = None
    """The last event, if it seems to have ended the episode. The particles are then those before it."""

    def after(self, event: Event, particles: ParticleSet) -> "FilterState":
        return replace(self, particles=particles, history=self.history.then(event, self.particles))


class ParticleFilter(BeliefUpdater):
    """A bootstrap filter. It keeps the recent history, which it replays if it runs out of particles."""

    def __init__(
        self, dynamics: Dynamics, given: ParticleSet | None, size: int | None, seed: int | None
    ) -> None:
        self.dynamics, self.stepper, self.size = dynamics, ParticleStepper(dynamics), size or dynamics.size
        self._given, self._is_seeded = given, seed is not None
        self._seed = int(seed_sequence(seed).generate_state(1, np.uint64)[0])
        self._prior: tuple[int, ParticleSet] | None = None
        """The initial particles, with the digest of the rules that they were drawn under."""
        self.state = self._started(0)

    @property
    def steps(self) -> int:  # type: ignore[override]
        return self.state.steps

    @property
    def resets(self) -> int:  # type: ignore[override]
        return self.state.resets

    @property
    def version(self) -> object:  # type: ignore[override]
        return self.state

    @property
    def is_prior(self) -> bool:
        return self._given is None and self.steps == 0 and self.state.first_observation is None

    def adopt_seed(self, seed: int) -> None:
        """Use a planner's seed, unless the filter was given one."""
        if not self._is_seeded:
            self._seed, self._is_seeded, self._prior = seed, True, None
            if self.steps == 0:
                self.state = self._conditioned(self._started(self.resets), self.state.first_observation)

    def is_same(self, observation: Any, other: Any) -> bool:
        """Whether two observations agree, but for rounding."""
        pair = self._encode(observation), self._encode(other)
        return np.allclose(*pair, 1e-4) if self.stepper.interface.find_likelihood else np.array_equal(*pair)

    def was_last(self, action: Any, observation: Any) -> bool:
        event = self._event(action, observation)
        last = self.state.ending or next(reversed(self.state.history.events), None)
        return last is not None and all(map(np.array_equal, event, last))

    def forget_start(self) -> None:
        self._given = None

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> None:
        edit, state = self.dynamics.follow(since, env), self.state
        if state.steps == 0 and self._prior and not self._given:
            if self._prior[0] != self.dynamics.adapter.rules:
                self.state = self._started(state.resets)
                with suppress(ProblemError):  # the observation may not fit the new parameters
                    self.state = self._conditioned(self.state, state.first_observation)
        elif edit:
            events, *sets = state.history
            now, *earlier = (
                one and one._replace(states=edit(one.states)) for one in (state.particles, *sets)
            )
            assert now
            self.state = replace(state, particles=now, history=History(events, *earlier))

    def reset(self, observation: Any = UNKNOWN) -> None:
        self.dynamics.follow()
        encoded = None if observation is UNKNOWN else self._encode(observation)
        self.state = self._conditioned(self._started(self.resets + 1), encoded)

    def observe_first(self, observation: Any) -> None:
        encoded = self._encode(observation)
        if not np.array_equal(encoded, self.state.first_observation):
            self.state = self._conditioned(self._started(self.resets), encoded)

    def update(self, action: Any, observation: Any, *, real: bool = False, new_episode: bool = False) -> None:
        dynamics, event = self.dynamics, self._event(action, observation)
        dynamics.adapter.sync()
        before = self._started(self.resets + 1) if new_episode else self._resumed(real)
        is_valid = real or dynamics.is_observation(observation)
        after = self._after(before, event, real, may_recover=is_valid)
        if after is None and is_valid:
            raise self._impossible(before.particles, action, observation)
        if after is None:
            raise self._invalid(observation)
        self.state = replace(after, steps=before.steps + 1)

    def finish(self, action: Any, observation: Any, *, new_episode: bool = False) -> None:
        event = self._event(action, observation)
        before = self._started(self.resets + 1) if new_episode else self.state
        self.state = replace(before, steps=before.steps + 1, ending=event)

    def sample(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        self.state = self._resumed(goes_on)
        particles, own = self.state.particles, self.dynamics.adapter
        places = particles.draw(max(len(particles.weights), self.size), rng)
        if type(own) is type(dynamics.adapter):
            return particles.states[places]
        return dynamics.particles_of(own.states_of(particles.states))[places]

    def _started(self, resets: int) -> FilterState:
        """The state at the start of an episode, before any observation."""
        adapter = self.dynamics.adapter
        adapter.sync()
        if self._given:
            return FilterState(self._given, History((), self._given), resets)
        if self._prior is None or self._prior[0] != adapter.rules:
            self.stepper.reseed(self._seed, _DRAWING)
            self._prior = adapter.rules, ParticleSet.evenly(self.dynamics.draw(self.size))
        return FilterState(self._prior[1], History(), resets)

    def _conditioned(self, state: FilterState, encoded: Any) -> FilterState:
        """That state after the first observation, if there is one."""
        state, event = replace(state, first_observation=encoded), Event(STAY, encoded)
        self.stepper.reseed(self._seed, _FIRST_OBSERVATION, state.resets)
        if encoded is None or tells_nothing(self.stepper, state.particles, event):
            return state
        if self._given:
            if particles := self.stepper.step(state.particles, event, self.size).particles:
                return state.after(event, particles)
            state = self._recovered(state, "drawing initial states")
        return state.after(event, agreeing_with(self.stepper, state.particles, event, self.size))

    def _resumed(self, real: bool) -> FilterState:
        """The present state. If the last event seemed to end the episode, redo it as one that did not."""
        if self.state.ending is None:
            return self.state
        state = self._after(replace(self.state, ending=None), self.state.ending, real, may_end=False)
        if state is None:
            raise ProblemError(
                f"The episode of {self.dynamics.name} is already finished. Call reset() first."
            )
        return state

    def _after(
        self, state: FilterState, event: Event, real: bool, *, may_end: bool = True, may_recover: bool = True
    ) -> FilterState | None:
        """The state after an event, or None if the rules exclude that event."""
        stepper, may_end = self.stepper, may_end and not real
        if not may_recover and self.stepper.interface.find_likelihood:
            return None  # an observation outside its space is believed only if a particle shows the same
        stepper.reseed(self._seed, _STEPPING, state.resets, state.steps)
        result = stepper.step(state.particles, event, self.size, perturbs=int(state.support < _SCARCE))
        if result.particles:
            return replace(state.after(event, result.particles), support=state.support * result.share)
        if result.endings and may_end:
            return replace(state, ending=event)
        if not may_recover:
            return None
        found = recover(stepper, state.particles, state.history, event, real)
        if found.particles is None:
            return replace(state, ending=event) if found.ends and may_end else None
        used = Event(event.action) if found.ignores else event
        state = replace(self._recovered(state, found.method), support=0.0)
        return state.after(used, found.particles.thinned(self.size, stepper.rng))

    def _recovered(self, state: FilterState, method: str) -> FilterState:
        notify(
            f"The belief about {self.dynamics.name} ran out of particles, and recovered by {method}. "
            "belief.recoveries counts this; a larger size makes it rarer."
        )
        return replace(state, recoveries=state.recoveries + 1)

    def _event(self, action: Any, observation: Any) -> Event:
        return Event(self.dynamics.adapter.traits.actions.encode(action), self._encode(observation))

    def _encode(self, observation: Any) -> NDArray[np.float64]:
        if observation is not UNKNOWN:
            with suppress(TypeError, ValueError, OverflowError, ProblemError):
                encoded = np.array(self.dynamics.adapter.observations.encode(observation), np.float64)
                if np.isfinite(encoded).all():
                    return encoded
        raise self._invalid(observation)

    def _invalid(self, observation: Any) -> ProblemError:
        given = (
            "No observation was given" if observation is UNKNOWN else f"{observation!r} is not an observation"
        )
        return ProblemError(
            f"{given}. The belief about {self.dynamics.name} needs what reset() or step() returned, "
            f"a member of {self.dynamics.observation_space}. It is as it was."
        )

    def _impossible(self, particles: ParticleSet, action: Any, observation: Any) -> ProblemError:
        code = self.dynamics.adapter.traits.actions.encode(action)
        tried = self.stepper.step(particles, Event(code), self.size, once=True)
        if not (tried.particles or tried.endings):
            return ProblemError(
                f"{action!r} is not legal in any state that {self.dynamics.name} may be in. Give the action "
                "that was played, and leave out no step. The belief is as it was."
            )
        return ProblemError(
            f"By the rules of {self.dynamics.name}, the action {action!r} and the observation "
            f"{observation!r} cannot follow what went before. Check both, and that no earlier step was left "
            "out. The belief is as it was."
        )
