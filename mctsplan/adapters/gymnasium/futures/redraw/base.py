"""What every kind of future can do, and the simplest kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.fields import write
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Line
from mctsplan.adapters.gymnasium.futures.statistics import Matrix
from mctsplan.adapters.python_state.generator_paths import Path, name_of


class CannotRedrawError(Exception):
    """A future cannot be redrawn faithfully, so the problem must be refused."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(reason)
        self.path, self.reason = path, reason
        self.field = f"`{name_of(path)}`" if path else "something"

    def __reduce__(self) -> Any:
        return CannotRedrawError, (self.path, self.reason)


class Draw(NamedTuple):
    """The random choices for one simulation. All series share them, which keeps their correlations."""

    rng: np.random.Generator
    quantile: float
    """From 0 to 1. It picks from a pool, such as all the donors' rows laid end to end."""
    donor: int
    shifts: dict[Line, Matrix]
    """For each line, what is added to that donor's future so that it continues the real past."""
    cells: dict[Line, dict[int, Matrix]]
    """For a line and a row, the values to draw from where other cells of that row have been revealed."""


class Future(ABC):
    """One field that holds random numbers drawn in advance."""

    path: Path

    @abstractmethod
    def read_known(self, roots: list[Any]) -> Any:
        """What `redraw` needs of this state. It is read once, and serves many simulations."""

    @abstractmethod
    def redraw(self, roots: list[Any], state: Any, draw: Draw) -> None:
        """Replace the unrevealed part of the field."""

    @abstractmethod
    def revealed(self, roots: list[Any]) -> Any:
        """The revealed part, which stands for the field in a state's key."""


@dataclass
class UnseenDraw(Future):
    """A seed, or a number drawn one step before its use. No part of it is revealed."""

    path: Path
    pool: list[Any]
    is_seed: bool

    def __post_init__(self) -> None:
        is_whole = isinstance(self.pool[0], int | np.integer | np.ndarray) and self.is_seed
        self._span = (int(np.min(self.pool)), int(np.max(self.pool))) if is_whole else None

    def read_known(self, roots: list[Any]) -> Any:
        return None

    def redraw(self, roots: list[Any], state: Any, draw: Draw) -> None:
        value = self.pool[int(draw.quantile * len(self.pool))]
        if isinstance(value, np.random.SeedSequence):
            value = np.random.SeedSequence(draw.rng.bit_generator.random_raw())
        elif self._span:
            low, high = self._span
            bits = draw.rng.bit_generator.random_raw(np.size(value))
            words = [low + int(word) % (high - low + 1) for word in bits]
            value = np.array(words, value.dtype) if isinstance(value, np.ndarray) else type(value)(words[0])
        write(roots, self.path, value)

    def revealed(self, roots: list[Any]) -> Any:
        return None
