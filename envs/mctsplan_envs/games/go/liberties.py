"""Pseudo-liberties: a chain counts an empty point once for each of its stones that the point touches.

One word holds their count, the sum of their points and the sum of the squares, so that one addition updates
all three. A chain is in atari if the points are all the same, which is when count × squares = sum².
"""

_SUM, _SQUARES = 10, 30
"""The first bits of the two sums. A board has 684 adjacent pairs, and its points are below 512."""


def liberty(point: int) -> int:
    """The word of this one point."""
    return 1 + (point << _SUM) + (point * point << _SQUARES)


def count(liberties: int) -> int:
    return liberties & (1 << _SUM) - 1


def are_only(liberties: int, single: int) -> bool:
    """Whether the liberties are copies of the `single` one."""
    return liberties == count(liberties) * single


def is_atari(liberties: int) -> bool:
    return count(liberties) * (liberties >> _SQUARES) == _sum(liberties) * _sum(liberties)


def last_liberty(liberties: int) -> int:
    """The point that captures a chain in atari."""
    return _sum(liberties) // count(liberties)


def _sum(liberties: int) -> int:
    return liberties >> _SUM & (1 << _SQUARES - _SUM) - 1
