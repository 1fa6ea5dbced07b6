"""Where the rocks lie."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.settings import whole_number

_PUBLISHED = {
    (7, 8): [(2, 0), (0, 1), (3, 1), (6, 3), (2, 4), (3, 4), (5, 5), (1, 6)],
    (11, 11): [(0, 3), (0, 7), (1, 8), (2, 4), (3, 3), (3, 8), (4, 3), (5, 8), (6, 1), (9, 3), (9, 9)],
}
"""Smith and Simmons 2004; Silver and Veness 2010."""


class Layout:
    """The size of the field, and the places of its rocks."""

    def __init__(self, size: int, rocks: int | None, instance_seed: int | None) -> None:
        self.size = whole_number("size", size, 2, 32)
        usual = 8 if self.size == 7 else self.size
        self.rocks = whole_number("rocks", usual if rocks is None else rocks, 1, min(self.size**2, 32))
        self.places = _place_rocks(self.size, self.rocks, instance_seed)
        self._rock_at = np.full((self.size, self.size), -1, np.int64)
        self._rock_at[self.places[:, 0], self.places[:, 1]] = range(self.rocks)


def _place_rocks(size: int, rocks: int, seed: int | None) -> NDArray[np.int64]:
    """[rock, 2]: x and y. The published layout if there is one and no seed is given."""
    if seed is None and (size, rocks) in _PUBLISHED:
        return np.array(_PUBLISHED[size, rocks], np.int64)
    rng = np.random.default_rng(0 if seed is None else whole_number("instance_seed", seed, 0))
    return np.stack(np.divmod(rng.choice(size * size, rocks, replace=False), size), axis=1).astype(np.int64)
