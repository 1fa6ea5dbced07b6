"""Smooth discs and strokes on an RGB array, so that a frame needs no graphics library."""

import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]
Point = tuple[float, float]


class Canvas:
    """Lengths are in cells. A point is (x, y) from the top left corner."""

    def __init__(self, width: float, height: float, cell_pixels: int, colour: Colour) -> None:
        self._scale = cell_pixels
        shape = (round(height * cell_pixels), round(width * cell_pixels), 3)
        self.pixels: NDArray[np.uint8] = np.full(shape, colour, np.uint8)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self.stroke(centre, centre, 2 * radius, colour)

    def stroke(self, start: Point, end: Point, width: float, colour: Colour) -> None:
        """A straight line with round ends."""
        first, last = np.multiply(start, self._scale), np.multiply(end, self._scale)
        radius = width * self._scale / 2
        left, top = np.maximum(np.minimum(first, last) - radius - 1, 0).astype(int)
        right, bottom = (np.maximum(first, last) + radius + 2).astype(int)
        patch = self.pixels[top:bottom, left:right]

        rows, columns = np.indices(patch.shape[:2])
        offsets = np.stack([left + columns, top + rows], axis=-1) + 0.5 - first
        line = last - first
        along = np.clip(offsets @ line / max(line @ line, 1e-9), 0, 1)
        distance = np.linalg.norm(offsets - along[..., None] * line, axis=-1)
        cover = np.clip(radius + 0.5 - distance, 0, 1)[..., None]
        patch[:] = np.rint(cover * colour + (1 - cover) * patch)
