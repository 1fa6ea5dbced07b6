"""Actions as the network sees them: a level for each factor, and a basis in which near levels are alike."""

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.actions import Actions, ListedActions

MOST_LISTED = 2_048
_LEVELS = 61
"""Into so many a dimension of a vector is divided."""
_BUMPS = 3, 7, 15
_MOST_INDICATORS = 256
_OWN_SHARE = 0.3
"""The size of what sets an action apart from its neighbours, against what it shares with them."""


class Levels:
    """The factors of an action space. `bases[factor]` is [level, output]."""

    def __init__(self, actions: Actions) -> None:
        self.values: list[NDArray[np.float64]] = []
        """For each dimension of a vector, what its levels stand for."""
        if isinstance(actions, ListedActions):
            self.bases = [_listed_basis(actions)]
        else:
            self.values = [_grid(actions, part) for part in range(len(actions.low))]
            self.bases = [_bumps(len(values), len(self.values)) for values in self.values]
        self.bases = [basis - basis.mean(axis=0) for basis in self.bases]

    def candidates(self, gaps: NDArray[np.float64], most: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """[action, factor]: all legal actions if they are few; else good ones, and some at random.

        `gaps` is [factor, level]: how much worse than its factor's best a level looks, or infinity.
        """
        counts = [len(basis) for basis in self.bases]
        ranked = np.argsort(gaps, axis=1, kind="stable")
        if len(counts) == 1:
            legal, good = ranked[0, : np.isfinite(gaps).sum()], most // 2
            return np.concatenate([legal[:good], rng.permutation(legal[good:])[:good]])[:, None]
        # The first is the best action, and each later one changes more of its factors.
        changes = np.ceil(np.linspace(0, 1, most) ** 3 * len(counts))[:, None]
        is_changed = rng.random((most, len(counts))).argsort(axis=1) < changes
        ranks = np.minimum(np.power(counts, rng.random(is_changed.shape)), np.subtract(counts, 1))
        return np.unique(ranked[np.arange(len(counts)), is_changed * ranks.astype(np.intp)], axis=0)

    def likeness(self, levels: NDArray[np.intp]) -> NDArray[np.float64]:
        """The covariance of these actions' values, up to a factor. No two actions are wholly alike."""
        rows = np.hstack([basis[column] for basis, column in zip(self.bases, levels.T, strict=True)])
        return rows @ rows.T + (_OWN_SHARE / 3) ** 2 * np.eye(len(rows))


def _grid(actions: Actions, part: int) -> NDArray[np.float64]:
    values = np.linspace(actions.low[part], actions.high[part], _LEVELS)
    values = np.rint(values) if actions.whole[part] else values
    return np.unique(values.astype(np.float32 if actions.single[part] else np.float64)).astype(np.float64)


def _listed_basis(actions: ListedActions) -> NDArray[np.float64]:
    """Each action has an output of its own too, since the order of a list may mean nothing."""
    places = np.unravel_index(np.arange(actions.count), actions.sizes)
    if len(places) == 1 and actions.count <= 3:
        return np.eye(actions.count)
    columns = [_bumps(size)[place] for size, place in zip(actions.sizes, places, strict=True)]
    return np.hstack(columns + [_OWN_SHARE * np.eye(actions.count)] * (actions.count <= _MOST_INDICATORS))


def _bumps(count: int, factors: int = 1) -> NDArray[np.float64]:
    """Gaussian bumps over so many levels: a few wide ones, and narrower ones of less height.

    Among more factors each has less data, so the narrow bumps, which would fit its noise, are lower still.
    """
    if count <= 3:
        return np.eye(count)
    places, columns = np.linspace(0, 1, count)[:, None], []
    for scale, number in enumerate(_BUMPS):
        if 2 * number <= count + 2:
            distances = (places - np.linspace(0, 1, number)) * (number - 1)
            columns.append((4 * factors) ** (-scale / 2) * np.exp(-(distances**2)))
    return np.hstack(columns)
