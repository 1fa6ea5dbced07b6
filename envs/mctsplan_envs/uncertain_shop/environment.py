"""What `gymnasium.make` calls."""

from typing import Any

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.shop.environment import given_or_random
from mctsplan_envs.uncertain_shop.factors import DEFAULT_FACTORS
from mctsplan_envs.uncertain_shop.rules import UncertainShop

_SIZE = 10


@entry_point
def uncertain_shop(
    *,
    jobs: Any = _SIZE,
    machines: int | None = None,
    instance_seed: int | None = None,
    factors: Any = DEFAULT_FACTORS,
    probabilities: Any = None,
    release: Any = None,
    rehearse: bool = True,
    render_mode: str | None = None,
) -> ModelEnv:
    """`jobs` are the shop's jobs, or how many to make at random."""
    jobs = given_or_random(jobs, machines, instance_seed, _SIZE)
    model = UncertainShop(
        jobs, factors=factors, probabilities=probabilities, release=release, rehearse=rehearse
    )
    return ModelEnv(model, illegal_reward=-model.unit, render_mode=render_mode)
