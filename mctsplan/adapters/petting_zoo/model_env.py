"""Any model of several players as a PettingZoo environment. Importing this imports PettingZoo."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from mctsplan.errors import ProblemError
from mctsplan.model.definition import copy_state, is_hidden, observation_of
from mctsplan.model.environment import ModelEnv
from mctsplan.model.observations import in_form_of
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random


class ModelAecEnv(AECEnv):
    """Plays a model's rules through PettingZoo's interface, with an agent for each player."""

    def __init__(self, model: Any, render_mode: str | None) -> None:
        super().__init__()
        self._view = view = ModelEnv(model, render_mode=render_mode)
        self.model, self._rules, self.render_mode = model, Rules(model), render_mode
        self.metadata = {**view.metadata, "name": self._rules.name, "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(self._rules.players)]
        seen = view.observation_space
        if self._rules.masked:
            flags = spaces.Box(0, 1, (self._rules.actions.count,), np.int8)
            seen = spaces.Dict({"observation": seen, "action_mask": flags})
        self.observation_spaces = {agent: copy.deepcopy(seen) for agent in self.possible_agents}
        self.action_spaces = {agent: copy.deepcopy(model.action_space) for agent in self.possible_agents}
        self.stake = getattr(model, "stake", None)
        self.np_random = np.random.default_rng()
        self.agents: list[str] = []

    @property
    def position(self) -> Any:
        """The model's state."""
        return self._view.state

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game, from `options["state"]` if that is given."""
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        given = (options or {}).get("state")
        self._view.state = self.model.initial_state(self._fresh_rng()) if given is None else copy_state(given)
        self._over = False
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._rules.player(self.position)]

    def step(self, action: Any) -> None:
        rules = self._rules
        if not self.agents:
            raise ProblemError(f"{rules.name} has no game under way. Call reset() first.")
        if self._over:
            self._was_dead_step(action)
            return
        code = rules.require_legal(self.position, action)
        rng = Random(0) if rules.deterministic else self._fresh_rng()  # drawing would look like chance
        rewards, self._over = rules.step(self.position, code, rng)
        self.rewards = dict(zip(self.agents, map(float, np.atleast_1d(rewards)), strict=True))
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, self._over)
        if not self._over:
            self.agent_selection = self.agents[rules.player(self.position)]

    def observe(self, agent: str) -> Any:
        if self.position is None:
            raise ProblemError(f"{self._rules.name} has no game under way. Call reset() first.")
        observation = self._seen_by(agent)
        if not self._rules.masked:
            return observation
        mask = np.zeros(self._rules.actions.count, np.int8)
        if agent == self.agent_selection and not self._over:
            mask[self._rules.legal(self.position)] = 1
        return {"observation": observation, "action_mask": mask}

    def _seen_by(self, agent: str) -> Any:
        if not is_hidden(self.model):
            return self._view._observe(self.position)
        seen = observation_of(self.model, self.position, self.possible_agents.index(agent))
        return in_form_of(self._view.observation_space, seen)

    def render(self) -> Any:
        return self._view.render()

    def close(self) -> None:
        """There is nothing to release, but PettingZoo wants this of any environment that renders."""

    def _fresh_rng(self) -> Random:
        """Seeded at every step, so that `np_random` is the only generator with a lasting state."""
        return Random(int(self.np_random.integers(2**63)))
