"""The rollout policy (Pepels, Winands and Lanctot 2014): move safely, towards edible ghosts or else pills."""

from mctsplan import Random, State, bits
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.navigation import FAR, beside, corridor_has_pills, distance, near_pill, towards
from mctsplan_envs.pacman.tables import NONE, Mazes, opposite

_RANDOM_MOVE_CHANCE = 0.2
"""If no safe corridor has pills, the chance of a random safe move instead of one towards the nearest pill."""


def in_corridor(game: Mazes, state: State, onward: int) -> int:
    """Keep going, unless turning back is safer, or is safe and leads to an edible ghost."""
    back, margin = opposite(state.heading), _safety_margin(game, state, onward)
    if margin <= 0:
        return back if _safety_margin(game, state, back) > margin else onward
    target = _edible_target(game, state)
    if target == NONE or towards(game, state, state.cell, 1 << onward | 1 << back, target, 1) == onward:
        return onward
    return back if _safety_margin(game, state, back) > 0 else onward


def at_junction(game: Mazes, state: State, directions: int, rng: Random) -> int:
    safe, with_pills, safest, best_margin = 0, 0, NONE, -2 * FAR
    while directions:
        direction = bits.lowest(directions)
        directions &= directions - 1
        margin = _safety_margin(game, state, direction)
        if margin > 0:
            safe |= 1 << direction
            if corridor_has_pills(game, state, beside(game, state, state.cell, direction)):
                with_pills |= 1 << direction
        elif margin > best_margin:
            safest, best_margin = direction, margin
    if not safe:
        return safest
    target = _edible_target(game, state)
    if target == NONE:
        if with_pills or rng.random() < _RANDOM_MOVE_CHANCE:
            return any_of(with_pills if with_pills else safe, rng)
        target = near_pill(game, state)
    return towards(game, state, state.cell, safe, target, 1)


def _safety_margin(game: Mazes, state: State, direction: int) -> int:
    """1 if Pac-Man reaches the next junction that way first; otherwise minus the leading ghost's lead."""
    junction = int(game._junction[state.maze, state.cell, direction])
    length, margin = int(game._length[state.maze, state.cell, direction]), 1
    for ghost in range(GHOSTS):
        cell = int(state.ghost_cells[ghost])
        steps = distance(game, state, junction, cell)
        if steps + state.waiting[ghost] > length or state.edible[ghost] > length:
            continue
        last = beside(game, state, cell, opposite(int(state.ghost_headings[ghost])))
        if state.waiting[ghost] or distance(game, state, junction, last) >= steps:
            margin = min(margin, steps + int(state.waiting[ghost]) - length)
        elif steps + distance(game, state, state.cell, cell) == length:  # it comes head on
            return -FAR - steps + length
    return margin


def _edible_target(game: Mazes, state: State) -> int:
    """The cell of the nearest ghost that stays edible for long enough, or NONE."""
    best, least = NONE, FAR
    for ghost in range(GHOSTS):
        if state.edible[ghost]:
            cell = int(state.ghost_cells[ghost])
            steps = distance(game, state, state.cell, cell)
            if steps < min(least, state.edible[ghost]):
                best, least = cell, steps
    return best
