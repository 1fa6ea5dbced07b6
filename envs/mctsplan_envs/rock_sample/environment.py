"""What `gymnasium.make("mctsplan/RockSample-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.rock_sample.rules import ILLEGAL_REWARD, RockSample


@entry_point
def rock_sample(
    *,
    size: int = 7,
    rocks: int | None = None,
    instance_seed: int | None = None,
    render_mode: str | None = None,
) -> ModelEnv:
    model = RockSample(size=size, rocks=rocks, instance_seed=instance_seed)
    return ModelEnv(model, illegal_reward=ILLEGAL_REWARD, render_mode=render_mode)
