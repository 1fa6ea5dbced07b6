"""Smooth shapes and letters on an RGB array, so that a frame needs no display."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]
Point = tuple[float, float]

_OVERSAMPLING = 4


class Canvas:
    """An RGB picture to draw on. Lengths are in cells, and a point is (x, y) from the top left corner."""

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
        _blend(patch, np.clip(radius + 0.5 - distance, 0, 1), colour)

    def box(self, centre: Point, width: float, height: float, colour: Colour) -> None:
        x, y = centre
        edges = (x - width / 2, x + width / 2, y - height / 2, y + height / 2)
        left, right, top, bottom = (max(round(edge * self._scale), 0) for edge in edges)
        self.pixels[top:bottom, left:right] = colour

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        self._paint(corners, colour, lambda pen, at: pen.polygon(at, fill=255))

    def text(self, centre: Point, text: str, size: float, colour: Colour) -> None:
        """Latin letters and digits."""
        (x, y), reach, points = centre, size * (len(text) + 1) / 2, size * self._scale * _OVERSAMPLING
        around = [centre, (x - reach, y - size), (x + reach, y + size)]
        self._paint(around, colour, lambda pen, at: pen.text(at[0], text, 255, anchor="mm", font_size=points))

    def _paint(self, points: Sequence[Point], colour: Colour, draw: Callable[[Any, list[Any]], None]) -> None:
        """Draw with Pillow on an oversampled mask around the points, for smooth edges."""
        from PIL import Image, ImageDraw

        pixels = np.multiply(points, self._scale)
        left, top = corner = np.maximum(pixels.min(axis=0) - 1, 0).astype(int)
        right, bottom = (pixels.max(axis=0) + 2).astype(int)
        patch = self.pixels[top:bottom, left:right]
        if patch.size:
            mask = Image.new("L", (patch.shape[1] * _OVERSAMPLING, patch.shape[0] * _OVERSAMPLING))
            draw(ImageDraw.Draw(mask), [tuple(at) for at in ((pixels - corner) * _OVERSAMPLING).tolist()])
            _blend(patch, np.asarray(mask.reduce(_OVERSAMPLING)) / 255, colour)


def _blend(patch: NDArray[np.uint8], cover: NDArray[np.float64], colour: Colour) -> None:
    patch[:] = np.rint(cover[..., None] * colour + (1 - cover[..., None]) * patch)
