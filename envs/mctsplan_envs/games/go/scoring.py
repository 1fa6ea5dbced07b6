"""Area scoring, by the Tromp-Taylor rules: every stone on the board is alive."""

from mctsplan import State
from mctsplan_envs.games.go.grid import AROUND, BLACK, EMPTY, SIDES, WHITE, as_index, empties, stones


def count_territory(state: State) -> int:
    """Black's territory less White's. Each empty point gets in `reach` the colours that it has a path to."""
    spreading = False
    for place in range(state.vacancies):
        point = state.vacant[place]
        pattern = int(state.patterns[point])
        state.reach[point] = BLACK * (stones(pattern, 0) & SIDES > 0) + WHITE * (
            stones(pattern, 1) & SIDES > 0
        )
        spreading |= empties(pattern) & SIDES > 0
    while spreading:
        spreading = _spread(state)
    lead = 0
    for place in range(state.vacancies):
        reach = int(state.reach[state.vacant[place]])
        lead += (reach & BLACK) - (reach >> 1)
    return lead


def _spread(state: State) -> bool:
    """Let each empty point reach what its empty neighbours do, and return whether that changed any."""
    changed = False
    for place in range(state.vacancies):
        point = as_index(state.vacant[place])
        reach = int(state.reach[point]) & (BLACK | WHITE)
        for side in range(4):
            neighbour = point + AROUND[side]
            reach |= int(state.reach[neighbour]) * (int(state.board[neighbour]) == EMPTY)
        changed |= reach != int(state.reach[point])
        state.reach[point] = reach
    return changed
