"""MoGo's 3×3 hanes, cuts and edge moves, which are urgent for both players (Gelly et al. 2006)."""

from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.games.go.grid import AROUND, BLACK, EDGE, EMPTY, ROW, WHITE

_PATTERNS = """
    XOX  XO.  XO?  XOO    XO?  XO?  ?X?    X.?  OX?  ?X?  ?XO  ?OX
    .*.  .*.  X*.  .*.    O*o  O*X  O*O    O*?  X*O  x*O  x*x  X*O
    ???  ?.?  x.?  ?.?    ?o?  ???  ooo    ###  ###  ###  ###  ###
"""
"""X and O are the two colours, either way round; x is anything but X, o anything but O, and # is the edge."""


@cache
def urgent_patterns() -> NDArray[np.bool_]:
    """Whether each pattern matches, in any rotation or reflection."""
    urgent = np.zeros(4**8, np.bool_)
    for rows in zip(*(line.split() for line in _PATTERNS.strip().splitlines()), strict=True):
        marks = np.array([list(row) for row in rows])
        for turned in (np.rot90(side, turns) for side in (marks, marks.T) for turns in range(4)):
            urgent[_matches(turned, BLACK, WHITE)] = urgent[_matches(turned, WHITE, BLACK)] = True
    return urgent


def _matches(marks: NDArray[np.str_], one: int, other: int) -> NDArray[np.int64]:
    contents = {"X": [one], "O": [other], ".": [EMPTY], "#": [EDGE], "?": [EMPTY, one, other, EDGE]}
    contents |= {"x": [EMPTY, other, EDGE], "o": [EMPTY, one, EDGE]}
    choices = [contents[marks[divmod(offset + ROW + 1, ROW)]] for offset in AROUND]
    return reduce(np.add.outer, (np.array(choice) << 2 * side for side, choice in enumerate(choices)))
