"""The evaluation function, the priors and the rollout heuristic of Connect Four.

A threat is an empty cell that would complete a line. When the board fills up, the first player gets the odd
rows and the second the even ones (Allis 1988). So a threat in one's own rows tends to win in the end.
"""

from mctsplan import Random, State, bits
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.games.connect_four.board import Board

_FORK = 10


def winning_column(game: Board, state: State) -> int:
    cells = _threats(game, state.last ^ state.taken, state.taken) & _playable(game, state.taken)
    return bits.lowest(cells) // game._height if cells else -1


def heuristic_column(game: Board, state: State, rng: Random) -> int:
    """Win, or else block. Otherwise avoid cells below threats, and take the better of two random cells."""
    playable, own = _playable(game, state.taken), _threats(game, state.last ^ state.taken, state.taken)
    if own & playable:
        return bits.lowest(own & playable) // game._height
    theirs = _threats(game, state.last, state.taken)
    if theirs & playable:
        return bits.lowest(theirs & playable) // game._height
    safe, under_own = playable & ~bits.right(theirs, 1), bits.right(own, 1)
    cells = safe & under_own & bits.right(own, 2) or safe & ~under_own or safe or playable
    chosen, top = 0, -1
    for _ in range(2):
        cell = any_of(cells, rng)
        gain = _gain(game, state, bits.left(1, cell), own)
        chosen, top = (cell, gain) if gain > top else (chosen, top)
    return chosen // game._height


def move_prior(game: Board, state: State, column: int) -> float:
    """Central columns are better, as are moves that make threats; giving a win away is worst."""
    cell = _playable(game, state.taken) & bits.left((1 << game.rows) - 1, column * game._height)
    own, theirs = (
        _threats(game, state.last ^ state.taken, state.taken),
        _threats(game, state.last, state.taken),
    )
    if cell & (own | theirs):
        return 4.0
    if bits.left(cell, 1) & theirs:
        return -4.0
    return 0.3 * _gain(game, state, cell, own) + 0.5 - abs(2 * column + 1 - game.columns) / game.columns


def first_players_lead(game: Board, state: State) -> float:
    """The first player's value, from −1 to 1, by threats and by discs in the middle column."""
    seconds = state.last ^ state.taken if state.moves & 1 else state.last
    firsts = seconds ^ state.taken
    first, second = _threats(game, firsts, state.taken), _threats(game, seconds, state.taken)
    lead = 0.2 * (bits.count(first) - bits.count(second))
    lead += 0.5 * bits.count(first & game._odd_rows) - 0.4 * bits.count(second & ~game._odd_rows)
    lead += 0.12 * (bits.count(firsts & game._middle) - bits.count(seconds & game._middle))
    return lead / (1 + abs(lead))


def _gain(game: Board, state: State, cell: int, old_threats: int) -> int:
    """Count a disc's new threats that cannot be blocked at once. Those in the mover's rows count twice."""
    taken = state.taken | cell
    new, playable = _threats(game, state.last ^ taken, taken) & ~old_threats, _playable(game, taken)
    if bits.without_lowest(new & playable):
        return _FORK
    own_rows = ~game._odd_rows if state.moves & 1 else game._odd_rows
    return bits.count(new & ~playable) + bits.count(new & ~playable & own_rows)


def _playable(game: Board, taken: int) -> int:
    """The lowest empty cell of each column that is not full."""
    return (bits.left(taken, 1) | game._bottom) & ~taken & game._cells


def _threats(game: Board, discs: int, taken: int) -> int:
    height = game._height
    if game.connect == 4 and height < 21:
        cells = bits.left(discs, 1) & bits.left(discs, 2) & bits.left(discs, 3)
        cells |= _completing_four(discs, height - 1) | _completing_four(discs, height)
        cells |= _completing_four(discs, height + 1)
    else:
        cells = _completing_any(discs, height, game.connect)
    return cells & ~taken & game._cells


def _completing_four(discs: int, stride: int) -> int:
    before, after = bits.left(discs, stride), bits.right(discs, stride)
    two_before, two_after = before & bits.left(before, stride), after & bits.right(after, stride)
    return two_before & (after | bits.left(discs, 3 * stride)) | two_after & (
        before | bits.right(discs, 3 * stride)
    )


def _completing_any(discs: int, height: int, connect: int) -> int:
    cells = 0
    for stride in (1, height - 1, height, height + 1):
        for gap in range(connect):
            before = after = -1
            for _ in range(gap):
                before = bits.left(before & discs, stride)
            for _ in range(connect - 1 - gap):
                after = bits.right(after & discs, stride)
            cells |= before & after
    return cells
