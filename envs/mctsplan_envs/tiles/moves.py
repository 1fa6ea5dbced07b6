"""The answer to a tile puzzle."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from mctsplan_envs.common.remarks import Answer, remark_lines, titled
from mctsplan_envs.common.wording import counted
from mctsplan_envs.tiles.checker import Removal
from mctsplan_envs.tiles.drawing import palette
from mctsplan_envs.tiles.instance import Rows, colours_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOVES_LISTED = 12
_LUMINANCE = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Moves(Answer):
    """A whole game, verified.

    A move is the (row, column) of a cell of its group, on the board as it then stands. Row 0 is the top.
    """

    objective: int
    moves: tuple[tuple[int, int], ...]
    _game: str = field(repr=False)
    _rows: Rows = field(repr=False)
    _removals: tuple[Removal, ...] = field(repr=False, compare=False)

    @property
    def tiles_left(self) -> int:
        return sum(map(len, self._rows)) - sum(len(removal.origins) for removal in self._removals)

    def as_dict(self) -> dict[str, Any]:
        moves = [list(move) for move in self.moves]
        return {"objective": self.objective, "moves": moves, "tiles_left": self.tiles_left, **self._remarks()}

    def table(self) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        """A header, and a row for each move. The points leave out SameGame's final bonus or penalty."""
        rows = [
            (number, *move, removal.colour, len(removal.origins), removal.points)
            for number, (move, removal) in enumerate(zip(self.moves, self._removals, strict=True), 1)
        ]
        return ("move", "row", "column", "colour", "tiles", "points"), rows

    def plot(self, ax: Axes | None = None) -> Axes:
        """The board at the start. Each tile bears the number of the move that removes it, or a cross."""
        import matplotlib.pyplot as plt  # here, so that `import mctsplan_envs` stays quick

        height, width = len(self._rows), len(self._rows[0])
        if ax is None:
            inches = np.clip(0.4 * max(height, width), 4, 13) / max(height, width)
            size = max(inches * width + 0.8, 6.5), inches * height + 1.1
            _, ax = plt.subplots(figsize=size, layout="constrained")
        colours = colours_of(self._rows)
        shades = palette(colours)[[[colours.index(tile) + 1 for tile in row] for row in self._rows]]
        ax.imshow(shades, interpolation="nearest")
        ax.hlines(np.arange(1, height) - 0.5, -0.5, width - 0.5, color="white", linewidth=0.6)
        ax.vlines(np.arange(1, width) - 0.5, -0.5, height - 0.5, color="white", linewidth=0.6)
        self._number_tiles(ax, shades @ _LUMINANCE > 150)
        ax.locator_params(integer=True, min_n_ticks=1)
        ax.set(xlabel="column", ylabel="row")
        title = titled(self, f"{self._headline()}\neach tile shows the move that removes it")
        ax.set_title(title, fontsize="medium", parse_math=False)
        return ax

    def _number_tiles(self, ax: Axes, is_pale: Any) -> None:
        numbers = {cell: n for n, removal in enumerate(self._removals, 1) for cell in removal.origins}
        box, (height, width) = ax.get_window_extent(), is_pale.shape
        cell_points = min(box.width / width, box.height / height) * 72 / ax.figure.dpi
        size = min(cell_points * (0.5 if len(self.moves) < 100 else 0.42), 14)
        for row, column in np.ndindex(height, width):
            label, ink = str(numbers.get((row, column), "×")), "black" if is_pale[row, column] else "white"
            ax.text(column, row, label, size=size, color=ink, ha="center", va="center", in_layout=False)

    def _headline(self) -> str:
        ending = f"{counted(self.tiles_left, 'tile')} left" if self.tiles_left else "board cleared"
        if end_points := self.objective - sum(removal.points for removal in self._removals):
            ending += f" ({end_points:+})"
        return f"{self._game}: score {self.objective} in {counted(len(self.moves), 'move')}, {ending}"

    def __str__(self) -> str:
        lines = [self._headline(), *remark_lines(self)]
        for number, row, column, colour, tiles, points in self.table()[1][:_MOVES_LISTED]:
            lines.append(f"{number:>3}. row {row}, column {column}: {tiles} tiles of {colour}, +{points}")
        if len(self.moves) > _MOVES_LISTED:
            lines.append(f"     and {len(self.moves) - _MOVES_LISTED} more")
        return "\n".join(lines)
