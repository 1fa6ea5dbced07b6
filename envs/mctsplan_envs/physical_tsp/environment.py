"""What `gymnasium.make("mctsplan/PhysicalTSP-v0")` calls."""

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.physical_tsp.rules import PhysicalTSP

_TICKS_PER_SECOND = 25


@entry_point
def physical_tsp(
    *,
    waypoints: int | None = None,
    instance_seed: int | None = None,
    map: str | None = None,
    render_mode: str | None = None,
) -> ModelEnv:
    model = PhysicalTSP(waypoints=waypoints, instance_seed=instance_seed, map=map)
    env = ModelEnv(model, render_mode=render_mode)
    env.metadata["render_fps"] = _TICKS_PER_SECOND
    return env
