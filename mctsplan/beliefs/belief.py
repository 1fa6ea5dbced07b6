"""The belief that users hold: a particle filter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.problem import hidden_core
from mctsplan.beliefs.cloud import Cloud, Event, Filter
from mctsplan.beliefs.recovery import recover
from mctsplan.beliefs.sample import Sample
from mctsplan.beliefs.world import ModelWorld, World
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.definition import is_hidden, is_model, players_of, require_model
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.random import seed_sequence
from mctsplan.notices import notify
from mctsplan.search.hidden.sift import STAY
from mctsplan.validation import require_count

_SCARCE = 1 / 16
"""Once the observations have left this share of the first particles, copies are perturbed."""
_REMEMBERED = 64
"""A recovery replays between one and two times this many steps."""
_FIRST_DRAWS = 16


class Belief(Sample):
    """What the hidden state of `problem` may be: weighted states, which `update` moves on.

    Args:
        problem: A model that is `partially_observed`, or its environment.
        states, weights: Where it starts. By default, `size` draws of the model's `initial_state`.
        size: How many particles it keeps.
    """

    def __init__(
        self,
        problem: Any,
        states: Sequence[Any] | None = None,
        weights: Sequence[float] | None = None,
        *,
        size: int | None = None,
        seed: int | None = None,
    ) -> None:
        if size is not None:
            require_count("size", size, most=10**7)
        own, for_world = seed_sequence(seed).spawn(2)
        world = problem if isinstance(problem, World) else _world_of(problem, for_world)
        self._world, self._filter = world, Filter(world, np.random.default_rng(own))
        self._size, self._is_given = size or world.size, states is not None
        self._first = _checked_cloud(world, states, weights) or Cloud.evenly(world.draw(self._size))
        self._rules = world.binding.rules
        self._states: tuple[Any, ...] = ()
        self.reset()

    @property
    def states(self) -> tuple[Any, ...]:
        self._states = self._states or tuple(self._world.binding.states_of(self._cloud.particles))
        return self._states

    @property
    def weights(self) -> NDArray[np.float64]:
        return self._cloud.weights.copy()

    @property
    def recoveries(self) -> int:
        """How often in this episode it has run out of particles."""
        return self._recoveries

    def reset(self, observation: Any = UNKNOWN) -> None:
        """Go back to the start of an episode, whose first observation may be given."""
        world = self._world
        world.binding.sync()
        if world.binding.rules != self._rules and not self._is_given:
            self._first, self._rules = Cloud.evenly(world.draw(self._size)), world.binding.rules
        opening = None if observation is UNKNOWN else self._opening(observation)
        self._take(self._first if opening is None else self._agreeing_with(opening, observation))
        self._opened_by, self._support, self._recoveries = opening, 1.0, 0
        self._history: list[Event] = []
        self._checkpoints: list[Cloud] = []
        self._last: Event | None = None
        """An event that seems to have ended the episode."""

    def update(self, action: Any, observation: Any) -> None:
        """Take in an action and what was observed after it. If that raises, the belief is as it was."""
        self._update(action, observation, real=False)

    def __repr__(self) -> str:
        name = self._world.binding.traits.name
        return f"Belief({name}: {len(self):,} particles, {self._recoveries:,} recoveries)"

    @property
    def _is_prior(self) -> bool:
        return not (self._is_given or self._history or self._opened_by)

    def _update(self, action: Any, observation: Any, real: bool) -> None:
        """A `real` observation is known to have been made in an episode that goes on."""
        binding = self._world.binding
        event = Event(binding.traits.actions.encode(action), self._percept(observation, real))
        binding.sync()
        self._resume()
        if not self._absorb(event, real):
            raise ProblemError(
                f"By the rules of {binding.traits.name}, the action {action!r} and the observation "
                f"{observation!r} cannot follow what went before. Check both, and that no earlier step was "
                "left out. The belief is as it was."
            )

    def _absorb(self, event: Event, real: bool, may_end: bool = True) -> bool:
        sifted = self._filter.step(self._cloud, event, self._size, perturbs=int(self._support < _SCARCE))
        cloud, ends = sifted.cloud, sifted.endings > 0 and may_end and not real
        if cloud is None and not ends:
            cloud, method, ends = recover(self._filter, self._cloud, *self._past(), event, real)
            if cloud:
                self._recoveries += 1
                notify(
                    f"The belief about {self._world.binding.traits.name} ran out of particles, and "
                    f"recovered by {method}. belief.recoveries counts this; a larger size makes it rarer."
                )
        if cloud is None:
            self._last = event if ends and may_end else self._last
            return ends and may_end
        self._remember(event)
        self._take(cloud)
        self._support *= sifted.share
        return True

    def _resume(self, real: bool = False) -> None:
        """The episode goes on, so the particles that ended it were wrong."""
        if self._last and not self._absorb(self._last, real, may_end=False):
            raise ProblemError(
                f"The episode of {self._world.binding.traits.name} is already finished. Call reset() first."
            )
        self._last = None

    def _take(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._states = ()

    def _remember(self, event: Event) -> None:
        if self._history and len(self._history) % _REMEMBERED == 0:
            self._checkpoints = [*self._checkpoints[-1:], self._cloud]
            self._history = self._history[-_REMEMBERED:]
        self._history.append(event)

    def _past(self) -> tuple[Cloud, list[Event]]:
        """Where a replay starts, and the events from there."""
        if len(self._checkpoints) == 2:
            return self._checkpoints[0], self._history
        opening = [self._opened_by] if self._opened_by else []
        return Cloud.evenly(self._world.draw(self._world.size)), opening + self._history

    def _percept(self, observation: Any, real: bool = False) -> Any:
        world = self._world
        if observation is UNKNOWN or not (real or world.admits(observation)):
            given = (
                "No observation was given"
                if observation is UNKNOWN
                else f"{observation!r} is not an observation"
            )
            raise ProblemError(
                f"{given}. The belief about {world.binding.traits.name} needs what step() returned, a "
                f"member of {world.observation_space}. It is as it was."
            )
        return np.array(world.binding.percepts.encode(observation), np.float64)

    def _opening(self, observation: Any) -> Event | None:
        """None where every episode starts with the same observation, which then tells nothing."""
        event = Event(STAY, self._percept(observation, real=True))
        keys = self._filter.step(self._first, Event(STAY), min(self._size, 256), records=True).percept_keys
        return event if len(set(keys.tolist())) > 1 or len(keys) < 16 else None

    def _agreeing_with(self, opening: Event, observation: Any) -> Cloud:
        world, pool = self._world, self._first
        for _ in range(_FIRST_DRAWS):
            if cloud := self._filter.step(pool, opening, self._size).cloud:
                return cloud
            pool = Cloud.evenly(world.draw(world.size))
        raise ProblemError(
            f"None of {_FIRST_DRAWS * world.size:,} initial states of {world.binding.traits.name} shows the "
            f"first observation, {observation!r}. Give some that do: Belief(problem, states)."
        )


def _world_of(problem: Any, seed: np.random.SeedSequence) -> World:
    core = None if is_model(problem) else hidden_core(problem)
    model = core.model if core else problem
    require_model(model)
    if not is_hidden(model) or players_of(model) > 1:
        raise ProblemError(
            f"A Belief needs a model of one player that is partially_observed, and {type(model).__name__} is "
            "not one. Plan without it: a game redraws what is hidden through its resample method."
        )
    return ModelWorld(model, seed, compiled=True)


def _checked_cloud(world: World, states: Sequence[Any] | None, weights: Any) -> Cloud | None:
    if states is None and weights is None:
        return None
    if not isinstance(states, Sequence) or len(states) == 0:
        raise SettingError(f"states={states!r} is not valid. Give a list of one or more states.")
    try:
        shares = np.ones(len(states)) if weights is None else np.array(weights, np.float64)
    except (TypeError, ValueError):
        shares = np.zeros(0)
    if shares.shape != (len(states),) or not (
        np.isfinite(shares).all() and shares.min() >= 0 and shares.any()
    ):
        raise SettingError(
            f"weights={weights!r} is not valid. Give a number of at least 0 for each of the {len(states)} "
            "states, and not 0 for all."
        )
    return Cloud(world.binding.particles_of(list(states)), shares / shares.sum())
