"""What `gymnasium.make("mctsplan/Tiger-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.tiger.rules import Tiger


@entry_point
def tiger(*, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Tiger(), render_mode=render_mode)
