"""What `gymnasium.make("mctsplan/Sailing-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.sailing.rules import Sailing

_ILLEGAL_REWARD = -10.0
"""The reward for an illegal heading. Tools that ignore masks, such as `check_env`, play many."""


@entry_point
def sailing(*, size: int = 10, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Sailing(size=size), illegal_reward=_ILLEGAL_REWARD, render_mode=render_mode)
