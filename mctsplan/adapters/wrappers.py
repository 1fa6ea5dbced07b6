"""What each wrapper does to a step, and what it can see of the steps inside it."""

import ast
from typing import Any, NamedTuple

import gymnasium
from gymnasium import wrappers

from mctsplan.adapters.reading.bookkeeping import Methods
from mctsplan.adapters.reading.flow import INFO, OBSERVATION, TRUNCATED
from mctsplan.adapters.replay import Recorder, Replayable

ONLOOKERS = frozenset(
    {wrappers.PassiveEnvChecker, wrappers.OrderEnforcing, wrappers.Autoreset, Replayable, Recorder}
    | {wrappers.RecordVideo, wrappers.HumanRendering, wrappers.RenderCollection}
)
"""They change nothing within an episode, so simulations go without them."""

OBSERVERS = frozenset(
    {wrappers.TransformObservation, wrappers.FilterObservation, wrappers.FlattenObservation}
    | {wrappers.GrayscaleObservation, wrappers.ResizeObservation, wrappers.ReshapeObservation}
    | {wrappers.RescaleObservation, wrappers.DtypeObservation, wrappers.DiscretizeObservation}
    | {wrappers.AddRenderObservation, wrappers.DelayObservation, wrappers.TimeAwareObservation}
    | {wrappers.FrameStackObservation, wrappers.NormalizeObservation}
)
"""They change the observation and nothing else."""

STATELESS = frozenset(
    {wrappers.ClipAction, wrappers.RescaleAction, wrappers.DiscretizeAction, wrappers.ClipReward}
    | {wrappers.RepeatAction}
)

_STRIDES = {
    wrappers.RepeatAction: "num_repeats",
    wrappers.MaxAndSkipObservation: "_skip",
    wrappers.AtariPreprocessing: "frame_skip",
}
_COUNTERS = (wrappers.TimeLimit, wrappers.RecordEpisodeStatistics)
_PLAIN_STEPS = (gymnasium.Wrapper.step, gymnasium.ActionWrapper.step, gymnasium.RewardWrapper.step)
_OBSERVATION_STEP = gymnasium.ObservationWrapper.step


class Sight(NamedTuple):
    """What a wrapper may react to, beyond passing it on."""

    observation: bool = True
    truncation: bool = True
    info: bool = True
    stride: int | None = None
    """How many inner steps make one of its own, if that is known and truncation is passed on."""


BLIND = Sight(False, False, False, 1)


def layers_of(env: Any) -> list[Any]:
    """The wrappers from the outside in, then the environment itself."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    return layers


def is_patched(layer: Any) -> bool:
    """Whether an instance has been given a method of its own that a step would call."""
    own = getattr(layer, "__dict__", {})
    return any(callable(part) and callable(getattr(type(layer), name, None)) for name, part in own.items())


def is_onlooker(layer: Any) -> bool:
    cls = type(layer)
    monitor = (cls.__module__, cls.__name__) == ("stable_baselines3.common.monitor", "Monitor")
    if isinstance(layer, wrappers.RecordVideo | wrappers.HumanRendering):
        return True  # even a subclass would write a file or open a window
    return (cls in ONLOOKERS or monitor) and "step" not in vars(layer)


def is_transparent(layer: Any) -> bool:
    """Whether a wrapper leaves rewards, dynamics and actions alone."""
    cls = type(layer)
    return (cls in ONLOOKERS or cls in OBSERVERS or cls in _COUNTERS) and "step" not in vars(layer)


def changes_actions(layer: Any) -> bool:
    remaps = isinstance(layer, gymnasium.ActionWrapper) and type(layer) is not wrappers.StickyAction
    own = layer.action_space is not layer.env.action_space
    return remaps or (own and layer.action_space != layer.env.action_space)


def known_sight(layer: Any) -> Sight | None:
    """A wrapper's sight, where that follows from its class."""
    cls = type(layer)
    if "step" in vars(layer):
        return Sight()
    if cls in _STRIDES:
        return Sight(False, True, False, int(getattr(layer, _STRIDES[cls])))
    if is_onlooker(layer) or is_transparent(layer) or cls is wrappers.NormalizeReward:
        return BLIND
    if cls.step is _OBSERVATION_STEP:
        return BLIND._replace(observation=True)
    return BLIND if cls.step in _PLAIN_STEPS else None


def read_sight(methods: Methods) -> Sight:
    """A wrapper's sight, from the source of its `step`."""
    statement = _inner_step(methods)
    if isinstance(statement, ast.Return):
        return BLIND
    if not isinstance(statement, ast.Assign) or methods.step is None:
        return Sight()
    target = statement.targets[0]
    names = [part.id for part in getattr(target, "elts", ()) if isinstance(part, ast.Name)]
    if len(names) != 5 or not _passes_on(methods.step, names[TRUNCATED], statement):
        return Sight()

    def sees(part: int, *harmless: int) -> bool:
        return not methods.flow(variables=[names[part]]).confined_to(part, *harmless)

    return Sight(sees(OBSERVATION), sees(TRUNCATED, INFO), sees(INFO), 1)


def _inner_step(methods: Methods) -> ast.stmt | None:
    """The statement that makes the inner step, if every step makes exactly one."""
    calls = [
        node
        for tree in methods.trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in ("step", "reset")
    ]
    for statement in methods.step.body if methods.step and len(calls) == 1 else ():
        value = getattr(statement, "value", None)
        if isinstance(value, ast.Call) and ast.unparse(value.func) in ("self.env.step", "super().step"):
            return statement
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            break
    return None


def _passes_on(step: ast.FunctionDef, name: str, origin: ast.stmt) -> bool:
    """Whether `step` reports truncation whenever the variable `name` does."""

    def keeps(value: ast.AST | None) -> bool:
        if isinstance(value, ast.BoolOp) and isinstance(value.op, ast.Or):
            return any(map(keeps, value.values))
        return value is not None and ast.unparse(value) in (name, "True", f"bool({name})")

    for node in ast.walk(step):
        if isinstance(node, ast.Return):
            result = getattr(node.value, "elts", ())
            if len(result) != 5 or not keeps(result[TRUNCATED]):
                return False
        elif isinstance(node, ast.Assign | ast.AugAssign) and node is not origin:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            assigned = [part for target in targets for part in ast.walk(target)]
            if any(getattr(part, "id", None) == name for part in assigned) and not keeps(node.value):
                return False
    return True


def planning_space(layers: list[Any]) -> Any:
    """The actions worth trying. ClipAction accepts any, but all beyond the inner bounds are the same."""
    space = layers[0].action_space
    for layer in layers[:-1]:
        if isinstance(layer, wrappers.ClipAction):
            space = layer.env.action_space
        elif changes_actions(layer):
            break
    return space
