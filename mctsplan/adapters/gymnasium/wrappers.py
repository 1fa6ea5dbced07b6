"""What each wrapper does to a step, and what it can see of the steps inside it."""

import ast
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

import gymnasium
from gymnasium import spaces, wrappers

from mctsplan.adapters.code_analysis.reach import MASK_NAMES
from mctsplan.adapters.code_analysis.syntax import tree_of
from mctsplan.adapters.replay import Recorder, Replayable

OBSERVATION, TERMINATED, TRUNCATED = 0, 2, 3
"""Indices into the result of a step."""

PASSIVE = frozenset(
    {wrappers.PassiveEnvChecker, wrappers.OrderEnforcing, wrappers.Autoreset, Replayable, Recorder}
    | {wrappers.RecordVideo, wrappers.HumanRendering, wrappers.RenderCollection}
)
"""Wrappers that change nothing within an episode, so that simulations leave them out."""

OBSERVATION_ONLY = frozenset(
    {wrappers.TransformObservation, wrappers.FilterObservation, wrappers.FlattenObservation}
    | {wrappers.GrayscaleObservation, wrappers.ResizeObservation, wrappers.ReshapeObservation}
    | {wrappers.RescaleObservation, wrappers.DtypeObservation, wrappers.DiscretizeObservation}
    | {wrappers.AddRenderObservation, wrappers.DelayObservation, wrappers.TimeAwareObservation}
    | {wrappers.FrameStackObservation, wrappers.NormalizeObservation}
)
"""Wrappers that change the observation and nothing else."""

LOSSY = frozenset(
    {wrappers.TransformObservation, wrappers.FilterObservation, wrappers.GrayscaleObservation}
    | {wrappers.ResizeObservation, wrappers.DiscretizeObservation, wrappers.DelayObservation}
    | {wrappers.AddRenderObservation}
)
"""Those of them that may lose information."""

STATELESS = frozenset(
    {wrappers.ClipAction, wrappers.RescaleAction, wrappers.DiscretizeAction, wrappers.ClipReward}
    | {wrappers.RepeatAction}
)

_STRIDES = {
    wrappers.RepeatAction: "num_repeats",
    wrappers.MaxAndSkipObservation: "_skip",
    wrappers.AtariPreprocessing: "frame_skip",
}
_MONITOR = ("stable_baselines3.common.monitor", "Monitor")
_COUNTERS = (wrappers.TimeLimit, wrappers.RecordEpisodeStatistics)
_PLAIN_STEPS = (gymnasium.Wrapper.step, gymnasium.ActionWrapper.step, gymnasium.RewardWrapper.step)
_OBSERVATION_STEP = gymnasium.ObservationWrapper.step


class Dependence(NamedTuple):
    """Which results of the inner step may affect what a wrapper does."""

    observation: bool = True
    truncation: bool = True
    stride: int | None = None
    """How many inner steps make one of its own, if that is known and truncation is passed on."""

    def around(self, inner: "Dependence") -> "Dependence":
        """That of this wrapper and one inside it, taken together."""
        return Dependence(
            self.observation or inner.observation,
            self.truncation or inner.truncation,
            self.stride and inner.stride and self.stride * inner.stride,
        )


INDEPENDENT = Dependence(False, False, 1)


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


def is_passive(layer: Any) -> bool:
    if isinstance(layer, wrappers.RecordVideo | wrappers.HumanRendering):
        return True  # even a subclass would write a file or open a window
    return _is_passive_class(type(layer)) and "step" not in vars(layer) and not adds_mask(layer)


def adds_mask(layer: Any) -> bool:
    """Whether a library's wrapper has been given an action mask, or puts one into the observation."""
    own = vars(layer)
    space = own.get("_observation_space") if type(layer) is wrappers.TransformObservation else None
    return not own.keys().isdisjoint(MASK_NAMES) or (
        isinstance(space, spaces.Dict) and "action_mask" in space.spaces
    )


def _is_passive_class(cls: type) -> bool:
    return cls in PASSIVE or (cls.__module__, cls.__name__) == _MONITOR


def is_transparent(layer: Any) -> bool:
    """Whether a wrapper leaves rewards, dynamics and actions alone."""
    cls = type(layer)
    is_known = _is_passive_class(cls) or cls in OBSERVATION_ONLY or cls in _COUNTERS
    return is_known and "step" not in vars(layer)


