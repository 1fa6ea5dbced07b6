"""Actions as the core sees them: a code from a list, or a vector between bounds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan.errors import ProblemError

Vector = NDArray[np.float64]

MOST_COMBINATIONS = 256
"""A product of choices with more combinations is treated as a vector, which is searched faster."""


class Actions(ABC):
    """Translates between an action space and the core's numbers."""

    count: int = 0
    """How many actions are listed, or 0 if they are vectors."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        bounds = [_bounds(leaf) for leaf in _leaves(space)]
        if not sum(len(low) for low, _, _ in bounds):
            raise ProblemError(f"The action space {space} holds no action. Give it at least one.")
        self.low: Vector = np.concatenate([low for low, _, _ in bounds]).astype(np.float64)
        self.high: Vector = np.concatenate([high for _, high, _ in bounds]).astype(np.float64)
        self.whole = np.concatenate([np.full(len(low), whole) for low, _, whole in bounds])
        self.single = np.concatenate(
            [
                np.full(len(low), leaf.dtype == np.float32)
                for leaf, (low, _, _) in zip(_leaves(space), bounds, strict=True)
            ]
        )
        self.bounded = bool(np.isfinite(self.high - self.low).all())

    @abstractmethod
    def decode(self, code: Any) -> Any:
        """The space's own action for a code or a vector."""

    @abstractmethod
    def encode(self, action: Any) -> Any:
        """The code or the vector of one of the space's actions."""

    def decode_each(self, codes: Any) -> Iterator[Any]:
        """Decode a sequence of codes or vectors, lazily."""
        return map(self.decode, codes)

    def spread(self, fractions: list[float]) -> Vector:
        """The vector that lies these fractions of the way between the bounds."""
        vector = self.low + np.multiply(fractions, self.high - self.low + self.whole)
        return np.where(
            self.whole, np.floor(vector), np.where(self.single, vector.astype(np.float32), vector)
        )

    def _flatten(self, action: Any) -> Vector:
        try:
            vector = np.concatenate([np.ravel(part) for part in _parts(self.space, action)]).astype(float)
            fits = vector.shape == self.low.shape and np.isfinite(vector).all()
        except (TypeError, ValueError, KeyError, IndexError):
            fits = False
        if not fits:
            raise self._not_an_action(action)
        return vector

    def _not_an_action(self, action: Any) -> ProblemError:
        return ProblemError(f"{action!r} is not an action of {self.space}. Give one from that space.")


class ListedActions(Actions):
    """Actions numbered from 0; a product of choices counts with its last part fastest."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        super().__init__(space)
        self.sizes = tuple(int(size) for size in self.high - self.low + 1)
        self.count = math.prod(self.sizes)
        self._start = int(space.start) if isinstance(space, spaces.Discrete) else None

    def decode(self, code: int) -> Any:
        if self._start is not None:
            return self._start + code
        if self._arrays is not None:
            return self._arrays[code].copy()
        return self._built(code)

    def _built(self, code: int) -> Any:
        return _build(self.space, self.low + np.unravel_index(code, self.sizes), 0)[0]

    @cached_property
    def _arrays(self) -> list[NDArray[Any]] | None:
        """Where actions are arrays, copying one is far quicker than building it."""
        is_array = isinstance(self._built(0), np.ndarray)
        return [self._built(code) for code in range(self.count)] if is_array else None

    def decode_each(self, codes: Any) -> Iterator[Any]:
        return iter(codes) if self._start == 0 else super().decode_each(codes)

    def encode(self, action: Any) -> int:
        if self._start is not None and type(action) is int and 0 <= action - self._start < self.count:
            return action - self._start
        offsets = self._flatten(action) - self.low
        if ((offsets < 0) | (offsets >= self.sizes) | (offsets % 1 != 0)).any():
            raise self._not_an_action(action)
        return int(np.ravel_multi_index(tuple(offsets.astype(np.intp)), self.sizes))


class VectorActions(Actions):
    """Actions as flat vectors, some of whose parts may be whole numbers."""

    def decode(self, code: Vector) -> Any:
        return _build(self.space, code, 0)[0]

    def decode_each(self, codes: Any) -> Iterator[Any]:
        if isinstance(self.space, spaces.Box):
            return iter(codes.astype(self.space.dtype).reshape(-1, *self.space.shape))
        return super().decode_each(codes)

    def encode(self, action: Any) -> Vector:
        return self._flatten(action)


def actions_of(space: spaces.Space[Any]) -> Actions:
    """Choose the representation for an action space."""
    if isinstance(space, spaces.Discrete):
        return ListedActions(space)
    vectors = VectorActions(space)
    finite = vectors.bounded and vectors.whole.all()
    if finite and np.log2(vectors.high - vectors.low + 1).sum() <= math.log2(MOST_COMBINATIONS):
        return ListedActions(space)
    return vectors


def _leaves(space: spaces.Space[Any]) -> Iterator[spaces.Space[Any]]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.spaces if isinstance(space, spaces.Tuple) else space.spaces.values():
            yield from _leaves(part)
    else:
        yield space


def _parts(space: spaces.Space[Any], action: Any) -> Iterator[Any]:
    if isinstance(space, spaces.Tuple):
        for part, value in zip(space.spaces, action, strict=True):
            yield from _parts(part, value)
    elif isinstance(space, spaces.Dict):
        for name, part in space.spaces.items():
            yield from _parts(part, action[name])
    else:
        yield action


def _bounds(space: spaces.Space[Any]) -> tuple[NDArray[Any], NDArray[Any], bool]:
    """The lowest and highest value of each part, and whether the parts are whole numbers."""
    if isinstance(space, spaces.Discrete):
        return np.array([int(space.start)]), np.array([int(space.start) + int(space.n) - 1]), True
    if isinstance(space, spaces.MultiDiscrete):
        return space.start.ravel(), (space.start + (space.nvec - 1)).ravel(), True
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(math.prod(space.shape)), np.ones(math.prod(space.shape)), True
    if isinstance(space, spaces.Box):
        low = np.where(space.bounded_below, space.low, -np.inf).ravel()
        high = np.where(space.bounded_above, space.high, np.inf).ravel()
        return low, high, space.low.dtype.kind != "f"
    raise ProblemError(
        f"The action space {space} is not supported. Use Discrete, Box, MultiDiscrete, MultiBinary, "
        "or a Tuple or Dict of those; an ActionWrapper can translate."
    )


def _build(space: spaces.Space[Any], vector: Vector, at: int) -> tuple[Any, int]:
    """Read one action of `space` from `vector[at:]`; also return where the next one starts."""
    if isinstance(space, spaces.Discrete):
        return int(vector[at]), at + 1
    if isinstance(space, spaces.Tuple):
        values = []
        for part in space.spaces:
            value, at = _build(part, vector, at)
            values.append(value)
        return tuple(values), at
    if isinstance(space, spaces.Dict):
        named = {}
        for name, part in space.spaces.items():
            named[name], at = _build(part, vector, at)
        return named, at
    shape = space.shape or ()
    end = at + math.prod(shape)
    return vector[at:end].astype(space.dtype).reshape(shape), end
