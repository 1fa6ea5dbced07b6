"""The evaluation, priors and rollout heuristic of Catch the Lion. The weights were fitted to self-play."""

from mctsplan import bits
from mctsplan_envs.games.catch_the_lion.board import (
    BOARD,
    CHICK,
    ELEPHANT,
    FIRST_DROP,
    GIRAFFE,
    LANES,
    after,
    around,
    attacks,
    far_rank,
    hens,
    in_hand,
    lions,
    moves,
    nth_action,
    occupied,
    pieces,
    steps,
    winner,
)
from mctsplan_envs.games.common.values import squashed


def winning_action(position: int, player: int) -> int:
    own, theirs = pieces(position, player), pieces(position, 1 - player)
    lion, their_lion = lions(position) & own, lions(position) & theirs
    straights, diagonals = steps(position, player, own)
    if (straights | diagonals) & their_lion * LANES:
        return nth_action(straights & their_lion * LANES, diagonals & their_lion * LANES, 0, 0)
    safe_goals = around(lion) & far_rank(player) & ~own & ~attacks(position, 1 - player, theirs)
    # A lion that has arrived already wins by the capture of its last attacker.
    if safe_goals or lion & far_rank(player):
        straights, diagonals, drops = moves(position, player)
        for n in range(bits.count(straights) + bits.count(diagonals) + bits.count(drops)):
            action = nth_action(straights, diagonals, drops, n)
            if winner(after(position, player, action), player) == player:
                return action
    return -1


def heuristic_action(position: int, player: int, tie_break: float) -> int:
    """Win, or else keep the lion safe and capture if possible. `tie_break`, from 0 to 1, breaks the tie."""
    win = winning_action(position, player)
    if win >= 0:
        return win
    own, theirs = pieces(position, player), pieces(position, 1 - player)
    lion, danger = lions(position) & own, attacks(position, 1 - player, theirs)
    straights, diagonals, drops = moves(position, player)
    lion_straights, lion_diagonals = steps(position, player, lion)
    straights &= ~(lion_straights & danger * LANES)
    diagonals &= ~(lion_diagonals & danger * LANES)
    targets = _attackers(position, 1 - player, lion) if lion & danger else theirs
    if (straights | diagonals) & targets * LANES:
        straights, diagonals, drops = straights & targets * LANES, diagonals & targets * LANES, 0
    elif lion & danger:
        straights, diagonals, drops = straights & lion_straights, diagonals & lion_diagonals, 0
    count = bits.count(straights) + bits.count(diagonals) + bits.count(drops)
    return nth_action(straights, diagonals, drops, int(tie_break * count)) if count else -1


def _attackers(position: int, player: int, square: int) -> int:
    """The player's pieces that attack a square, which is given as a set."""
    found, near = 0, around(square) & pieces(position, player)
    while near:
        piece = near & -near
        found |= piece if attacks(position, player, piece) & square else 0
        near ^= piece
    return found


def move_prior(position: int, player: int, action: int) -> float:
    """Captures and checks are good. Leaving pieces to be taken for nothing is bad, as is an idle drop."""
    later = after(position, player, action)
    own, theirs = pieces(later, player), pieces(later, 1 - player)
    guarded, danger = attacks(later, player, own), attacks(later, 1 - player, theirs)
    lion, their_lion = lions(later) & own, lions(later) & theirs
    if not their_lion or lion & far_rank(player) & ~danger:
        return 6.0
    if lion & danger or around(their_lion) & far_rank(1 - player) & ~theirs & ~guarded:
        return -6.0
    target, chicks = 1 << action % 12, position >> 24 & ~hens(position) & BOARD
    taken, loose = target & occupied(position), own & danger & ~guarded
    score = 2.8 * bits.count(taken & ~chicks) + 1.1 * bits.count(taken & chicks)
    score -= 2.5 * bits.count(loose & ~(later >> 24)) + 1.5 * bits.count(loose & later >> 24)
    score += 0.6 * bits.count(their_lion & guarded)
    score += 0.2 * (bits.count(guarded) - bits.count(attacks(position, player, pieces(position, player))))
    return score if action >= FIRST_DROP else score + 0.5


def value(position: int, player: int) -> float:
    """The expected return of the player to move."""
    own, theirs = pieces(position, player), pieces(position, 1 - player)
    guarded, danger = attacks(position, player, own), attacks(position, 1 - player, theirs)
    lion, their_lion = lions(position) & own, lions(position) & theirs
    if their_lion & guarded or around(lion) & far_rank(player) & ~own & ~danger:
        return 1.0
    lead = _material(position, player) - _material(position, 1 - player)
    lead += 0.045 * (bits.count(guarded) - bits.count(danger))
    lead += 0.83 * (_is_near_goal(lion, player) - _is_near_goal(their_lion, 1 - player))
    # Only the player to move can capture at once. In check, only captures next to the lion count.
    in_reach = around(lion) if lion & danger else BOARD
    loose = theirs & guarded & ~danger & in_reach
    lead += 0.85 * bits.count(loose & ~(position >> 24)) + 0.45 * bits.count(loose & position >> 24)
    lead += 0.05 - 0.1 * bits.count(own & ~lion & danger & ~guarded)
    if lion & danger:
        lead -= 0.1 if around(lion) & ~own & ~danger else 1.1
    return squashed(lead)


def _material(position: int, player: int) -> float:
    own = pieces(position, player) & ~lions(position)
    promoted = own & hens(position)
    return (
        0.52 * bits.count(own & position & ~promoted)
        + 0.45 * bits.count(own & position >> 12)
        + 0.22 * bits.count(own & position >> 24 & ~promoted & ~far_rank(player))
        + 0.27 * bits.count(promoted)
        + 0.52 * in_hand(position, player, GIRAFFE)
        + 0.44 * in_hand(position, player, ELEPHANT)
        + 0.23 * in_hand(position, player, CHICK)
    )


def _is_near_goal(lion: int, player: int) -> int:
    return 1 if around(lion) & far_rank(player) else 0
