"""Where an environment publishes its action mask."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mctsplan.adapters.code_analysis.reach import MASK_NAMES, functions_of, mentions
from mctsplan.adapters.code_analysis.signatures import accepts, takes_env
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.gymnasium.masks.inner import FOUND, KEY, InnerMask, declares_mask
from mctsplan.adapters.gymnasium.masks.reader import can_be_masked
from mctsplan.adapters.gymnasium.snapshots.method import SnapshotMethod
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.gymnasium.wrappers import changes_actions
from mctsplan.errors import ProblemError
from mctsplan.model.environment import ModelEnv


class MaskSource(NamedTuple):
    ask: Callable[[SnapshotMethod], Any] | None
    """Gets the mask from the simulated layers, or is `None` if it comes with each step's result."""


IN_RESULT = MaskSource(None)


def mask_in(observation: Any, info: Any) -> Any:
    """The mask that came with a step, or `None`."""
    if type(info) is dict and FOUND in info:
        return info[FOUND]
    if isinstance(observation, Mapping) and KEY in observation:
        return observation[KEY]
    return info.get(KEY) if isinstance(info, Mapping) else None


def find_mask_source(stack: WrapperStack, observation: Any, info: Any) -> MaskSource | None:
    """Choose where to read masks. `observation` and `info` are any that the environment has produced."""
    if stack.mask is not None:
        if takes_env(stack.mask, "mask"):
            return MaskSource(lambda snapshots: snapshots.mask(snapshots.layers[0]))
        return MaskSource(lambda snapshots: snapshots.mask())
    if not can_be_masked(stack.layers[0].action_space):
        return None
    layers = [role.layer for role in stack.roles]
    # A mask from inside a wrapper that changes actions is about the inner actions.
    depth = next(
        (index + 1 for index, layer in enumerate(layers[:-1]) if changes_actions(layer)), len(layers)
    )
    for index, layer in enumerate(layers[:depth]):
        if source := _offered_by(layer, index):
            return source
    declared = declares_mask(layers[0]) or InnerMask.of(layers) is not None
    shown = declared or mask_in(observation, info) is not None
    profile_has_one = type(stack.profile).mask is not EnvProfile.mask
    if depth < len(layers) and not any(map(_mentions_key, layers[:depth])):
        is_offered = any(_offered_by(layer, 0) for layer in layers[depth:])
        if not profile_has_one and (shown or is_offered or _writes_key(stack)):
            raise ProblemError(
                f"{type(layers[depth - 1]).__name__} changes the actions of {stack.name}, so the action "
                "mask inside it speaks of other actions. Pass mask= to give one for the outer actions."
            )
        return None
    if profile_has_one and KEY not in stack.reach.names:
        return MaskSource(lambda snapshots: stack.profile.mask(snapshots.layers[-1]))
    return IN_RESULT if shown or (info is None and _writes_key(stack)) else None


def _offered_by(layer: Any, index: int) -> MaskSource | None:
    for name in MASK_NAMES:
        if hasattr(type(layer), name) or name in getattr(layer, "__dict__", ()):
            member = getattr(layer, name, None)
            if not callable(member):
                return MaskSource(lambda snapshots: getattr(snapshots.layers[index], name))  # noqa: B023
            if accepts(member, 0):
                return MaskSource(lambda snapshots: getattr(snapshots.layers[index], name)())  # noqa: B023
    return None


def _mentions_key(layer: Any) -> bool:
    members = [member for cls in type(layer).__mro__ for member in vars(cls).values()]
    return any(KEY in mentions(function.__code__) for member in members for function in functions_of(member))


def _writes_key(stack: WrapperStack) -> bool:
    """Whether the user's code has the string "action_mask", a strong sign that it publishes one."""
    codes = [
        function.__code__ for function in stack.reach.functions if function.__module__ != ModelEnv.__module__
    ]
    return any(KEY in mentions(code) and KEY not in code.co_names for code in codes)
