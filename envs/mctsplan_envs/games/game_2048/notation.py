"""Tiles as text: a value and a square, such as 2a1 for a 2 at the bottom left."""

import re

from mctsplan import SettingError, bits
from mctsplan_envs.games.game_2048.board import SIDE

_TILE = re.compile(r"(\d+)@?([a-d])([1-4])")


def with_tile(board: int, text: str, largest: int) -> int:
    powers = {str(1 << power): power for power in range(1, largest.bit_length())}
    tile = _TILE.fullmatch(text.casefold())
    if not tile or tile[1] not in powers:
        values = "2 or 4" if largest == 4 else f"a power of two up to {largest}"
        raise SettingError(
            f"{text[:40]!r} is not a tile that can stand here. Write {values} and then a square from a1 "
            "to d4, as in '2a1 2c1 left 4d4'."
        )
    place = 4 * (SIDE * (SIDE - int(tile[3])) + "abcd".index(tile[2]))
    if board >> place & 15:
        raise SettingError(f"{text!r} falls on another tile. Give an empty square.")
    return board | bits.left(powers[tile[1]], place)
