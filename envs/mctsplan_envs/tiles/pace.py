"""How much work one call of `improve` does. A trial is one move tried and valued."""

from typing import NamedTuple

from mctsplan import Effort

_SHARE_A_MOVE = 1 / 4000
"""A call takes at most this share of the solve for each move: dozens of narrow beams beat a few wide ones."""
_FEWEST_TRIALS_A_STEP, _MOST_TRIALS_A_STEP = 8, 256
_WIDENING = 0.01
"""The share of a solve over which a step of effort grows to its full size, for an early first answer."""


class Pace(NamedTuple):
    began: float
    """The share of the solve that was gone when the call began."""
    share: float
    trials_a_step: int


def pace_for(moves: int, effort: Effort) -> Pace:
    trials = int(_MOST_TRIALS_A_STEP * min(effort.overall / _WIDENING, 1.0))
    return Pace(effort.overall, _SHARE_A_MOVE * moves, max(trials, _FEWEST_TRIALS_A_STEP))


def progress(pace: Pace, effort: Effort) -> float:
    """From 0 when the call begins to 1 when it should end."""
    return max(effort.used, (effort.overall - pace.began) / pace.share)
