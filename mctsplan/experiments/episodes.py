"""Playing one episode, and keeping its account."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mctsplan.model.environment import ModelEnv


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


def play_out(
    episode: Episode, env: Any, player: Any, start: Any, discount: float | None, max_steps: int | None
) -> Iterator[None]:
    """Play on from `start`, which `env.reset` returned, and yield after each step.

    `player` has a planner's `plan` and `advance`.
    """
    (observation, info), discount, done = start, discount or own_discount(env), False
    while not done:
        result = player.plan(observation=observation, info=info)
        observation, reward, terminated, truncated, info = env.step(result.action)
        player.advance(result.action, observation)

        reward = reward if type(reward) is float else float(np.asarray(reward).item())
        episode.total += reward
        episode.discounted += discount**episode.length * reward
        episode.length += 1
        episode.simulations += result.simulations
        episode.steps += result.steps
        episode.seconds += result.seconds
        episode.algorithm = episode.algorithm or result.algorithm
        episode.simulator = episode.simulator or result.simulator
        yield
        done = terminated or truncated or episode.length == max_steps


def seed_global_generators(seed: int) -> None:
    """An environment that draws from these would otherwise differ between runs and between workers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


def own_discount(env: Any) -> float:
    core = env.unwrapped
    return float(getattr(core.model, "discount", 1.0)) if isinstance(core, ModelEnv) else 1.0
