"""What the search is told about Amazons. The weights were fitted to games of self-play."""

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
    cramp = _cramp(own, empty) - _cramp(theirs, empty)
    prospects = 0.012 * king_lead - 0.3 * cramp + (0.0 if must_shoot else 0.13)
    certainty = (1 - shared / 128) / (1 + shared / 4)
    lead = 1.25 * (queen_lead - 0.5) * certainty + prospects * shared / (shared + 10)
    return squashed(lead)


def _queen_territory(own: Squares, theirs: Squares, empty: Squares) -> int:
    """The lead in squares that are reached in fewer moves."""
    lead, unclaimed = 0, empty
    while count(either(own, theirs)):
        # A square that the other side reached sooner leads nowhere that it does not reach sooner too.
        own, theirs = both(queen_moves(own, empty), unclaimed), both(queen_moves(theirs, empty), unclaimed)
        unclaimed = without(unclaimed, either(own, theirs))
        lead += count(own) - count(theirs)
    return lead


def _king_territory(own: Squares, theirs: Squares, empty: Squares) -> tuple[int, int]:
    """The lead in squares reached in fewer steps, and how many squares both sides reach at all."""
    lead, reached = 0, -1
    own_rest = their_rest = empty
    while reached:
        own, theirs = king_steps(own, own_rest), king_steps(theirs, their_rest)
        lead += count(both(own, their_rest)) - count(both(theirs, own_rest))
        own_rest, their_rest = without(own_rest, own), without(their_rest, theirs)
        reached = count(either(own, theirs))
    return lead, count(without(empty, either(own_rest, their_rest)))


def _cramp(amazons: Squares, empty: Squares) -> float:
    """Grows quickly as any one amazon runs out of steps."""
    total = 0.0
    for n in range(4):
        total += 2 / (2 + count(king_steps(only(nth(amazons, n)), empty)))
    return total


def amazon_appeal(amazon: Squares, empty: Squares) -> float:
    """Move one that is short of room."""
    return 0.3 * (4 - count(king_steps(amazon, empty)))


def move_appeal(target: Squares, others: Squares, theirs: Squares, empty: Squares) -> float:
    """Go where there is room, near the other side and away from one's own."""
    near = king_steps(target, empty)
    score = 0.18 * (count(queen_moves(target, empty)) - 14) + 0.4 * (count(near) - 5)
    score += 1.1 * count(king_steps(target, theirs)) - 0.7 * count(king_steps(target, others))
    return score + 0.45 * count(king_steps(near, theirs)) - count(king_steps(near, others))


def shot_appeal(target: Squares, own: Squares, theirs: Squares, empty: Squares) -> float:
    """Block the other side's lines, close to their amazons."""
    sighted = count(both(queen_moves(target, either(empty, theirs)), theirs))
    score = 0.8 * count(king_steps(target, theirs)) - 0.7 * count(king_steps(target, own))
    return score + 0.7 * sighted
