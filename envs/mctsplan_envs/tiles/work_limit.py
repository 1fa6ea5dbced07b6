"""How much work one call of `improve` does. A trial is one move tried and valued."""

from typing import NamedTuple

from mctsplan import Effort

_SHARE_PER_MOVE = 1 / 4000
"""A call's largest fraction of the solve, for each move of the game. Many narrow beams do best."""
_FEWEST_TRIALS_PER_STEP, _MOST_TRIALS_PER_STEP = 8, 256
_RAMP_SHARE = 0.01
"""Trials per step of effort rise over this first fraction of a solve, so that a first answer comes early."""


class WorkLimit(NamedTuple):
    """The limits on one call of `improve`."""

    began: float
    """The share of the solve that was gone when the call began."""
    share: float
    trials_per_step: int


def work_limit_for(moves: int, effort: Effort) -> WorkLimit:
    trials = int(_MOST_TRIALS_PER_STEP * min(effort.overall / _RAMP_SHARE, 1.0))
    return WorkLimit(effort.overall, _SHARE_PER_MOVE * moves, max(trials, _FEWEST_TRIALS_PER_STEP))


def progress(limit: WorkLimit, effort: Effort) -> float:
    """From 0 when the call begins to 1 when it should end."""
    return max(effort.used, (effort.overall - limit.began) / limit.share)
