"""An action mask in the observation of an environment whose wrappers drop, stack, flatten or delay it."""

from collections.abc import Callable, Mapping
from typing import Any

from gymnasium import spaces, wrappers

from mctsplan.adapters.gymnasium.wrappers import OBSERVATION_ONLY, adds_mask, changes_observations

KEY = "action_mask"
FOUND = "mctsplan.action_mask"
"""The key in an info of a mask that was found elsewhere. It overrides the observation's."""


class InnerMask:
    """Reads the mask from the observation of the outermost layer that makes one."""

    def __init__(self, layers: list[Any], makers: list[int]) -> None:
        self._layers, self._makers = layers, makers

    @classmethod
    def of(cls, layers: list[Any]) -> "InnerMask | None":
        """`None` unless a wrapper changes an observation that holds a mask."""
        changers = [index for index, layer in enumerate(layers[:-1]) if changes_observations(layer)]
        own = [
            index
            for index in changers
            if type(layers[index]) not in OBSERVATION_ONLY or adds_mask(layers[index])
        ]
        makers = [index for index in (*own, len(layers) - 1) if declares_mask(layers[index])]
        return cls(layers, makers) if makers and changers and changers[0] < makers[-1] else None

    def watch(self, layers: list[Any], method: str, call: Callable[[], Any]) -> Any:
        """The result of `call`, which steps or resets `layers`, with the mask in its info."""
        masks: dict[int, Any] = {}

        def watched(index: int, original: Any) -> Callable[..., Any]:
            def run(*arguments: Any, **keywords: Any) -> Any:
                result = original(*arguments, **keywords)
                masks[index] = _mask_in(result[0])
                return result

            return run

        inner = [(index, vars(layers[index])) for index in self._makers if index]
        patches = [own.get(method) for _, own in inner]
        try:
            for index, own in inner:
                own[method] = watched(index, getattr(layers[index], method))
            *result, info = watched(0, call)()
        finally:
            for (_, own), patch in zip(inner, patches, strict=True):
                own.pop(method, None)
                own.update({method: patch} if patch else {})
        found = (masks.get(index) for index in self._makers)
        return *result, {**info, FOUND: next((mask for mask in found if mask is not None), None)}

    def info_for(self, observation: Any, info: Any) -> dict[str, Any]:
        """`info` with the mask that an outer observation still holds, or with `None` for it."""
        if info and info.get(FOUND) is not None:
            return dict(info)
        for layer in self._layers[: self._makers[0]]:
            observation = _unwrapped(layer, observation) if changes_observations(layer) else observation
        return {**(info or {}), FOUND: _mask_in(observation)}


def declares_mask(layer: Any) -> bool:
    space = getattr(layer, "observation_space", None)
    return isinstance(space, spaces.Dict) and KEY in space.spaces


def _mask_in(observation: Any) -> Any:
    return observation.get(KEY) if isinstance(observation, Mapping) else None


def _unwrapped(layer: Any, observation: Any) -> Any:
    """The inner observation, as far as it can be recovered from the wrapper's."""
    if isinstance(observation, Mapping):
        if type(layer) is wrappers.FrameStackObservation and KEY in observation:
            return {KEY: observation[KEY][-1]}
        return (
            observation
            if type(layer) in (wrappers.FilterObservation, wrappers.TimeAwareObservation)
            else None
        )
    if type(layer) is wrappers.FlattenObservation and hasattr(observation, "shape"):
        return spaces.unflatten(layer.env.observation_space, observation)
    return None
