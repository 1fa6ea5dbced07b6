"""Action masks, in Gymnasium's forms and in Stable-Baselines3's."""

import math
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model.actions import Actions

Choices = list[NDArray[np.bool_] | None]
"""For each number in an action, which of its values are allowed. `None` allows all."""


class _MisfitError(Exception):
    pass


class MaskReader:
    """Turns the masks of one action space into the codes and vectors that they allow."""

    def __init__(self, actions: Actions, name: str) -> None:
        self._actions, self._name = actions, name
        self._shape = (actions.count,) if isinstance(actions.space, spaces.Discrete) else None

    def legal(self, mask: Any) -> NDArray[np.intp]:
        if type(mask) is np.ndarray and mask.shape == self._shape:
            codes = mask.nonzero()[0]
            if len(codes):
                return codes
        return self.checked_legal(mask)

    def checked_legal(self, mask: Any) -> NDArray[np.intp]:
        sizes = _sizes(self._actions.space)
        if _flat_length(mask) == self._actions.count != sum(sizes):
            allowed = self._choices(spaces.Discrete(self._actions.count), mask)
        else:
            allowed = self._choices(self._actions.space, mask)
        full = [
            np.ones(size, bool) if part is None else part for part, size in zip(allowed, sizes, strict=False)
        ]
        return np.flatnonzero(reduce(np.logical_and.outer, full))

    def nearest(self, mask: Any, action: Any) -> Any:
        actions = self._actions
        vector = actions.encode(action)
        for index, allowed in enumerate(self._choices(actions.space, mask)):
            if allowed is not None:
                values = actions.low[index] + np.flatnonzero(allowed)
                vector[index] = values[np.abs(values - vector[index]).argmin()]
        return actions.decode(vector)

    def check(self, mask: Any) -> None:
        """Raise unless `mask` fits the space and allows something."""
        if self._actions.count:
            self.checked_legal(mask)
        else:
            self._choices(self._actions.space, mask)

    def _choices(self, space: spaces.Space[Any], mask: Any) -> Choices:
        try:
            choices = _read(space, mask)
        except _MisfitError as misfit:
            shown = " ".join(repr(mask).split())
            raise ProblemError(
                f"The action mask of {self._name}, {shown[:100]}, does not fit {self._actions.space}: "
                f"{misfit}. Give one flag for each choice, true where it is allowed."
            ) from None
        if any(allowed is not None and not allowed.any() for allowed in choices):
            raise ProblemError(
                f"The action mask of {self._name} is empty: it allows no action in a state where the "
                "episode has not ended. Return terminated=True on reaching such a state, or allow an "
                "action such as pass."
            )
        return choices


def can_be_masked(space: spaces.Space[Any]) -> bool:
    return any(_sizes(space))


def _members(space: spaces.Tuple | spaces.Dict) -> list[spaces.Space[Any]]:
    return list(space.spaces if isinstance(space, spaces.Tuple) else space.spaces.values())


def _sizes(space: spaces.Space[Any]) -> list[int]:
    """How many values each number in an action can take, or 0 if it is continuous."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return [size for member in _members(space) for size in _sizes(member)]
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return [int(size) for size in space.nvec.flat]
    if isinstance(space, spaces.Box) and space.low.dtype.kind != "f" and space.is_bounded():
        return [int(high) - int(low) + 1 for low, high in zip(space.low.flat, space.high.flat, strict=True)]
    return [2 if isinstance(space, spaces.MultiBinary) else 0] * math.prod(space.shape or ())


def _flat_length(mask: Any) -> int | None:
    if isinstance(mask, np.ndarray) and mask.dtype != object:
        return len(mask) if mask.ndim == 1 else None
    flat = isinstance(mask, list | tuple) and all(isinstance(flag, int | float | np.generic) for flag in mask)
    return len(mask) if flat else None


def _read(space: spaces.Space[Any], mask: Any) -> Choices:
    sizes = _sizes(space)
    if mask is None:
        return [None] * len(sizes)
    if isinstance(space, spaces.Dict) and isinstance(mask, dict):
        if mask.keys() - space.spaces.keys():
            raise _MisfitError(f"its keys should be among {list(space.spaces)}")
        return [part for name, member in space.spaces.items() for part in _read(member, mask.get(name))]
    if isinstance(space, spaces.Tuple) and isinstance(mask, list | tuple) and _flat_length(mask) is None:
        if len(mask) != len(space.spaces):
            raise _MisfitError(f"it has {len(mask)} parts, not {len(space.spaces)}")
        return [part for member, own in zip(space.spaces, mask, strict=True) for part in _read(member, own)]
    flags = _flatten(mask)
    if isinstance(space, spaces.MultiBinary) and len(flags) == len(sizes):
        if not np.isin(flags, (0, 1, 2)).all():
            raise _MisfitError("its entries should be 0 (off), 1 (on) or 2 (either)")
        return [np.array([flag != 1, flag != 0]) for flag in flags]
    if len(flags) != sum(sizes):
        raise _MisfitError(f"its length is {len(flags)}, not {sum(sizes)}")
    if ((flags != 0) & (flags != 1)).any():
        raise _MisfitError("its entries should be 0 or 1")
    ends = np.cumsum(sizes)
    return [flags[end - size : end] != 0 if size else None for size, end in zip(sizes, ends, strict=True)]


def _flatten(mask: Any) -> NDArray[Any]:
    if isinstance(mask, list | tuple) and _flat_length(mask) is None:
        return np.concatenate([_flatten(part) for part in mask])
    flags = np.ravel(mask)
    if flags.dtype.kind not in "biuf":
        raise _MisfitError("it is not made of flags")
    return flags