def keeps_rewards(layer: Any) -> bool:
    """Whether a wrapper is sure to pass on each reward as it is."""
    plain = gymnasium.Wrapper.step, gymnasium.ActionWrapper.step, _OBSERVATION_STEP
    return is_transparent(layer) or (type(layer).step in plain and "step" not in vars(layer))


def changes_observations(layer: Any) -> bool:
    """Whether a wrapper may show something else than the layer inside it."""
    space, inner = (getattr(one, "observation_space", None) for one in (layer, layer.env))
    if type(layer) in OBSERVATION_ONLY or space is not inner:
        return True
    known = known_dependence(layer)
    return known != INDEPENDENT if known else not _step_passes_on(layer, OBSERVATION)


def changes_actions(layer: Any) -> bool:
    remaps = isinstance(layer, gymnasium.ActionWrapper) and type(layer) is not wrappers.StickyAction
    own = layer.action_space is not layer.env.action_space
    return remaps or (own and layer.action_space != layer.env.action_space)


def known_dependence(layer: Any) -> Dependence | None:
    """What a wrapper depends on, if that follows from its class."""
    cls = type(layer)
    if "step" in vars(layer):
        return Dependence()
    if cls in _STRIDES:
        return Dependence(False, True, int(getattr(layer, _STRIDES[cls])))
    if is_passive(layer) or is_transparent(layer) or cls is wrappers.NormalizeReward:
        return INDEPENDENT
    if cls.step is _OBSERVATION_STEP:
        return INDEPENDENT._replace(observation=True)
    return INDEPENDENT if cls.step in _PLAIN_STEPS else None


def dependence_of(layer: Any) -> Dependence:
    """An unknown wrapper may depend on anything."""
    return known_dependence(layer) or Dependence(stride=1 if _step_passes_on(layer, TRUNCATED) else None)


def passes_ends_on(layer: Any) -> bool:
    """Whether a layer's episode is sure to end when that of the step it calls does."""
    if "step" in getattr(layer, "__dict__", ()):
        return False
    if isinstance(layer, gymnasium.Wrapper) and known_dependence(layer) is not None:
        return True
    return _step_passes_on(layer, TERMINATED, TRUNCATED)


def _step_passes_on(layer: Any, *parts: int) -> bool:
    code = getattr(type(layer).step, "__code__", None)
    return code is not None and _code_passes_on(code, parts)


@lru_cache(maxsize=256)
def _code_passes_on(code: CodeType, parts: tuple[int, ...]) -> bool:
    step = tree_of(code)
    names = step and _inner_result(step)
    if step is None or names is None:
        return False
    return not names or all(_passes_on(step, names, part) for part in parts)


def _inner_result(step: ast.FunctionDef) -> list[str] | None:
    """The five names given to the inner step's result, or [] if it is returned as it is.

    None unless each step makes exactly one inner step.
    """
    calls = [node for node in ast.walk(step) if getattr(node, "attr", None) in ("step", "reset")]
    for statement in step.body if len(calls) == 1 else ():
        if _is_inner_step(getattr(statement, "value", None)):
            if isinstance(statement, ast.Return):
                return []
            parts = getattr(statement.targets[0], "elts", ()) if isinstance(statement, ast.Assign) else ()
            names = [part.id for part in parts if isinstance(part, ast.Name)]
            return names if len(names) == 5 else None
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            break
    return None


def _is_inner_step(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in ("self.env.step", "super().step")


def _passes_on(step: ast.FunctionDef, names: list[str], place: int) -> bool:
    """Whether `step` returns `names[place]` unchanged. It may also set a flag to True, but not clear it."""
    name = names[place]

    def keeps(value: ast.AST | None) -> bool:
        if isinstance(value, ast.BoolOp) and isinstance(value.op, ast.Or):
            return any(map(keeps, value.values))
        return value is not None and ast.unparse(value) in (name, "True", f"bool({name})")

    for node in ast.walk(step):
        if isinstance(node, ast.Return):
            result = getattr(node.value, "elts", ())
            if len(result) != 5 or not keeps(result[place]):
                return False
        elif isinstance(node, ast.Assign | ast.AugAssign) and not _is_inner_step(node.value):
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
