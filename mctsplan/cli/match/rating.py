"""A match's score and Elo difference, with their 95% intervals."""

import math
from typing import NamedTuple

from mctsplan.cli.common.intervals import NORMAL_QUANTILE

_HALVINGS = 50


class Rating(NamedTuple):
    score: float
    """The share of the points, where a draw is half a point. NaN without games."""
    score_interval: tuple[float, float]
    elo: float
    """Infinite at a score of 0 or 1."""
    elo_interval: tuple[float, float]


def rating_of(wins: int, draws: int, losses: int, players: int = 2) -> Rating:
    games = wins + draws + losses
    score = (wins + draws / 2) / games if games else math.nan
    low, high = _least_score(wins, draws, losses), 1 - _least_score(losses, draws, wins)
    return Rating(score, (low, high), _elo(score, players), (_elo(low, players), _elo(high, players)))


def _least_score(wins: int, draws: int, losses: int) -> float:
    """The lowest true score that the score test accepts (Tango's interval; without draws, Wilson's).

    The variance is computed under the score being tested. The sample's is 0 when all games end alike.
    """
    games = wins + draws + losses
    if losses == games:
        return 0.0
    rejected, accepted = -1.0, (wins - losses) / games
    for _ in range(_HALVINGS):
        lead = (rejected + accepted) / 2
        variance = 2 * _likeliest_loss_rate(wins, losses, games, lead) + lead * (1 - lead)
        if (wins - losses - games * lead) ** 2 > NORMAL_QUANTILE**2 * games * variance:
            rejected = lead
        else:
            accepted = lead
    return (1 + accepted) / 2


def _likeliest_loss_rate(wins: int, losses: int, games: int, lead: float) -> float:
    """The maximum-likelihood rate of losses, given that the rate of wins exceeds it by `lead`."""
    linear = (2 * games - wins + losses) * lead - wins - losses
    discriminant = linear**2 + 8 * games * losses * lead * (1 - lead)
    return (math.sqrt(max(discriminant, 0.0)) - linear) / (4 * games)


def _elo(score: float, players: int) -> float:
    """Each player wins in proportion to 10^(Elo / 400), so among equals a score of 1 / players is 0."""
    if score in (0, 1):
        return math.inf if score else -math.inf
    return 400 * math.log10((players - 1) * score / (1 - score))
