"""What `gymnasium.make("mctsplan/PocMan-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.pocman.rules import BUMP, STEP, PocMan


@entry_point
def pocman(*, maze: str = "full", render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(PocMan(maze=maze), illegal_reward=STEP + BUMP, render_mode=render_mode)
