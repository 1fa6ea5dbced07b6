"""highway-env."""

from typing import Any

from mctsplan.adapters.families.family import Family
from mctsplan.adapters.reading.reach import mentions


class Highway(Family):
    known = True
    repeats = False
    probe_steps = 4
    reveals = "every vehicle, with its driver's parameters and route"
    bookkeeping = ("viewer", "_record_video_wrapper", "enable_auto_render")

    def finished(self, core: Any) -> bool:
        return bool(core._is_terminated() or core._is_truncated())

    def steps_left(self, core: Any) -> int | None:
        if "duration" not in mentions(core._is_truncated.__code__):
            return None
        # Adding up as the environment does keeps its rounding.
        time, steps = core.time, 0
        while time < core.config["duration"]:
            time, steps = time + 1 / core.config["policy_frequency"], steps + 1
            if steps > 10_000:
                return None
        return steps

    def observe(self, core: Any) -> Any:
        return core.observation_type.observe()
