"""A particle filter. All that it knows is one immutable track, so a step that fails changes nothing."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.beliefs.dynamics import Dynamics, Since
from mctsplan.beliefs.first_observation import agreeing_with, tells_nothing
from mctsplan.beliefs.particles import Event, ParticleSet, ParticleStepper
from mctsplan.beliefs.recovery import Past, recover
from mctsplan.beliefs.update_loop import STAY
from mctsplan.beliefs.updater import BeliefUpdater
from mctsplan.errors import ProblemError
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.random import seed_sequence
from mctsplan.notices import notify

_SCARCE = 1 / 16
"""Once the observations have left this share of the first particles, copies are perturbed."""
_REMEMBERED = 64
"""A recovery replays at most twice this many steps."""
# Each piece of work has a seed of its own, so neither a search nor an error moves the others.
_DRAWING, _OPENING, _STEPPING = range(3)


@dataclass(frozen=True, eq=False)
class FilterState:
    cloud: ParticleSet
    past: Past
    resets: int
    steps: int = 0
    checkpoint: ParticleSet | None = None
    """Where the first `_REMEMBERED` events of the past lead."""
    support: float = 1.0
    recoveries: int = 0
    first_percept: Any = None
    ending: Event | None = None
    """The last event, if it seems to have ended the episode. The cloud is then the one before it."""

    def after(self, event: Event, cloud: ParticleSet) -> "FilterState":
        (events, start), checkpoint = self.past, self.checkpoint
        if len(events) == 2 * _REMEMBERED:
            events, start = events[_REMEMBERED:], checkpoint
        if len(events) == _REMEMBERED:
            checkpoint = self.cloud
        return replace(self, cloud=cloud, past=Past((*events, event), start), checkpoint=checkpoint)


class ParticleFilter(BeliefUpdater):
    def __init__(
        self, dynamics: Dynamics, given: ParticleSet | None, size: int | None, seed: int | None
    ) -> None:
        self.dynamics, self.stepper, self.size = dynamics, ParticleStepper(dynamics), size or dynamics.size
        self._given, self._is_seeded = given, seed is not None
        self._seed = int(seed_sequence(seed).generate_state(1, np.uint64)[0])
        self._prior: tuple[int, ParticleSet] | None = None
        """With the rules that it was drawn under."""
        self.track = self._started(0)

    @property
    def steps(self) -> int:  # type: ignore[override]
        return self.track.steps

    @property
    def resets(self) -> int:  # type: ignore[override]
        return self.track.resets

    @property
    def version(self) -> object:  # type: ignore[override]
        return self.track

    @property
    def is_prior(self) -> bool:
        return self._given is None and self.steps == 0 and self.track.first_percept is None

    def lend_seed(self, seed: int) -> None:
        """Take a planner's seed, for want of one of its own."""
        if not self._is_seeded:
            self._seed, self._is_seeded, self._prior = seed, True, None
            if self.steps == 0:
                self.track = self._opened(self._started(self.resets), self.track.first_percept)

    def is_same(self, observation: Any, other: Any) -> bool:
        """Whether two observations agree, but for rounding."""
        percepts = self._percept(observation), self._percept(other)
        return bool(
            np.allclose(*percepts, 1e-4)
            if self.dynamics.loop.interface.find_likelihood
            else np.array_equal(*percepts)
        )

    def was_last(self, action: Any, observation: Any) -> bool:
        event = self.dynamics.adapter.traits.actions.encode(action), self._percept(observation)
        last = self.track.ending or next(reversed(self.track.past.events), None)
        return last is not None and all(map(np.array_equal, event, last))

    def forget_start(self) -> None:
        self._given = None

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> None:
        amend, track = self.dynamics.follow(since, env), self.track
        if track.steps == 0 and self._prior and not self._given:
            if self._prior[0] != self.dynamics.adapter.rules:
                self.track = self._started(track.resets)
                with suppress(ProblemError):  # that observation was of a start under the old parameters
                    self.track = self._opened(self.track, track.first_percept)
        elif amend:
            clouds = track.cloud, track.past.start, track.checkpoint
            cloud, start, checkpoint = (
                one and one._replace(particles=amend(one.particles)) for one in clouds
            )
            assert cloud
            self.track = replace(
                track, cloud=cloud, past=Past(track.past.events, start), checkpoint=checkpoint
            )

    def reset(self, observation: Any = UNKNOWN) -> None:
        self.dynamics.follow()
        percept = None if observation is UNKNOWN else self._percept(observation)
        self.track = self._opened(self._started(self.resets + 1), percept)

    def open(self, observation: Any) -> None:
        percept = self._percept(observation)
        if not np.array_equal(percept, self.track.first_percept):
            self.track = self._opened(self._started(self.resets), percept)

    def update(self, action: Any, observation: Any, *, real: bool = False, anew: bool = False) -> None:
        dynamics = self.dynamics
        event = Event(dynamics.adapter.traits.actions.encode(action), self._percept(observation))
        dynamics.adapter.sync()
        before = self._started(self.resets + 1) if anew else self._resumed(real)
        is_admitted = real or dynamics.admits(observation)
        after = self._after(before, event, real, may_recover=is_admitted)
        if after is None:
            raise (
                self._refusal(before.cloud, action, observation) if is_admitted else self._misfit(observation)
            )
        self.track = replace(after, steps=before.steps + 1)

    def finish(self, action: Any, observation: Any, *, anew: bool = False) -> None:
        event = Event(self.dynamics.adapter.traits.actions.encode(action), self._percept(observation))
        before = self._started(self.resets + 1) if anew else self.track
        self.track = replace(before, steps=before.steps + 1, ending=event)

    def deal(self, dynamics: Dynamics, rng: np.random.Generator, goes_on: bool) -> NDArray[Any]:
        self.track = self._resumed(goes_on)
        cloud, own = self.track.cloud, self.dynamics.adapter
        places = cloud.draw(max(len(cloud.weights), self.size), rng)
        if type(own) is type(dynamics.adapter):
            return cloud.particles[places]
        return dynamics.particles_of(own.states_of(cloud.particles))[places]

    def _started(self, resets: int) -> FilterState:
        adapter = self.dynamics.adapter
        adapter.sync()
        if self._given:
            return FilterState(self._given, Past((), self._given), resets)
        if self._prior is None or self._prior[0] != adapter.rules:
            self.stepper.reseed(self._seed, _DRAWING)
            self._prior = adapter.rules, ParticleSet.evenly(self.dynamics.draw(self.size))
        return FilterState(self._prior[1], Past((), None), resets)

    def _opened(self, track: FilterState, percept: Any) -> FilterState:
        track, event = replace(track, first_percept=percept), Event(STAY, percept)
        self.stepper.reseed(self._seed, _OPENING, track.resets)
        if percept is None or tells_nothing(self.stepper, track.cloud, event):
            return track
        if self._given:
            if cloud := self.stepper.step(track.cloud, event, self.size).cloud:
                return track.after(event, cloud)
            track = self._recovered(track, "drawing initial states")
        return track.after(event, agreeing_with(self.stepper, track.cloud, event, self.size))

    def _resumed(self, real: bool) -> FilterState:
        """The episode goes on, so the particles that ended it were wrong."""
        if self.track.ending is None:
            return self.track
        track = self._after(replace(self.track, ending=None), self.track.ending, real, may_end=False)
        if track is None:
            raise ProblemError(
                f"The episode of {self.dynamics.name} is already finished. Call reset() first."
            )
        return track

    def _after(
        self, track: FilterState, event: Event, real: bool, *, may_end: bool = True, may_recover: bool = True
    ) -> FilterState | None:
        """None if the event is ruled out."""
        stepper, may_end = self.stepper, may_end and not real
        if not may_recover and self.dynamics.loop.interface.find_likelihood:
            return None  # an observation outside its space is believed only if a particle shows the same
        stepper.reseed(self._seed, _STEPPING, track.resets, track.steps)
        result = stepper.step(track.cloud, event, self.size, perturbs=int(track.support < _SCARCE))
        if result.cloud:
            return replace(track.after(event, result.cloud), support=track.support * result.share)
        if result.endings and may_end:
            return replace(track, ending=event)
        if not may_recover:
            return None
        found = recover(stepper, track.cloud, track.past, event, real)
        if found.cloud is None:
            return replace(track, ending=event) if found.ends and may_end else None
        heeded = Event(event.action) if found.ignores else event
        track = self._recovered(track, found.method).after(
            heeded, found.cloud.thinned(self.size, stepper.rng)
        )
        return replace(track, support=0.0)

    def _recovered(self, track: FilterState, method: str) -> FilterState:
        notify(
            f"The belief about {self.dynamics.name} ran out of particles, and recovered by {method}. "
            "belief.recoveries counts this; a larger size makes it rarer."
        )
        return replace(track, recoveries=track.recoveries + 1)

    def _percept(self, observation: Any) -> NDArray[np.float64]:
        if observation is not UNKNOWN:
            with suppress(TypeError, ValueError, OverflowError, ProblemError):
                percept = np.array(self.dynamics.adapter.observations.encode(observation), np.float64)
                if np.isfinite(percept).all():
                    return percept
        raise self._misfit(observation)

    def _misfit(self, observation: Any) -> ProblemError:
        given = (
            "No observation was given" if observation is UNKNOWN else f"{observation!r} is not an observation"
        )
        return ProblemError(
            f"{given}. The belief about {self.dynamics.name} needs what reset() or step() returned, "
            f"a member of {self.dynamics.observation_space}. It is as it was."
        )

    def _refusal(self, cloud: ParticleSet, action: Any, observation: Any) -> ProblemError:
        code = self.dynamics.adapter.traits.actions.encode(action)
        tried = self.stepper.step(cloud, Event(code), self.size, once=True)
        if not (tried.cloud or tried.endings):
            return ProblemError(
                f"{action!r} is not legal in any state that {self.dynamics.name} may be in. Give the action "
                "that was played, and leave out no step. The belief is as it was."
            )
        return ProblemError(
            f"By the rules of {self.dynamics.name}, the action {action!r} and the observation "
            f"{observation!r} "
            "cannot follow what went before. Check both, and that no earlier step was left out. The belief "
            "is as it was."
        )
