"""What `gymnasium.make("mctsplan/Sailing-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.sailing.rules import Sailing

_WASTED_LEG = -10.0
"""For tools that ignore masks, as `check_env` does: most of the headings at the start are illegal."""


@entry_point
def sailing(*, size: int = 10, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Sailing(size=size), illegal_reward=_WASTED_LEG, render_mode=render_mode)
