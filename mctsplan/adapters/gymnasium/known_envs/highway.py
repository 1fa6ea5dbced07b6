"""highway-env."""

from typing import Any

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.python_state.introspection import walk
from mctsplan.model.generators import position
from mctsplan.model.simulator import UNKNOWN


class Highway(EnvProfile):
    known = True
    repeats = False
    probe_steps = 4
    reveals = "every vehicle, with its driver's parameters and route"
    bookkeeping = ("viewer", "_record_video_wrapper", "enable_auto_render")

    def finished(self, core: Any) -> bool:
        return bool(core._is_terminated() or core._is_truncated())

    def steps_left(self, core: Any) -> int | None:
        if core.config.get("duration") is None:
            return None
        # Add up the time as the environment does, to get the same rounding errors.
        time, steps = core.time, 0
        while time < core.config["duration"]:
            time, steps = time + 1 / core.config["policy_frequency"], steps + 1
            if steps > 10_000:
                return None
        later = object.__new__(type(core))
        vars(later).update(vars(core), time=time)
        return steps if later._is_truncated() else None

    def observe(self, core: Any) -> Any:
        """Observing again would add a frame to a stack of images, or draw another order or noise."""
        parts = walk([core.observation_type], {id(core)})
        stacks = [part for part in parts if hasattr(type(part), "_render_to_grayscale")]
        before = position(core.np_random)
        try:
            for stack in stacks:
                stack.observe = stack.obs.copy
            observation = core.observation_type.observe()
        finally:
            for stack in stacks:
                del stack.observe
        return observation if position(core.np_random) == before else UNKNOWN
