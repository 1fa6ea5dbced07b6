"""Playing one episode, and keeping its account."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from mctsplan.model.environment import ModelEnv
from mctsplan.notices import notify
from mctsplan.planner import Planner
from mctsplan.result import SearchResult

ENDLESS = 100_000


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
    saw_hidden_state: bool = False
    """In any decision."""
    algorithm: str = ""
    """That of the first decision, as is `simulator`."""
    simulator: str = ""

    def add_step(self, reward: Any, discount: float) -> None:
        reward = as_float(reward)
        self.total += reward
        self.discounted += discount**self.length * reward
        self.length += 1


def as_float(reward: Any) -> float:
    """Some environments give an array of one."""
    return float(reward if isinstance(reward, float | int) else np.asarray(reward).item())


def used_hidden_state(result: SearchResult) -> bool:
    """A random action owes nothing to what its planner could see."""
    return result.saw_hidden_state and result.stop_reason != "no search"


def play_out(
    episode: Episode, env: Any, planner: Planner, start: Any, discount: float | None, max_steps: int | None
) -> Iterator[None]:
    """Play on from `start`, which `env.reset` returned, and yield after each step."""
    (observation, info), discount, done = start, discount or own_discount(env), False
    while not done:
        result = planner.plan(observation=observation, info=info)
        observation, reward, terminated, truncated, info = env.step(result.action)
        planner.advance(result.action, observation)

        episode.add_step(reward, discount)
        episode.simulations += result.simulations
        episode.steps += result.steps
        episode.seconds += result.seconds
        episode.saw_hidden_state |= used_hidden_state(result)
        episode.algorithm = episode.algorithm or result.algorithm
        episode.simulator = episode.simulator or result.simulator
        yield
        done = terminated or truncated or episode.length == max_steps
        if episode.length == ENDLESS and not (done or max_steps):
            notify_of_endless()


def notify_of_endless() -> None:
    notify(f"An episode has lasted {ENDLESS:,} steps. If it may never end, set max_steps or --max-steps.")


def seed_global_generators(seed: int) -> None:
    """An environment that draws from these would otherwise differ between runs and between workers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def generators_kept() -> Iterator[None]:
    """Work in the middle of a training must leave its generators as they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        yield


def own_discount(env: Any) -> float:
    core = env.unwrapped
    return float(getattr(core.model, "discount", 1.0)) if isinstance(core, ModelEnv) else 1.0
