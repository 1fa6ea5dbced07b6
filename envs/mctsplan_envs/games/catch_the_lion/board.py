"""A position in one word, and the moves from it.

A set of squares is 12 bits:

    9 10 11
    6  7  8
    3  4  5
    0  1  2

A position is four such lanes, from the lowest: the pieces that step straight, those that step diagonally,
those that began as chicks, and the second player's. So a lion is in the first two, and a hen in the first
and third. Above the lanes are the hands: two bits for each player's count of each kind.

Actions come in lanes too, one for each direction or kind dropped, so an action is 12 × lane + its target.
"""

from mctsplan import bits

GIRAFFE, ELEPHANT, CHICK = range(3)
"""The kinds in a hand. Each is also the lane that holds it on the board."""
STRIDES = (3, 1, -3, -1, 4, -2, -4, 2)
"""N, E, S, W, NE, SE, SW, NW."""
FIRST_DIAGONAL, FIRST_DROP, ACTIONS = 48, 96, 132
BOARD = 0o7777
LANES = 0o0001_0001_0001_0001
"""A set of squares times this is that set in each of four lanes."""
START = 0o7200_0220_6003_3006
_NOT_A, _NOT_C, _HANDS = 0o6666, 0o3333, 48


def occupied(position: int) -> int:
    return (position | position >> 12 | position >> 24) & BOARD


def pieces(position: int, player: int) -> int:
    seconds = position >> 36 & BOARD
    return seconds if player else occupied(position) ^ seconds


def lions(position: int) -> int:
    return position & position >> 12 & BOARD


def hens(position: int) -> int:
    return position & position >> 24 & BOARD


def in_hand(position: int, player: int, kind: int) -> int:
    return position >> (_HANDS + 6 * player + 2 * kind) & 3


def far_rank(player: int) -> int:
    return 0o0007 if player else 0o7000


def around(squares: int) -> int:
    """These squares and those next to them."""
    row = squares | (squares & _NOT_C) << 1 | (squares & _NOT_A) >> 1
    return (row | row << 3 | row >> 3) & BOARD


def steps(position: int, player: int, movers: int) -> tuple[int, int]:
    """The straight and the diagonal steps of some of a player's pieces, whatever stands at their ends."""
    straight, chicks = position & movers, position >> 24 & movers
    north, south = (straight, straight | chicks) if player else (straight | chicks, straight)
    straights = north << 3 & BOARD | (straight & _NOT_C) << 13 | south >> 3 << 24 | (straight & _NOT_A) << 35
    diagonal, promoted = position >> 12 & movers, straight & chicks
    north, south = (diagonal, diagonal | promoted) if player else (diagonal | promoted, diagonal)
    diagonals = (north & _NOT_C) << 4 & BOARD | (south & _NOT_C) >> 2 << 12
    diagonals |= (south & _NOT_A) >> 4 << 24 | ((north & _NOT_A) << 2 & BOARD) << 36
    return straights, diagonals


def attacks(position: int, player: int, movers: int) -> int:
    straights, diagonals = steps(position, player, movers)
    lanes = straights | diagonals
    lanes |= lanes >> 24
    return (lanes | lanes >> 12) & BOARD


def moves(position: int, player: int) -> tuple[int, int, int]:
    """The legal straight steps, diagonal steps and drops.

    An unfinished game always has one. Pieces can block all their own steps only with their lion on the far
    rank, or as all seven, in a pattern that leaves the other lion only captures and steps that win.
    """
    own = pieces(position, player)
    straights, diagonals = steps(position, player, own)
    free, empty, drops = (BOARD ^ own) * LANES, BOARD ^ occupied(position), 0
    for kind in range(3):
        drops |= empty << 12 * kind if in_hand(position, player, kind) else 0
    return straights & free, diagonals & free, drops


def nth_action(straights: int, diagonals: int, drops: int, n: int) -> int:
    if n < bits.count(straights):
        return bits.nth(straights, n)
    n -= bits.count(straights)
    if n < bits.count(diagonals):
        return FIRST_DIAGONAL + bits.nth(diagonals, n)
    return FIRST_DROP + bits.nth(drops, n - bits.count(diagonals))


def after(position: int, player: int, action: int) -> int:
    lane, target = action // 12, action % 12
    if action >= FIRST_DROP:
        kind = lane - len(STRIDES)
        position -= 1 << (_HANDS + 6 * player + 2 * kind)
        return position | (1 << 12 * kind | player << 36) << target
    origin = target - STRIDES[lane]
    piece, taken = position >> origin & LANES, position >> target & LANES
    if taken and not lions(taken):
        kind = CHICK if taken >> 24 & 1 else taken >> 12 & 1
        position += 1 << (_HANDS + 6 * player + 2 * kind)
    piece |= piece >> 24 & far_rank(player) >> target & 1  # promotion
    return position & ~(LANES << origin | LANES << target) | piece << target


def has_won(position: int, player: int) -> bool:
    """The other lion is caught, or the player's own stands unattacked on the far rank."""
    theirs = pieces(position, 1 - player)
    if not lions(position) & theirs:
        return True
    arrived = lions(position) & ~theirs & far_rank(player)
    return arrived != 0 and not arrived & attacks(position, 1 - player, theirs)


def winner(position: int, mover: int) -> int:
    """Who has won by the move that led here, or −1. Leaving a lion unattacked on its far rank loses."""
    if has_won(position, mover):
        return mover
    return 1 - mover if has_won(position, 1 - mover) else -1
