"""What every kind of future can do, and the simplest kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import with_cells
from mctsplan.adapters.gymnasium.futures.fields import name_of, put
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Line, Matrix
from mctsplan.adapters.python_state.generator_paths import Path, follow_path


class CannotRedrawError(Exception):
    """A future cannot be drawn anew."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(reason)
        self.path, self.reason = path, reason
        self.field = f"`{name_of(path)}`" if path else "something"

    def __reduce__(self) -> Any:
        return CannotRedrawError, (self.path, self.reason)


class Draw(NamedTuple):
    """The chance behind one simulation's future. Series share it, so that they vary together as they do."""

    rng: np.random.Generator
    place: float
    """From 0 to 1: where in the donors' rows, laid end to end, series of independent rows begin."""
    donor: int
    shifts: dict[Line, Matrix]
    """For a line, what moves that donor's future to follow the real past."""
    cells: dict[Line, dict[int, Matrix]]
    """For a line and a row, the values to draw from where other cells of that row have been revealed."""


class Future(ABC):
    path: Path

    @abstractmethod
    def read_known(self, roots: list[Any]) -> Any:
        """What `redraw` needs to know of this state."""

    @abstractmethod
    def redraw(self, roots: list[Any], held: Any, draw: Draw) -> None: ...

    @abstractmethod
    def revealed(self, roots: list[Any]) -> Any:
        """What stands for the field in a key."""


@dataclass
class Secret(Future):
    """A seed, or a number drawn one step before its use. Nothing of it is known."""

    path: Path
    pool: list[Any]
    is_seed: bool

    def __post_init__(self) -> None:
        is_whole = isinstance(self.pool[0], int | np.integer | np.ndarray) and self.is_seed
        self._span = (int(np.min(self.pool)), int(np.max(self.pool))) if is_whole else None

    def read_known(self, roots: list[Any]) -> Any:
        return None

    def redraw(self, roots: list[Any], held: Any, draw: Draw) -> None:
        value = self.pool[int(draw.place * len(self.pool))]
        if isinstance(value, np.random.SeedSequence):
            value = np.random.SeedSequence(draw.rng.bit_generator.random_raw())
        elif self._span:
            low, high = self._span
            words = [
                low + int(word) % (high - low + 1)
                for word in draw.rng.bit_generator.random_raw(np.size(value))
            ]
            value = np.array(words, value.dtype) if isinstance(value, np.ndarray) else type(value)(words[0])
        is_series = isinstance(value, np.ndarray)
        put(roots, self.path, with_cells(follow_path(roots, self.path), value) if is_series else value)

    def revealed(self, roots: list[Any]) -> Any:
        return None
