"""What `gymnasium.make` calls for the shops."""

from typing import Any

import numpy as np

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.common.settings import refuse_random_settings, whole_number
from mctsplan_envs.shop.instance import MOST_OPERATIONS, MOST_OPTIONS, Operation
from mctsplan_envs.shop.rules import JobShop

_SIZE = 6
_ALTERNATIVES = 3
_ILLEGAL_REWARD = -1.0
"""The reward for an illegal action. Tools that ignore masks, such as `check_env`, play many."""


@entry_point
def job_shop(
    jobs: Any = _SIZE,
    *,
    machines: int | None = None,
    instance_seed: int | None = None,
    render_mode: str | None = None,
    **arguments: Any,
) -> ModelEnv:
    """`jobs` and `arguments` are those of `JobShop`; or `jobs` is the size of a random shop."""
    jobs = given_or_random(jobs, machines, instance_seed, _SIZE)
    return ModelEnv(JobShop(jobs, **arguments), illegal_reward=_ILLEGAL_REWARD, render_mode=render_mode)


@entry_point
def flexible_job_shop(
    jobs: Any = _SIZE,
    *,
    machines: int | None = None,
    alternatives: int | None = None,
    instance_seed: int | None = None,
    render_mode: str | None = None,
    **arguments: Any,
) -> ModelEnv:
    """The same, but in a random shop each operation has a choice of `alternatives` machines."""
    if np.isscalar(jobs):
        machines = whole_number("machines", _SIZE if machines is None else machines, 1)
        alternatives = min(_ALTERNATIVES, machines) if alternatives is None else alternatives
        jobs = random_jobs(jobs, machines, alternatives, instance_seed or 0)
    else:
        refuse_random_settings(machines=machines, alternatives=alternatives, instance_seed=instance_seed)
    return job_shop(jobs, render_mode=render_mode, **arguments)


def given_or_random(jobs: Any, machines: int | None, seed: int | None, usual_machines: int) -> Any:
    if np.isscalar(jobs):
        return random_jobs(jobs, usual_machines if machines is None else machines, 1, seed or 0)
    refuse_random_settings(machines=machines, instance_seed=seed)
    return jobs


def random_jobs(jobs: Any, machines: int, alternatives: int, seed: int) -> list[list[Operation]]:
    """As Taillard drew his: each job has every machine in a random order, for times from 1 to 99."""
    jobs = whole_number("jobs", jobs, 1, MOST_OPERATIONS)
    machines = whole_number("machines", machines, 1, MOST_OPERATIONS // jobs)
    alternatives = whole_number(
        "alternatives", alternatives, 1, min(machines, MOST_OPTIONS // (jobs * machines))
    )
    rng = np.random.default_rng(whole_number("instance_seed", seed, 0))

    def operation(machine: int) -> Operation:
        offsets = [0, *(1 + rng.choice(machines - 1, alternatives - 1, replace=False))]
        return {int(machine + offset) % machines: int(rng.integers(1, 100)) for offset in offsets}

    return [[operation(machine) for machine in rng.permutation(machines)] for _ in range(jobs)]
