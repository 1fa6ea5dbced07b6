"""What a simulation is worth, under the tactics of Pepels, Winands and Lanctot (2014).

It returns 1 if Pac-Man survives, and on top of that what the tactic values. So a search's value is about
its survival rate when that is low, and exactly that under the survival tactic.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mctsplan import State
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.scoring import FIRST_GHOST, GAME_STEPS, MAZE_STEPS, POWER_PILL
from mctsplan_envs.pacman.ways import corridor_has_pills, distance, near_pill

if TYPE_CHECKING:
    from mctsplan_envs.pacman.rules import PacMan

REAL_PLAY, PILLS, HUNT, SURVIVAL = range(4)


def choose(game: PacMan, state: State, last: int, value: float) -> int:
    if value < (game._calm if last == SURVIVAL else game._alarm):
        return SURVIVAL
    return HUNT if any(_slack(game, state, ghost) > 0 for ghost in range(GHOSTS)) else PILLS


def thrift(game: PacMan, state: State) -> float:
    """What a power pill is worth if it is saved. That fades with the time left to lure the ghosts."""
    left = min(MAZE_STEPS - game._margin - state.maze_steps, GAME_STEPS - state.steps)
    return game._thrift * min(max(left / 200, 0.0), 1.0)


def judge(
    game: PacMan, state: State, meal: int, prey: int, turned_back: bool, caught: bool
) -> tuple[float, bool]:
    """A simulated step's reward, and whether the simulation ends. `meal` and `prey` are points."""
    state.depth += 1
    if caught:
        return game._late * state.depth - game._refund * state.gains, True
    gain = -game._turn if turned_back and state.depth == 1 else 0.0
    if state.tactic != SURVIVAL:
        gain += state.urgency * (_worth_of_meal(game, state, meal) + game._ghost * prey)
    state.urgency *= game._patience
    state.gains += gain
    over = state.pills_left == 0 or state.maze_steps == MAZE_STEPS or state.steps == GAME_STEPS
    return gain + 1.0 if over else gain, over


def outlook(game: PacMan, state: State) -> float:
    """The worth of having survived to the lookahead, with what lies beyond it."""
    if state.tactic == SURVIVAL:
        return 1.0
    points, prospect = FIRST_GHOST << state.chain, 0.0
    for ghost in range(GHOSTS):
        slack = _slack(game, state, ghost)
        if slack > 0:
            prospect += game._hope * game._ghost * points * slack / (slack + 20)
            points *= 2
    errand = distance(game, state, state.cell, near_pill(game, state))
    return 1.0 + state.urgency * prospect - game._errand * errand


def _worth_of_meal(game: PacMan, state: State, meal: int) -> float:
    if not meal:
        return 0.0
    worth = game._hunt_pill if state.tactic == HUNT else game._pill
    if not corridor_has_pills(game, state, state.cell):
        worth += game._corridor_bonus
    if meal == POWER_PILL:
        worth -= state.thrift
    return worth + game._clear if state.pills_left == 0 else worth


def _slack(game: PacMan, state: State, ghost: int) -> int:
    """By how many steps a ghost's edible time exceeds its distance."""
    return int(state.edible[ghost]) - distance(game, state, state.cell, int(state.ghost_cells[ghost]))
