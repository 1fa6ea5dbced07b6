"""The ring of stored forks, and reading steps from it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.learning import BRANCH_ROWS, BRANCHES, FORK_ROWS, Branch
from mctsplan.search.data.search import Search

_MOST_FORKS, _MOST_BYTES = 2**14, 2**26


class Steps(NamedTuple):
    """Some stored steps."""

    forks: NDArray[np.intp]
    times: NDArray[np.int64]
    features: NDArray[Any]  # [step, feature]
    levels: NDArray[np.int16]  # [step, factor]
    rewards: NDArray[np.float64]


class StoredForks:
    """The arrays of a search's `Experience`. Those of steps begin with [fork, branch, depth]."""

    def __init__(self, search: Search, buffers: Buffers, factors: int) -> None:
        model, experience, provide = search.model, search.learning.experience, buffers.provide
        width, masks = model.feature_count, model.action_count * model.masked
        row_bytes = 4 * width + 2 * factors + masks + 8
        room = experience.room = min(_MOST_BYTES // (FORK_ROWS * row_bytes), _MOST_FORKS)
        self._search, rows = search, (room, BRANCHES, BRANCH_ROWS)
        self._times = provide(experience, "times", room, np.int64)
        self._lengths = provide(experience, "branches", (room, BRANCHES), np.dtype(Branch))["length"]
        self._features = provide(experience, "features", (*rows, width), np.float32)
        self.rewards = provide(experience, "rewards", rows)
        self.levels = provide(experience, "levels", (*rows, factors), np.int16)
        provide(experience, "legal", (*rows, masks), np.bool_)

    @property
    def count(self) -> int:
        return min(self._search.learning.experience.count, len(self._times))

    @property
    def step_count(self) -> int:
        return int(self._lengths[: self.count].sum())

    def is_played(self, forks: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.arange(BRANCH_ROWS) < self._lengths[forks][..., None]

    def steps(self, forks: NDArray[np.intp], below: float = math.inf) -> Steps:
        """Those of some forks, with rewards below a limit."""
        places, branches, depths = np.nonzero(self.is_played(forks) & (self.rewards[forks] < below))
        rows, times = (forks[places], branches, depths), self._times[forks[places]] + depths
        return Steps(rows[0], times, self._features[rows], self.levels[rows], self.rewards[rows])

    def sample(self, forks: int) -> Steps:
        """The steps of at most so many forks, evenly spaced."""
        return self.steps(np.arange(0, self.count, 1 + self.count // forks))
