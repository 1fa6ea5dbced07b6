"""Box2D, whose worlds have no exact snapshot and can only be replayed."""

from typing import Any

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.python_state.introspection import module_of

_STATIC = 0


class Box2D(EnvProfile):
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


def bodies_in(world: Any) -> dict[Any, Any]:
    """A world's gravity, and each of its bodies by address. Empty for an object that is not a world."""
    if (module_of(type(world)).partition(".")[0], type(world).__name__) != ("Box2D", "b2World"):
        return {}
    return {"gravity": tuple(world.gravity)} | {int(body.this): _outline(body) for body in world.bodies}


def _outline(body: Any) -> Any:
    if body.type == _STATIC:  # there may be hundreds
        return tuple(body.position), body.angle
    motion = (*body.position, body.angle, *body.linearVelocity, body.angularVelocity, body.awake)
    surfaces = [(one.friction, one.restitution, one.density, one.sensor) for one in body.fixtures]
    return motion, body.mass, body.type, body.gravityScale, body.linearDamping, body.angularDamping, surfaces
