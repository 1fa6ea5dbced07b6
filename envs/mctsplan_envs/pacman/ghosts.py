"""How the ghosts move. They choose only at junctions, and never choose to turn back."""

import numpy as np

from mctsplan import Random, State
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.pacman.navigation import FAR, beside, distance, exits_ahead, towards
from mctsplan_envs.pacman.tables import LEFT, NONE, RIGHT, Mazes, contains, opposite

GHOSTS = 4
CHASER, AMBUSHER, FLANKER, GUARD = range(GHOSTS)
RANDOM_TURN_CHANCES = np.array([0.1, 0.15, 0.2, 0.25])
"""By ghost: the chance of a random turn at a junction, on the first level."""
CHASE_RANGES = np.array([FAR, 2, 4, 8])
"""By ghost: the distance within which it goes straight for Pac-Man."""
REVERSAL_CHANCE = 0.006
FIRST_WAIT, FURTHER_WAIT, WAIT_WHEN_EATEN, EDIBLE_STEPS = 4, 5, 12, 50
"""Steps in the lair and steps of being edible, on the first level."""


def send_home(game: Mazes, state: State, ghost: int, wait: int) -> None:
    state.ghost_cells[ghost] = game._door[state.maze]
    state.ghost_headings[ghost] = RIGHT if ghost % 2 else LEFT
    state.waiting[ghost] = 1 + int(wait * state.easiness)
    state.edible[ghost] = 0


def frighten(game: Mazes, state: State) -> None:
    """Make the ghosts outside the lair edible, for an even time so that their first step is a pause."""
    state.chain = 0
    for ghost in range(GHOSTS):
        if not state.waiting[ghost]:
            state.edible[ghost] = 2 * int(EDIBLE_STEPS * state.easiness / 2)
            _turn_back(game, state, ghost)


def move(game: Mazes, state: State, rng: Random) -> None:
    if rng.random() < REVERSAL_CHANCE:
        state.reversals += 1
        for ghost in range(GHOSTS):
            if not (state.waiting[ghost] or state.edible[ghost]):
                _turn_back(game, state, ghost)
    for ghost in range(GHOSTS):
        if state.waiting[ghost]:
            state.waiting[ghost] -= 1
            continue
        if state.edible[ghost]:
            state.edible[ghost] -= 1
            if state.edible[ghost] & 1:  # half speed
                continue
        cell = int(state.ghost_cells[ghost])
        direction = int(game._onward[state.maze, cell, state.ghost_headings[ghost]])
        if direction == NONE:
            direction = _choose(game, state, ghost, rng)
        state.ghost_cells[ghost] = beside(game, state, cell, direction)
        state.ghost_headings[ghost] = direction


def _turn_back(game: Mazes, state: State, ghost: int) -> None:
    """Reverse a ghost, so that it moves as if it had come from the cell that it was heading for."""
    heading = int(state.ghost_headings[ghost])
    onward = int(game._onward[state.maze, state.ghost_cells[ghost], heading])
    state.ghost_headings[ghost] = opposite(heading if onward == NONE else onward)


def _choose(game: Mazes, state: State, ghost: int, rng: Random) -> int:
    cell = int(state.ghost_cells[ghost])
    directions = exits_ahead(game, state, cell, int(state.ghost_headings[ghost]))
    if rng.random() < RANDOM_TURN_CHANCES[ghost] * state.easiness:
        return any_of(directions, rng)
    target, sign = state.cell, -1 if state.edible[ghost] else 1
    if sign > 0 and distance(game, state, target, cell) > CHASE_RANGES[ghost]:
        target = _patrol_target(game, state, ghost)
    return towards(game, state, cell, directions, state.cell if target == cell else target, sign)


def _patrol_target(game: Mazes, state: State, ghost: int) -> int:
    """Where a ghost heads while Pac-Man is out of its sight."""
    if ghost == GUARD:
        return _power_pill_to_guard(game, state)
    onward = int(game._onward[state.maze, state.cell, state.heading])
    junction = int(game._junction[state.maze, state.cell, state.heading if onward == NONE else onward])
    if ghost == AMBUSHER:
        return junction
    exits, chaser = int(game._exits[state.maze, junction]), int(state.ghost_cells[CHASER])
    return int(game._junction[state.maze, junction, towards(game, state, junction, exits, chaser, -1)])


def _power_pill_to_guard(game: Mazes, state: State) -> int:
    """The cell of the power pill nearest to Pac-Man, or Pac-Man's own if none is left."""
    best, least = state.cell, FAR
    for place in range(game._power_pills.shape[1]):
        cell = int(game._power_pills[state.maze, place])
        steps = distance(game, state, state.cell, cell)
        if contains(state.pills, cell) and steps < least:
            best, least = cell, steps
    return best
