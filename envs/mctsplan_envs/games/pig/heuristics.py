"""Estimates of the chance of winning Pig.

Between turns, each player's chance is proportional to a strength, which grows as they near the goal. The
constants are a least-squares fit to the exact chances of two players who play to 100.
"""

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]

_DECAY, _POWER = 0.187, 0.7
_TEMPO, _FINISHING_TEMPO = 0.15, 3.0
_MOST_ROLLS, _MEAN_GAIN, _SURVIVAL = 6, 4, 5 / 6


def build_strengths(goal: int) -> Table:
    """A player's strength, indexed by the points that they lack."""
    return np.exp(-_DECAY * np.arange(goal + 1) ** _POWER)


def build_runs(goal: int) -> Table:
    """The chance of rolling at least so many points before a 1."""
    runs = [1.0] * 6
    for _ in range(goal):
        runs.append(sum(runs[-6:-1]) / 6)
    return np.array(runs[5:])


def tempo(runs: Table, lacking: int) -> float:
    """The fraction by which being next to roll raises a strength. It is largest if one turn may win."""
    return _TEMPO + _FINISHING_TEMPO * runs[lacking] * runs[lacking]


def chance_by_holding(strengths: Table, rivals: float, lacking: int) -> float:
    return strengths[lacking] / (strengths[lacking] + rivals) if lacking > 0 else 1.0


def chance_by_rolling(strengths: Table, runs: Table, rivals: float, lacking: int, pot: int) -> float:
    """The chance of winning by the best of a few plans: rolling to the goal, or holding after n rolls."""
    busted, survival = chance_by_holding(strengths, rivals, lacking), 1.0
    gain = runs[max(lacking - pot, 0)] * (1 - busted)
    for rolls in range(1, _MOST_ROLLS + 1):
        rest, survival = lacking - pot - _MEAN_GAIN * rolls, survival * _SURVIVAL
        if rest > 0:
            gain = max(gain, survival * (chance_by_holding(strengths, rivals, rest) - busted))
    return busted + gain
