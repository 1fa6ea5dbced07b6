"""Planning in a PettingZoo AEC environment. A step is an action, and the last steps of agents that leave."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from mctsplan.adapters.code_analysis.reach import MASK_NAMES, Reach
from mctsplan.adapters.code_analysis.signatures import takes_env
from mctsplan.adapters.code_analysis.syntax import written_names
from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import mask_in
from mctsplan.adapters.gymnasium.simulator.probing import random_steps
from mctsplan.adapters.object_simulator import ObjectSimulator
from mctsplan.adapters.petting_zoo.inspection import acting_layers, aec_layers, aec_name, is_out, stake_of
from mctsplan.adapters.petting_zoo.private_copy import AecCopier
from mctsplan.adapters.petting_zoo.private_episodes import AecSurveyor
from mctsplan.adapters.python_state.digests import Outline, hash_outline
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import ProblemError, SnapshotError
from mctsplan.model.actions import actions_of
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.simulator import UNKNOWN
from mctsplan.notices import notify
from mctsplan.side_effects import no_side_effects, simulated

_VERIFIED_STEPS = 40
_REWINDS_PER_CHECK = 16


class AecSimulator(ObjectSimulator):
    """Players are numbered as in `possible_agents`. Policies and leaf values see what the mover observes."""

    method = "a private copy"
    probe_steps = 400

    def __init__(self, env: Any, seed: np.random.SeedSequence, mask: Any) -> None:
        self._env, self._mask, self.name = env, mask, aec_name(env)
        if not hasattr(env, "possible_agents"):
            raise ProblemError(f"{self.name} has no possible_agents. List there all that may ever play.")
        self._agents = list(env.possible_agents)
        self._seats = {agent: seat for seat, agent in enumerate(self._agents)}
        self.players, self.stake = len(self._agents), stake_of(env)
        self._mask_takes_env = mask is not None and takes_env(mask, "mask")
        self._read_spaces()
        self._reach = Reach([env, mask], start=("step", "observe", *MASK_NAMES))
        self.streams, self._rewinds = RandomStreams(seed, foresight=False), 0
        self._written = written_names(self._reach.functions)
        self.live_layers = aec_layers(env)
        self.shared = GlobalState(self._reach, self.live_layers, self.name)
        self._is_simultaneous = any(
            getattr(one, "metadata", {}).get("is_parallelizable") for one in self.live_layers
        )
        self._check_from_root(self._verify)
        self.surveyor = AecSurveyor(self)
        self._check_from_root(self._survey)
        if self._is_simultaneous:
            notify(f"The agents of {self.name} may act at once, but in the search each sees those before it.")

    def _read_spaces(self) -> None:
        """Agents with different numbers of actions share one list, of which each is allowed its part."""
        spaces = [self._env.action_space(agent) for agent in self._agents]
        self._offsets = [0] * len(spaces)
        if all(isinstance(space, Discrete) for space in spaces):
            start = min(int(space.start) for space in spaces)
            self._offsets = [int(space.start) - start for space in spaces]
            shared = Discrete(max(int(space.start + space.n) for space in spaces) - start, start=start)
        elif all(space == spaces[0] for space in spaces):
            shared = spaces[0]
        else:
            raise ProblemError(
                f"The agents of {self.name} have the action spaces {spaces}. "
                "Give them all the same one, or each a Discrete one."
            )
        self.actions = actions_of(shared)
        self._own_actions = [actions_of(space) for space in spaces]
        self._readers = [MaskReader(actions, self.name) for actions in self._own_actions]

    def _survey(self) -> None:
        assert self.surveyor
        self.futures = None
        found = self.surveyor.survey()
        self.futures, self.sees_hidden_state = (
            found.futures,
            found.hidden is not None or self._is_simultaneous,
        )
        self.follow_again()

    def duplicate(self, streams: RandomStreams) -> "AecSimulator":
        other = copy.copy(self)
        other.streams, other.futures = streams, None
        other.stake = None  # it proves nothing
        other.follow_again()
        return other

    @property
    def layers(self) -> list[Any]:
        return aec_layers(self._env_copy.env)

    @simulated
    def reset(self, seed: int | None) -> None:
        self._env_copy.env.reset(seed=seed)
        self._observe_mover()

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        self.follow_again()
        if self.surveyor and self.surveyor.is_out_of_date():
            self._check_from_root(self._survey)

    def follow_again(self) -> None:
        self._outside_rngs = self._reach.generators()
        self._copier = AecCopier(self.streams, self._outside_rngs, self._written)
        self._env_copy = self._copier.copy_of(self._env, self._mask)
        self._wrapped = len(acting_layers(self._env)) > 1
        self.rules = hash_outline([self.shared.rules(), self.surveyor and self.surveyor.count])
        with self._guarded():
            self._observe_mover()
            self.masked = self.actions.count > 0 or self.current_mask() is not None
        self._root = self.save()
        self.snapshot_bytes = self._root[1].nbytes()
        self.deterministic = not self.streams.drawn and self.futures is None

    def _verify(self) -> None:
        """Play at random twice with the same random numbers. This also shows whether there is chance."""
        with self._guarded():
            random_state, seed = self.random_state(), self.streams.probing.integers(2**63)
            first = self._play_at_random(np.random.default_rng(seed))
            self.set_random_state(random_state)
            second = self._play_at_random(np.random.default_rng(seed))
        if first != second:
            raise SnapshotError(
                f"{self.name} cannot be snapshotted: the same actions with the same random numbers gave "
                "different results. Keep all that changes in its attributes, its generators included, and "
                "nothing in global variables or native code."
            )

    def _play_at_random(self, rng: np.random.Generator) -> list[Any]:
        self.load(self._root)
        steps = random_steps(self, rng, _VERIFIED_STEPS if self.actions.bounded else 0)
        return [(np.asarray(rewards).tobytes(), ended) for _, (rewards, ended, _) in steps]

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        outside, outside_rngs = self.shared, self._outside_rngs
        with no_side_effects(self.name), outside.kept(), self.streams.borrowing(outside_rngs, outside_rngs):
            yield
        outside.require_no_new_generator()
        if outside.has_grown:
            raise RestartSearch

    @contextmanager
    def isolated(self) -> Iterator[None]:
        with self._guarded():
            if self.futures:
                self.load(self._root)
            yield
        self._restart_on_chance()

    def _restart_on_chance(self) -> None:
        """Restart the search if chance has shown for the first time, since proofs assume there is none."""
        self.streams.look_for_draws()
        if self.stake and self.deterministic and self.streams.drawn:
            raise RestartSearch

    def rewind(self) -> None:
        self._rewinds += 1
        if self.stake and self._rewinds % _REWINDS_PER_CHECK == 0:
            self._restart_on_chance()
        self.load(self._root)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        """Keys include any step counter, so a truncation can be treated as a termination."""
        env = self._env_copy.env
        env.step(action)
        paid = env.rewards
        rewards = [paid.get(agent, 0.0) for agent in self._agents]
        ended = self._retire_agents(env)
        if not ended:
            self._observe_mover()
        return rewards[0] if self.players == 1 else rewards, ended, False

    def _retire_agents(self, env: Any) -> bool:
        """Give the agents that are out their last steps; return whether none is left to play."""
        retired = set()
        while env.agents and is_out(env, agent := env.agent_selection):
            over = all(is_out(env, other) for other in env.agents)
            # A wrapper may start another round once all have left.
            if over and (agent in retired or not self._wrapped):
                return True
            if agent in retired:
                raise ProblemError(
                    f"{agent!r} is out of {self.name}, but stays selected after step(None). "
                    "Call self._was_dead_step(action) for such an agent."
                )
            retired.add(agent)
            env.step(None)
        return not env.agents

    @simulated
    def _observe_mover(self) -> None:
        env = self._env_copy.env
        agent = env.agent_selection
        if agent not in self._seats:
            raise ProblemError(f"{agent!r} is to move in {self.name}. List it in possible_agents.")
        self._seat, self.observation = self._seats[agent], env.observe(agent)

    def current_mask(self) -> Any:
        env, ask = self._env_copy.env, self._env_copy.mask
        if ask is not None:
            return ask(env) if self._mask_takes_env else ask()
        mask = mask_in(self.observation, env.infos.get(self._agents[self._seat]))
        return env.action_masks() if mask is None and hasattr(env, "action_masks") else mask

    def legal(self) -> NDArray[np.intp]:
        seat, mask = self._seat, self.current_mask()
        codes = np.arange(self._own_actions[seat].count) if mask is None else self._readers[seat].legal(mask)
        return codes + self._offsets[seat] if self._offsets[seat] else codes

    def nearest_legal(self, action: Any) -> Any:
        return self._readers[self._seat].nearest(self.current_mask(), action) if self.masked else action

    def player(self) -> int:
        return self._seat

    def _outline(self, labels: dict[int, Any] | None) -> list[Any]:
        return [Outline(self._env_copy.fixed | (labels or {})).of(self._env_copy.env)]

    def mark_stochastic(self) -> None:
        self.streams.drawn = True

    def save(self) -> Any:
        held = self.futures and self.futures.read_known(self.roots())
        return *self._copier.save(self._env_copy), self._seat, self.observation, self.shared.save(), held

    def load(self, snapshot: Any) -> None:
        env_copy, saved, self._seat, self.observation, outside, held = snapshot
        self.shared.load(outside)
        self._env_copy = self._copier.restore(env_copy, saved)
        if self.futures:
            self.futures.redraw(self.roots(), held, self.streams.unwatched)
        if saved.opaque:  # the observation may hold parts of the copy that was played in
            self._observe_mover()
