"""Playing episodes with a planner."""

import random
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from mctsplan.adapters.registry import make_env
from mctsplan.model.definition import is_hidden
from mctsplan.model.environment import ModelEnv
from mctsplan.planner import Planner


@dataclass
class Episode:
    seed: int
    total: float = 0.0
    discounted: float = 0.0
    length: int = 0
    simulations: int = 0
    steps: int = 0
    seconds: float = 0.0
    recoveries: int = 0
    algorithm: str = ""
    """That of the first decision, as is `simulator`."""
    simulator: str = ""


class Audience:
    """Whoever watches the episodes. This one does not look."""

    def make(self, env_id: str, keywords: dict[str, Any]) -> Any:
        return make_env(env_id, **keywords)

    def see(self, env: Any) -> None:
        """Called after each reset and step."""


@dataclass(frozen=True)
class Series:
    """Episodes of one environment, of which number i is reset with `seed + i`."""

    env_id: str
    keywords: dict[str, Any]
    seed: int
    max_steps: int | None
    settings: dict[str, Any]
    """The planner's arguments."""
    audience: Audience
    on_step: Callable[[Episode], None] | None = None

    def warm_up(self) -> None:
        with closing(self._make(self.seed)) as env:
            env.reset(seed=self.seed)
            Planner(env, seed=self.seed, **self.settings)

    def play(self, block: range) -> Iterator[Episode]:
        planner = None
        with closing(self._make(self.seed + block.start)) as env:
            for seed in range(self.seed + block.start, self.seed + block.stop):
                observation, info = env.reset(seed=seed)
                self.audience.see(env)
                planner = planner or Planner(env, seed=seed, **self.settings)
                planner.reset()
                yield self._play_out(Episode(seed), env, planner, observation, info)

    def _make(self, seed: int) -> Any:
        seed_global_generators(seed)
        return self.audience.make(self.env_id, self.keywords)

    def _play_out(self, episode: Episode, env: Any, planner: Planner, observation: Any, info: Any) -> Episode:
        discount, done = self.settings["discount"] or own_discount(env), False
        while not done:
            result = planner.plan(observation=observation, info=info)
            observation, reward, terminated, truncated, info = env.step(result.action)
            planner.advance(result.action, observation)
            self.audience.see(env)

            reward = float(np.asarray(reward).item())
            episode.total += reward
            episode.discounted += discount**episode.length * reward
            episode.length += 1
            episode.simulations += result.simulations
            episode.steps += result.steps
            episode.seconds += result.seconds
            episode.algorithm = episode.algorithm or result.algorithm
            episode.simulator = episode.simulator or result.simulator
            if self.on_step:
                self.on_step(episode)
            done = terminated or truncated or episode.length == self.max_steps
        episode.recoveries = _recoveries(env, planner)
        return episode


def seed_global_generators(seed: int) -> None:
    """An environment that draws from these would otherwise differ between runs and between workers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _recoveries(env: Any, planner: Planner) -> int:
    """A model that redraws what is hidden keeps no particles, and asking for its belief would deal many."""
    core = env.unwrapped
    if isinstance(core, ModelEnv) and is_hidden(core.model) and not hasattr(core.model, "resample"):
        return getattr(planner.belief, "recoveries", 0)
    return 0


def own_discount(env: Any) -> float:
    core = env.unwrapped
    return float(getattr(core.model, "discount", 1.0)) if isinstance(core, ModelEnv) else 1.0
