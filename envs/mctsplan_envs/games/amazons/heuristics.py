"""The evaluation function and the priors of Amazons. The weights were fitted to games of self-play."""

from mctsplan_envs.games.amazons.board import (
    Squares,
    both,
    count,
    either,
    king_steps,
    nth,
    only,
    queen_moves,
    without,
)
from mctsplan_envs.games.common.values import squashed


def value(own: Squares, theirs: Squares, empty: Squares, must_shoot: bool) -> float:
    """The expected return of the player to move, who may have moved an amazon already.

    Once no square is open to both, territory by queen moves decides, and the mover needs more than half.
    Before that it is less certain, and king steps and room to move count too.
    """
    queen_lead = _queen_territory(own, theirs, empty)
    king_lead, shared = _king_territory(own, theirs, empty)
    immobility = _immobility(own, empty) - _immobility(theirs, empty)
    prospects = 0.012 * king_lead - 0.3 * immobility + (0.0 if must_shoot else 0.13)
    certainty = (1 - shared / 128) / (1 + shared / 4)
    lead = 1.25 * (queen_lead - 0.5) * certainty + prospects * shared / (shared + 10)
    return squashed(lead)


def _queen_territory(own: Squares, theirs: Squares, empty: Squares) -> int:
    """How many more squares the mover reaches first by queen moves than the opponent does."""
    lead, unclaimed = 0, empty
    while count(either(own, theirs)):
        # Squares that the other side reached first need no expanding: it is first beyond them too.
        own, theirs = both(queen_moves(own, empty), unclaimed), both(queen_moves(theirs, empty), unclaimed)
        unclaimed = without(unclaimed, either(own, theirs))
        lead += count(own) - count(theirs)
    return lead


def _king_territory(own: Squares, theirs: Squares, empty: Squares) -> tuple[int, int]:
    """The same lead by king steps, and the number of squares that both sides can reach."""
    lead, reached = 0, -1
    own_rest = their_rest = empty
    while reached:
        own, theirs = king_steps(own, own_rest), king_steps(theirs, their_rest)
        lead += count(both(own, their_rest)) - count(both(theirs, own_rest))
        own_rest, their_rest = without(own_rest, own), without(their_rest, theirs)
        reached = count(either(own, theirs))
    return lead, count(without(empty, either(own_rest, their_rest)))


def _immobility(amazons: Squares, empty: Squares) -> float:
    """A penalty that grows quickly as any one amazon runs out of free neighbours."""
    total = 0.0
    for n in range(4):
        total += 2 / (2 + count(king_steps(only(nth(amazons, n)), empty)))
    return total


def amazon_prior(amazon: Squares, empty: Squares) -> float:
    """Prefer to move an amazon that has few free neighbours."""
    return 0.3 * (4 - count(king_steps(amazon, empty)))


def move_prior(target: Squares, others: Squares, theirs: Squares, empty: Squares) -> float:
    """Prefer a square with many moves, near opposing amazons and away from one's own."""
    near = king_steps(target, empty)
    score = 0.18 * (count(queen_moves(target, empty)) - 14) + 0.4 * (count(near) - 5)
    score += 1.1 * count(king_steps(target, theirs)) - 0.7 * count(king_steps(target, others))
    return score + 0.45 * count(king_steps(near, theirs)) - count(king_steps(near, others))


def shot_prior(target: Squares, own: Squares, theirs: Squares, empty: Squares) -> float:
    """Prefer a shot that blocks the lines of opposing amazons, and lands next to them."""
    sighted = count(both(queen_moves(target, either(empty, theirs)), theirs))
    score = 0.8 * count(king_steps(target, theirs)) - 0.7 * count(king_steps(target, own))
    return score + 0.7 * sighted
