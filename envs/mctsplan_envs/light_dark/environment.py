"""What `gymnasium.make("mctsplan/LightDark-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.light_dark.rules import LightDark


@entry_point
def light_dark(*, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(LightDark(), render_mode=render_mode)
