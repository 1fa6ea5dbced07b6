"""The rollout policy (Pepels, Winands and Lanctot 2014): of the safe ways, one to a ghost, else to pills."""

from mctsplan import Random, State, bits
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.tables import NONE, Mazes, opposite
from mctsplan_envs.pacman.ways import FAR, beside, corridor_has_pills, distance, near_pill, towards

_STRAYING = 0.2
"""The chance of any safe way, where none has pills, in place of the way to the nearest."""


def in_corridor(game: Mazes, state: State, onward: int) -> int:
    """Go on, unless the way back is safer, or is safe and leads to prey."""
    back, lead = opposite(state.heading), _lead(game, state, onward)
    if lead <= 0:
        return back if _lead(game, state, back) > lead else onward
    prey = _prey(game, state)
    if prey == NONE or towards(game, state, state.cell, 1 << onward | 1 << back, prey, 1) == onward:
        return onward
    return back if _lead(game, state, back) > 0 else onward


def at_junction(game: Mazes, state: State, directions: int, rng: Random) -> int:
    safe, fruitful, safest, longest_lead = 0, 0, NONE, -2 * FAR
    while directions:
        direction = bits.lowest(directions)
        directions &= directions - 1
        lead = _lead(game, state, direction)
        if lead > 0:
            safe |= 1 << direction
            if corridor_has_pills(game, state, beside(game, state, state.cell, direction)):
                fruitful |= 1 << direction
        elif lead > longest_lead:
            safest, longest_lead = direction, lead
    if not safe:
        return safest
    target = _prey(game, state)
    if target == NONE:
        if fruitful or rng.random() < _STRAYING:
            return any_of(fruitful if fruitful else safe, rng)
        target = near_pill(game, state)
    return towards(game, state, state.cell, safe, target, 1)


def _lead(game: Mazes, state: State, direction: int) -> int:
    """1 if Pac-Man is first at the next junction that way; else minus the steps by which a ghost is."""
    junction = int(game._junction[state.maze, state.cell, direction])
    length, lead = int(game._length[state.maze, state.cell, direction]), 1
    for ghost in range(GHOSTS):
        cell = int(state.ghost_cells[ghost])
        steps = distance(game, state, junction, cell)
        if steps + state.waiting[ghost] > length or state.edible[ghost] > length:
            continue
        last = beside(game, state, cell, opposite(int(state.ghost_headings[ghost])))
        if state.waiting[ghost] or distance(game, state, junction, last) >= steps:
            lead = min(lead, steps + int(state.waiting[ghost]) - length)
        elif steps + distance(game, state, state.cell, cell) == length:  # it comes head on
            return -FAR - steps + length
    return lead


def _prey(game: Mazes, state: State) -> int:
    """The cell of the nearest ghost that stays edible for long enough, or NONE."""
    best, least = NONE, FAR
    for ghost in range(GHOSTS):
        if state.edible[ghost]:
            cell = int(state.ghost_cells[ghost])
            steps = distance(game, state, state.cell, cell)
            if steps < min(least, state.edible[ghost]):
                best, least = cell, steps
    return best
