"""MiniGrid and BabyAI."""

from typing import Any

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile


class MiniGrid(EnvProfile):
    """Keys leave out the step count, so that paths can meet. A discount replaces its effect on rewards."""

    known = True
    repeats = True
    probe_steps = 500
    reveals = "the whole grid, beyond the agent's view"
    bookkeeping = ("window", "clock", "render_size")
    clock = "step_count"

    def was_reset(self, core: Any) -> bool:
        return core.agent_pos is not None

    def finished(self, core: Any) -> bool:
        cell = core.grid.get(*core.agent_pos)
        return cell is not None and cell.type in ("goal", "lava")

    def steps_left(self, core: Any) -> int | None:
        return int(core.max_steps - core.step_count)

    def time_penalty(self, core: Any) -> float:
        own = type(core)._reward.__qualname__ == "MiniGridEnv._reward" and "_reward" not in vars(core)
        return 0.9 / core.max_steps if own and type(core).step.__module__.startswith("minigrid.") else 0.0

    def observe(self, core: Any) -> Any:
        return core.gen_obs()
