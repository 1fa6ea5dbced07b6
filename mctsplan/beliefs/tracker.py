"""A planner's side of a belief: it follows the episode, and deals its states to the search."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.problem import Wishes, hidden_core
from mctsplan.beliefs.belief import Belief
from mctsplan.beliefs.sample import Deals
from mctsplan.beliefs.witness import ModelWitness, Witness
from mctsplan.beliefs.world import ModelWorld, World
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.definition import is_hidden, is_model, players_of
from mctsplan.model.hidden_bindings import HiddenBinding
from mctsplan.model.port import Port
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.bits import mix
from mctsplan.native.random import seeded
from mctsplan.search.hidden.follow import history_key

_SAMPLES = 256
"""The states that a decision draws from a belief of the user's own kind."""
_SHOWN_DEALS = 1000
_history_key = history_key.py_func  # type: ignore[attr-defined]


def tracker_for(problem: Any, belief: Any, wishes: Wishes, seed: np.random.SeedSequence) -> "Tracker | None":
    """None where nothing is hidden, or the problem itself redraws what is."""
    core = None if is_model(problem) else hidden_core(problem)
    model = core.model if core else problem
    if core:
        wishes.refuse_access("an environment whose state is hidden")
    is_own = (core or is_model(problem)) and is_hidden(model)
    if belief is None and (not is_own or hasattr(model, "resample")):
        return None
    if not is_own or players_of(model) > 1:
        raise SettingError(
            "belief= is for a partially_observed model of one player, or its environment. Leave it out."
        )
    for_world, own = seed.spawn(2)
    world = ModelWorld(model, for_world, compiled=wishes.fast_lane and not wishes.hooks)
    witness = ModelWitness(problem, core) if core else Witness()
    return Tracker(world, witness, problem if core else None, belief, own)


class Tracker:
    def __init__(
        self, world: World, witness: Witness, env: Any, belief: Any, seed: np.random.SeedSequence
    ) -> None:
        self._world, self._witness, self._env = world, witness, env
        self._rng, self._draws = np.random.default_rng(seed), seeded(seed)
        self._clock: tuple[int, int] | None = None
        """Where the environment stood when the belief last followed it; None before it has started."""
        self._is_fresh = False
        """Whether the user has just supplied the belief, for an episode that may be yet to start."""
        self._key = 0
        self._events: list[tuple[Any, Any]] = []
        """Those since the key was last brought up to date."""
        self.belief: Any = Belief(world, seed=int(self._rng.integers(2**63))) if belief is None else None
        if belief is not None:
            self.replace(belief)

    def replace(self, belief: Any) -> None:
        """Take a belief about the present state."""
        if not all(callable(getattr(belief, name, None)) for name in ("sample", "update")):
            raise SettingError(
                f"belief={belief!r} is not valid. Give a mctsplan.Belief, or an object with the methods "
                "sample(rng) and update(action, observation)."
            )
        if isinstance(belief, Belief) and belief._world is not self._world:
            self._world.binding.particles_of(belief._world.binding.states_of(belief._cloud.particles[:1]))
        self.belief, self._key, clock = belief, mix(self._key + 1), self._witness.clock()
        is_prior = isinstance(belief, Belief) and belief._is_prior
        self._clock = None if is_prior or clock is None or clock[0] == 0 else clock
        self._is_fresh = not is_prior

    def bind(self, port: Port, wishes: Wishes) -> HiddenBinding:
        return self._world.bind(port, self._env, wishes)

    def reset(self) -> None:
        self._clock, self._is_fresh = None, False
        if hasattr(self.belief, "reset"):
            self.belief.reset()
        self._key = mix(self._key + 1)

    def advance(self, action: Any, observation: Any) -> None:
        witness, binding = self._witness, self._world.binding
        code, clock = binding.traits.actions.encode(action), witness.clock()
        self._require_in_step(clock, 1)
        if witness.contradicts(observation):
            raise ProblemError(
                f"{observation!r} is not what {binding.traits.name} shows after that step, which is "
                f"{witness.observation()!r}. Pass what step() returned. The belief is as it was."
            )
        real = witness.observation()
        observation = observation if real is UNKNOWN else real
        if not isinstance(self.belief, Belief):
            self.belief.update(action, observation)
        elif not witness.has_ended():
            self.belief._update(action, observation, real=real is not UNKNOWN)
        self._clock, self._is_fresh = clock, False
        self._events.append((code, observation))

    def deal(self, binding: HiddenBinding, observation: Any) -> None:
        """Give the search the belief's states, and the key of the history that led to them."""
        self._require_in_step(self._witness.clock(), 0, observation)
        for code, seen in self._events:
            percept = np.clip(np.array(binding.percepts.encode(seen), np.float64), -(2.0**62), 2.0**62)
            action = -1 if binding.port.dimensions else code
            self._key = _history_key(mix(self._key ^ action), percept.tolist(), len(percept))
        self._events.clear()
        binding.assume(self._particles(binding))
        binding.offer(self._witness.legal())
        binding.port.root_key, binding.port.deals = self._key, 0

    def _particles(self, binding: HiddenBinding) -> NDArray[Any]:
        belief = self.belief
        if not isinstance(belief, Belief):
            return binding.particles_of([belief.sample(self._draws) for _ in range(_SAMPLES)])
        belief._resume(real=self._env is not None)
        cloud, holder = belief._cloud, belief._world.binding
        particles = cloud.particles[cloud.draw(max(len(cloud.weights), belief._size), self._rng)]
        return (
            particles if type(holder) is type(binding) else binding.particles_of(holder.states_of(particles))
        )

    def _require_in_step(self, clock: tuple[int, int] | None, due: int, first: Any = UNKNOWN) -> None:
        """Raise unless the environment is `due` steps ahead of the belief. Start the belief if need be."""
        if clock is None:
            return
        (episode, steps), name = clock, self._world.binding.traits.name
        if (self._clock is None or self._clock[0] != episode) and steps == due:
            self._start(self._witness.observation() if due == 0 else UNKNOWN, first)
            self._clock = episode, 0
        ahead = steps - (self._clock[1] if self._clock and self._clock[0] == episode else 0)
        if ahead > due:
            raise ProblemError(
                f"{name} has taken {ahead - due:,} step{'s' * (ahead - due > 1)} of which the planner has "
                "not heard, and its state is hidden. Call planner.advance(action, observation) after every "
                "step; or start a new episode, or set planner.belief. The belief is as it was."
            )
        if ahead < due:
            raise ProblemError(
                f"advance() was called, and {name} has not taken another step. Call it once after each "
                "env.step(). The belief is as it was."
            )

    def _start(self, seen: Any, given: Any) -> None:
        self._events.clear()
        self._key = mix(self._key + 1)
        if isinstance(self.belief, Belief) and not self._is_fresh:
            self.belief.reset(given if seen is UNKNOWN else seen)
        elif self._clock is not None and hasattr(self.belief, "reset"):
            self.belief.reset()
        self._is_fresh = False


def sample_deals(binding: HiddenBinding) -> Deals:
    """What a problem that redraws its hidden state may be in. It moves no generator of the search."""
    deals, particles = binding.port.deals, []
    with binding.isolated():
        for _ in range(_SHOWN_DEALS):
            binding.rewind()
            particles.append(binding.particle())
    binding.port.deals = deals
    return Deals(binding.states_of(np.concatenate(particles)))
