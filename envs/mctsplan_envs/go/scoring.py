"""Area scoring, by the Tromp-Taylor rules: every stone on the board is alive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mctsplan import State
from mctsplan_envs.go.grid import AROUND, BLACK, EMPTY, SIDES, WHITE, empties, inside, stones

if TYPE_CHECKING:
    from mctsplan_envs.go.rules import Go


def count_territory(game: Go, state: State) -> int:
    """Black's territory less White's. Each empty point gets in `reach` the colours that it has a path to."""
    spreading = False
    for place in range(state.vacancies):
        point = game._points[state.vacant[place]]
        shape = int(state.shapes[point])
        state.reach[point] = BLACK * (stones(shape, 0) & SIDES > 0) + WHITE * (stones(shape, 1) & SIDES > 0)
        spreading |= empties(shape) & SIDES > 0
    while spreading:
        spreading = _spread(game, state)
    lead = 0
    for place in range(state.vacancies):
        reach = int(state.reach[game._points[state.vacant[place]]])
        lead += (reach & BLACK) - (reach >> 1)
    return lead


def _spread(game: Go, state: State) -> bool:
    """Let each empty point reach what its empty neighbours do, and return whether that changed any."""
    changed = False
    for place in range(state.vacancies):
        point = inside(game._points[state.vacant[place]])
        reach = int(state.reach[point]) & (BLACK | WHITE)
        for side in range(4):
            neighbour = point + AROUND[side]
            reach |= int(state.reach[neighbour]) * (int(state.board[neighbour]) == EMPTY)
        changed |= reach != int(state.reach[point])
        state.reach[point] = reach
    return changed
