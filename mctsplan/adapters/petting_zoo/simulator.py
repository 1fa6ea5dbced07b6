"""Planning in a PettingZoo AEC environment. A step is an action, and the last steps of agents that leave."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from mctsplan.adapters.code_analysis.signatures import takes_env
from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import mask_in
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.probing import random_steps
from mctsplan.adapters.gymnasium.simulator.surveyor import EnvSurveyor
from mctsplan.adapters.petting_zoo.inspection import aec_name, is_out, stake_of
from mctsplan.adapters.petting_zoo.private_copy import AecCopy, AecStack
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import ProblemError, SnapshotError
from mctsplan.model.actions import actions_of
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.simulator import UNKNOWN
from mctsplan.notices import notify
from mctsplan.side_effects import simulated

_VERIFIED_STEPS = 40
_REWINDS_PER_CHECK = 16


class AecSurveyor(EnvSurveyor):
    """Its refusals offer neither `belief=` nor `foresight=`, which are for Gymnasium's environments."""

    remedies = (
        "write the game as a model that is partially_observed, which needs neither belief= nor foresight=True"
    )


class AecSimulator(EnvSimulator):
    """Players are numbered as in `possible_agents`. Policies and leaf values see what the mover observes.

    Its `info`, which is saved with each observation, is the number of the player to move.
    """

    method = "a private copy"
    probe_steps = 400

    def __init__(self, env: Any, seed: np.random.SeedSequence, mask: Any) -> None:
        super().__init__(RandomStreams(seed, foresight=False), None)
        self._env, self.name, self._rewinds = env, aec_name(env), 0
        if not hasattr(env, "possible_agents"):
            raise ProblemError(f"{self.name} has no possible_agents. List there all that may ever play.")
        self._agents = list(env.possible_agents)
        self._seats = {agent: seat for seat, agent in enumerate(self._agents)}
        self.players, self.stake = len(self._agents), stake_of(env)
        self._mask_takes_env = mask is not None and takes_env(mask, "mask")
        self._read_spaces()
        self.stack = stack = AecStack(env, mask)
        self.shared, self.snapshots = GlobalState(stack.reach, stack.layers, self.name), self._new_snapshots()
        self._is_simultaneous = any(
            getattr(one, "metadata", {}).get("is_parallelizable") for one in stack.layers
        )
        self._check_from_root(self._verify)
        self.surveyor = AecSurveyor(self)
        self._check_from_root(self._survey)
        if self._is_simultaneous:
            notify(f"The agents of {self.name} may act at once, but in the search each sees those before it.")

    def _new_snapshots(self) -> AecCopy:
        return AecCopy(self.stack, self.streams)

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
        super()._survey()
        self.sees_hidden_state |= self._is_simultaneous

    @simulated
    def reset(self, seed: int | None) -> None:
        self.snapshots.outermost.reset(seed=seed)
        self._observe_mover()

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        if not self.stack.is_current():
            raise RestartSearch
        self.follow_again()
        if self.surveyor and self.surveyor.is_out_of_date():
            self._check_from_root(self._survey)

    def follow_again(self) -> None:
        snapshots = self.snapshots
        snapshots.find_outside_rngs()
        snapshots.follow()
        self.settings = [snapshots.rules, self.shared.rules()]
        self.rules = hash_outline([self.settings, self.surveyor and self.surveyor.count])
        with self._guard(), self.shared.kept(), snapshots.isolated():
            self._observe_mover()
            self.masked = self.actions.count > 0 or self.current_mask() is not None
        self._note_randomness()
        self._audit()
        self.take_root(self.observation, self.info)
        self.snapshot_bytes = snapshots.nbytes(self._root.snapshots)

    def _verify(self) -> None:
        """Play at random twice with the same random numbers. This also shows whether there is chance."""
        with self.isolated():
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

    def _audit(self) -> None:
        super()._audit()
        self._restart_on_chance()

    def _restart_on_chance(self) -> None:
        """Restart the search if chance has shown for the first time, since proofs assume there is none."""
        self.streams.look_for_draws()
        if self.stake and self.deterministic and self.streams.drawn and not self._is_duplicate:
            raise RestartSearch

    def rewind(self) -> None:
        self._rewinds += 1
        if self.stake and self._rewinds % _REWINDS_PER_CHECK == 0:
            self._restart_on_chance()
        self.load(self._root)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        """Keys include any step counter, so a truncation can be treated as a termination."""
        env = self.snapshots.outermost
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
            if over and (agent in retired or len(self.layers) == 1):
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
        env = self.snapshots.outermost
        agent = env.agent_selection
        if agent not in self._seats:
            raise ProblemError(f"{agent!r} is to move in {self.name}. List it in possible_agents.")
        self.info, self.observation = self._seats[agent], env.observe(agent)

    def current_mask(self) -> Any:
        env, ask = self.snapshots.outermost, self.snapshots.mask
        if ask is not None:
            return ask(env) if self._mask_takes_env else ask()
        mask = mask_in(self.observation, env.infos.get(self._agents[self.info]))
        return env.action_masks() if mask is None and hasattr(env, "action_masks") else mask

    def legal(self) -> NDArray[np.intp]:
        seat, mask = self.info, self.current_mask()
        codes = np.arange(self._own_actions[seat].count) if mask is None else self._readers[seat].legal(mask)
        return codes + self._offsets[seat] if self._offsets[seat] else codes

    def nearest_legal(self, action: Any) -> Any:
        return self._readers[self.info].nearest(self.current_mask(), action) if self.masked else action

    def player(self) -> int:
        return int(self.info)

    def mark_stochastic(self) -> None:
        self.streams.drawn = True
