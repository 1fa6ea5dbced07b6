"""Playing one episode with a planner, for `play`, `compare` and `record`."""

import copy
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.model.environment import ModelEnv
from mctsplan.notices import notify
from mctsplan.planner import Planner
from mctsplan.result import SearchResult

SUSPICIOUS_LENGTH = 100_000


@dataclass
class Episode:
    """The totals of one episode: its return, its length and the cost of its searches."""

    seed: int
    total: float = 0.0
    discounted: float = 0.0
    length: int = 0
    simulations: int = 0
    steps: int = 0
    seconds: float = 0.0
    recoveries: int = 0
    saw_hidden_state: bool = False
    """Whether any of its searches did."""
    algorithm: str = ""
    """The algorithm of the first decision. `simulator` is also that of the first."""
    simulator: str = ""

    def add_step(self, reward: Any, discount: float) -> None:
        reward = as_float(reward)
        self.total += reward
        self.discounted += discount**self.length * reward
        self.length += 1


def as_float(reward: Any) -> float:
    """Some environments return their reward as an array with one element."""
    return float(reward if isinstance(reward, float | int) else np.asarray(reward).item())


def used_hidden_state(result: SearchResult) -> bool:
    """An action chosen without a search makes no use of hidden state, even if the planner could see it."""
    return result.saw_hidden_state and result.stop_reason != "no search"


class Step(NamedTuple):
    """One decision, and the environment's response to its action."""

    result: SearchResult
    observation: Any
    reward: float
    terminated: bool
    truncated: bool
    """By the environment, or by `max_steps`."""


def play_episode(
    episode: Episode, env: Any, planner: Planner, start: Any, discount: float | None, max_steps: int | None
) -> Iterator[Step]:
    """Play on from `start`, which `env.reset` returned. Add each step to `episode`, and yield it."""
    (observation, info), discount, done = start, discount or model_discount(env), False
    while not done:
        result = planner.plan(observation=observation, info=info)
        # An environment may write to the array that it is given.
        action = result.action if type(result.action) is int else copy.deepcopy(result.action)
        observation, reward, terminated, truncated, info = env.step(action)
        planner.advance(result.action, observation)

        episode.add_step(reward, discount)
        episode.simulations += result.simulations
        episode.steps += result.steps
        episode.seconds += result.seconds
        episode.saw_hidden_state |= used_hidden_state(result)
        episode.algorithm = episode.algorithm or result.algorithm
        episode.simulator = episode.simulator or result.simulator
        truncated = truncated or episode.length == max_steps
        yield Step(result, observation, as_float(reward), terminated, truncated)
        done = terminated or truncated
        if episode.length == SUSPICIOUS_LENGTH and not (done or max_steps):
            warn_of_long_episode()


def warn_of_long_episode() -> None:
    notify(
        f"An episode has lasted {SUSPICIOUS_LENGTH:,} steps. "
        "If it may never end, set max_steps or --max-steps."
    )


def seed_global_generators(seed: int) -> None:
    """Without this, an environment that uses them would differ between runs and between workers."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        # Seeding only the CPU's generator is much faster.
        (torch if torch.cuda.is_initialized() else torch.default_generator).manual_seed(seed % 2**64)


@contextmanager
def preserving_generators() -> Iterator[None]:
    """Restore the global random generators afterwards, so as not to disturb a training run."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        yield


def model_discount(env: Any) -> float:
    core = env.unwrapped
    return float(getattr(core.model, "discount", 1.0)) if isinstance(core, ModelEnv) else 1.0
