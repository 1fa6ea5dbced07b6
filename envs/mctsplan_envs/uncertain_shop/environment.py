"""What `gymnasium.make` calls."""

from numbers import Number
from typing import Any

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.shop.environment import random_jobs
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
    is_count = isinstance(jobs, Number | str)
    if is_count:
        jobs = random_jobs(jobs, machines, 1, instance_seed)
    model = UncertainShop(
        jobs, factors=factors, probabilities=probabilities, release=release, rehearse=rehearse
    )
    return ModelEnv(model, illegal_reward=-model.unit, render_mode=render_mode)
