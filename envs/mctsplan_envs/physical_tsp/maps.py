"""Maps made at random or read from text."""

from typing import NamedTuple

import numpy as np

from mctsplan import SettingError
from mctsplan_envs.physical_tsp.tiles import FLOOR, WALL, WAYPOINT, Spot, Tiles, path_lengths, spots_of

MOST_WAYPOINTS, MOST_TILES = 50, 64
_SIDE = 32
_SMALLEST_ROOM, _DOOR = 5, 2
_CANDIDATES = 4
_MARKS = {".": FLOOR, "S": FLOOR, "#": WALL, "o": WAYPOINT}


class Map(NamedTuple):
    """The tiles, and the ship's first tile."""

    tiles: Tiles
    start: Spot


def random_map(seed: int, waypoints: int) -> Map:
    """A map of rooms, barriers or scattered blocks, at least half of which the ship can reach."""
    rng = np.random.default_rng(seed)
    build = (_build_rooms, _build_barriers, _build_clutter)[rng.integers(3)]
    while True:
        inside = np.full((_SIDE - 2, _SIDE - 2), FLOOR, np.uint8)
        build(inside, rng)
        tiles = np.pad(inside, 1, constant_values=WALL)
        floor = spots_of(tiles, FLOOR)
        start = floor[rng.integers(len(floor))]
        tiles[np.isinf(path_lengths(tiles, [start])[0])] = WALL
        if (tiles == FLOOR).mean() >= 0.5:
            _scatter_waypoints(tiles, start, waypoints, rng)
            return Map(tiles, start)


def _build_rooms(area: Tiles, rng: np.random.Generator) -> None:
    """Divide the longer side by a wall with a door or two, and then each part in the same way."""
    area = area if area.shape[0] >= area.shape[1] else area.T
    length, breadth = area.shape
    if length > 2 * _SMALLEST_ROOM + 2:
        cut = rng.integers(_SMALLEST_ROOM, length - _SMALLEST_ROOM)
        area[cut] = WALL
        for door in rng.integers(breadth - _DOOR + 1, size=1 + (breadth > 12)):
            area[cut, door : door + _DOOR] = FLOOR
        _build_rooms(area[:cut], rng)
        _build_rooms(area[cut + 1 :], rng)


def _build_barriers(area: Tiles, rng: np.random.Generator) -> None:
    """Long walls on every fifth line, across and down."""
    for barrier in range(9):
        line, first = 5 * rng.integers(1, 6), rng.integers(-4, 20)
        (area.T if barrier % 2 else area)[line, max(first, 0) : first + rng.integers(10, 20)] = WALL


def _build_clutter(area: Tiles, rng: np.random.Generator) -> None:
    for _ in range(40):
        (row, column), (height, width) = rng.integers(len(area), size=2), rng.integers(1, 4, size=2)
        area[row : row + height, column : column + width] = WALL


def _scatter_waypoints(tiles: Tiles, start: Spot, count: int, rng: np.random.Generator) -> None:
    """Spread out the waypoints: each is the farthest from the others of a few candidates (Mitchell)."""
    taken = [start]
    candidates = rng.permutation([spot for spot in spots_of(tiles, FLOOR) if spot != start])
    for few in candidates[: count * _CANDIDATES].reshape(count, _CANDIDATES, 2):
        row, column = few[np.linalg.norm(few[:, None] - taken, axis=-1).min(axis=1).argmax()]
        tiles[row, column] = WAYPOINT
        taken.append((row, column))


def read_map(text: object) -> Map:
    """Rows are parted by white space or slashes. A wall is put round a map that has none."""
    rows = _checked_rows(text)
    margin = int(set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) != {"#"})
    tiles = np.pad(
        np.array([[_MARKS[mark] for mark in row] for row in rows], np.uint8), margin, constant_values=WALL
    )
    row, column = divmod("".join(rows).index("S"), len(rows[0]))
    start = row + margin, column + margin
    for row, column in np.argwhere((tiles == WAYPOINT) & np.isinf(path_lengths(tiles, [start])[0])).tolist():
        raise SettingError(
            f"The map's waypoint in row {row + 1 - margin}, column {column + 1 - margin} is walled off from "
            "the ship. Open a way to it: the ship cannot pass between walls whose corners touch."
        )
    return Map(tiles, start)


def _checked_rows(text: object) -> list[str]:
    key = "# for a wall, . for floor, o for a waypoint and S for the ship"
    if not isinstance(text, str):
        raise SettingError(f"map={text!r} is not text. Give a line a row, with {key}.")
    rows = text.replace("/", "\n").split()
    for number, row in enumerate(rows, 1):
        for mark in sorted(set(row) - set(_MARKS)):
            raise SettingError(f"The map has {mark!r} in row {number}. Give the map itself, with {key}.")
        if len(row) != len(rows[0]):
            raise SettingError(
                f"The map's row {number} has {len(row)} tiles and its first has {len(rows[0])}. "
                "Make them equally long, with . for floor."
            )
    if text.count("S") != 1:
        raise SettingError(f"The map has {text.count('S')} ships. Mark one tile with S.")
    if not 1 <= text.count("o") <= MOST_WAYPOINTS:
        raise SettingError(f"The map has {text.count('o')} waypoints. Mark 1 to {MOST_WAYPOINTS} with o.")
    if max(len(rows), len(rows[0])) > MOST_TILES:
        raise SettingError(
            f"The map has {len(rows)} rows of {len(rows[0])} tiles. Give at most {MOST_TILES} each way."
        )
    return rows
