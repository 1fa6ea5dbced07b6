"""Telling a shuffled deck from a series of independent draws."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import Cells, codes_of


def are_shuffles(tables: list[Cells]) -> bool:
    """Whether these are shuffles of the same rows, less a few that have been dealt."""
    weights = np.random.default_rng(0).random(tables[0].shape[1])
    rows = [(codes_of(table) * weights).sum(1) for table in tables]
    cards = np.unique(np.concatenate(rows))
    length = min(map(len, rows))
    if len(cards) > 2 * length:
        return False
    places = [np.searchsorted(cards, one) for one in rows]
    counts = np.array([np.bincount(one, minlength=len(cards)) for one in places])
    # Independent rows, each with a distribution of its own, would make the counts vary by this much.
    by_position = np.array([one[:length] for one in places]).T
    shares = np.array([np.bincount(at, minlength=len(cards)) for at in by_position]) / len(places)
    pooled = shares.mean(0)
    independent, alike = (shares * (1 - shares)).sum(), length * (pooled * (1 - pooled)).sum()
    is_whole = not counts.var(0).any()
    is_dealt_from = counts.max(0).sum() <= 1.6 * length and counts.var(0).sum() < 0.5 * independent
    is_alike = independent > 0.9 * alike
    return bool((is_whole or is_dealt_from) and is_alike and _serial_dependence(places) < 0.1 + 2 / length)


def _serial_dependence(places: list[Any]) -> float:
    """How well each row predicts the next: the mean square contingency, less its value under independence."""
    before, after = (
        np.concatenate([one[part] % 16 for one in places]) for part in (slice(-1), slice(1, None))
    )
    pairs = np.bincount(16 * before + after, minlength=256).reshape(16, 16) / max(len(before), 1)
    expected = np.outer(pairs.sum(1), pairs.sum(0))
    is_met = expected > 0
    return float(
        ((pairs - expected)[is_met] ** 2 / expected[is_met]).sum() - is_met.sum() / max(len(before), 1)
    )
