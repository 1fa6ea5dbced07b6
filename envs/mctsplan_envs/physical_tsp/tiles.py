"""A map is a grid of square tiles, [row, column], with walls all round. x runs right and y down."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

Tiles = NDArray[np.uint8]
Spot = tuple[int, int]
"""A tile's row and column."""

TILE = 16.0
FLOOR, WALL, WAYPOINT, COLLECTED = range(4)


def spots_of(tiles: Tiles, kind: int) -> list[Spot]:
    return [(row, column) for row, column in np.argwhere(tiles == kind).tolist()]


def spot_at(x: float, y: float) -> Spot:
    return int(y / TILE), int(x / TILE)


def path_lengths(tiles: Tiles, sources: list[Spot]) -> NDArray[np.float64]:
    """Path lengths between tile centres, as [source, row, column]; infinity if there is no path.

    A diagonal step may not cut the corner of a wall.
    """
    width = tiles.shape[1]
    links = _links((tiles != WALL).ravel().tolist(), width)
    fields = [_dijkstra(links, row * width + column) for row, column in sources]
    return np.reshape(fields, (len(sources), *tiles.shape))


def _links(is_open: list[bool], width: int) -> list[list[tuple[int, float]]]:
    moves = [
        (down * width, right, TILE * math.hypot(down, right))
        for down in (-1, 0, 1)
        for right in (-1, 0, 1)
        if down or right
    ]
    return [
        [
            (tile + down + right, length)
            for down, right, length in moves
            if is_open[tile]
            and is_open[tile + down]
            and is_open[tile + right]
            and is_open[tile + down + right]
        ]
        for tile in range(len(is_open))
    ]


def _dijkstra(links: list[list[tuple[int, float]]], source: int) -> list[float]:
    lengths, frontier = [math.inf] * len(links), [(0.0, source)]
    lengths[source] = 0.0
    while frontier:
        length, tile = heapq.heappop(frontier)
        if length == lengths[tile]:
            for other, step in links[tile]:
                if length + step < lengths[other]:
                    lengths[other] = length + step
                    heapq.heappush(frontier, (length + step, other))
    return lengths
