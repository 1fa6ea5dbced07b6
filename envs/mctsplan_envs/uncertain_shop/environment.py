"""What `gymnasium.make` calls."""

from typing import Any

import numpy as np

from mctsplan import ModelEnv
from mctsplan_envs.environments import entry_point
from mctsplan_envs.settings import whole_number
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.uncertain_shop.factors import DEFAULT_FACTORS
from mctsplan_envs.uncertain_shop.rules import UncertainShop


@entry_point
def uncertain_shop(
    *,
    jobs: Any = 10,
    machines: int = 10,
    instance_seed: int = 0,
    factors: Any = DEFAULT_FACTORS,
    probabilities: Any = None,
    release: Any = None,
    rehearse: bool = True,
    render_mode: str | None = None,
) -> ModelEnv:
    """`jobs` are the shop's jobs, or how many to make at random."""
    if np.isscalar(jobs):
        jobs = _random_jobs(jobs, machines, instance_seed)
    model = UncertainShop(
        jobs, factors=factors, probabilities=probabilities, release=release, rehearse=rehearse
    )
    return ModelEnv(model, illegal_reward=-model.unit, render_mode=render_mode)


def _random_jobs(jobs: Any, machines: int, seed: int) -> Any:
    """Taillard's recipe: each job visits every machine, in a random order, for 1 to 99."""
    machines = whole_number("machines", machines, 1, MOST_OPERATIONS)
    jobs = whole_number("jobs", jobs, 1, MOST_OPERATIONS // machines)
    generator = np.random.default_rng(whole_number("instance_seed", seed, 0))
    routes = [generator.permutation(machines) for _ in range(jobs)]
    return np.stack([routes, generator.integers(1, 100, (jobs, machines))], axis=-1)
