"""Box2D, whose worlds have no exact snapshot and can only be replayed."""

from typing import Any

from mctsplan.adapters.families.family import Family


class Box2D(Family):
    known = True
    repeats = False
    probe_steps = 200
    reveals = "the whole terrain, and the wind if there is any"

    def was_reset(self, core: Any) -> bool:
        return any(getattr(core, body, None) is not None for body in ("lander", "hull", "car"))

    def finished(self, core: Any) -> bool:
        lander = getattr(core, "lander", None)
        return bool(getattr(core, "game_over", False) or (lander is not None and not lander.awake))


def renew_world(core: Any) -> None:
    """Start from an empty world: one that has been used orders its contacts differently."""
    if not hasattr(core, "lander"):  # the lander's own reset does this
        core._destroy()
        core.world = type(core.world)(gravity=tuple(core.world.gravity))
