"""Classic control."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile


class ClassicControl(EnvProfile):
    known = True
    repeats = False
    state: tuple[str, ...] = ("state",)
    bookkeeping: tuple[str, ...] = ("last_u", "isopen", "screen", "surf", "clock")

    def was_reset(self, core: Any) -> bool:
        return getattr(core, "state", None) is not None

    def observe(self, core: Any) -> Any:
        return np.array(core.state, dtype=np.float32)


class CartPole(ClassicControl):
    state = ("state", "steps_beyond_terminated")

    def finished(self, core: Any) -> bool:
        if core.steps_beyond_terminated is None:
            return False
        # The flag stays set even if the user has since assigned another state.
        return bool(
            abs(core.state[0]) > core.x_threshold or abs(core.state[2]) > core.theta_threshold_radians
        )


class MountainCar(ClassicControl):
    def finished(self, core: Any) -> bool:
        return bool(core.state[0] >= core.goal_position and core.state[1] >= core.goal_velocity)


class Pendulum(ClassicControl):
    def observe(self, core: Any) -> Any:
        return core._get_obs()


class Acrobot(ClassicControl):
    def finished(self, core: Any) -> bool:
        return bool(core._terminal())

    def observe(self, core: Any) -> Any:
        return core._get_ob()
