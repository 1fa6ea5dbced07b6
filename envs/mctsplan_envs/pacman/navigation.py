"""Distances and directions in the current maze, for the ghosts and Pac-Man alike."""

from mctsplan import State, bits
from mctsplan_envs.pacman.tables import NONE, WORDS, Mazes, opposite

FAR = 1_000


def distance(game: Mazes, state: State, start: int, end: int) -> int:
    return int(game._distance[state.maze, start, end])


def beside(game: Mazes, state: State, cell: int, direction: int) -> int:
    return int(game._neighbour[state.maze, cell, direction])


def exits_ahead(game: Mazes, state: State, cell: int, heading: int) -> int:
    return int(game._exits[state.maze, cell]) & ~(1 << opposite(heading))


def towards(game: Mazes, state: State, cell: int, directions: int, target: int, sign: int) -> int:
    """Of a set of directions, the one that leads nearest to `target`; furthest if `sign` is -1."""
    best, least = NONE, FAR
    while directions:
        direction = bits.lowest(directions)
        directions &= directions - 1
        steps = sign * distance(game, state, target, beside(game, state, cell, direction))
        if steps < least:
            best, least = direction, steps
    return best


def corridor_has_pills(game: Mazes, state: State, cell: int) -> bool:
    corridor, found = game._corridor[state.maze, cell], 0
    for word in range(WORDS):
        found |= int(state.pills[word] & game._corridor_cells[state.maze, corridor, word])
    return found != 0


def near_pill(game: Mazes, state: State) -> int:
    """The cell of a near pill. For speed, only the ends of each row of pills are compared."""
    best, least = state.cell, FAR
    for word in range(WORDS):
        pills = int(state.pills[word])
        ends = pills & ~(bits.left(pills, 1) & bits.right(pills, 1))
        while ends:
            cell = 64 * word + bits.lowest(ends)
            ends = bits.without_lowest(ends)
            steps = distance(game, state, state.cell, cell)
            if steps < least:
                best, least = cell, steps
    return best
