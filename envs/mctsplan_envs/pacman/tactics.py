"""What a simulation is worth, under the tactics of Pepels, Winands and Lanctot (2014).

It returns 1 if Pac-Man survives, and on top of that what the tactic values. So a search's value is low only
when its survival rate is, and under the survival tactic it is that rate.
"""

from mctsplan import State
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.scoring import FIRST_GHOST, GAME_STEPS, MAZE_STEPS, POWER_PILL
from mctsplan_envs.pacman.tables import Mazes
from mctsplan_envs.pacman.ways import corridor_has_pills, distance, near_pill

REAL_PLAY, PILLS, HUNT, SURVIVAL = range(4)

_ALARM, _CALM = 0.6, 0.75
"""The values below which the survival tactic begins, and above which it ends."""

# Worths, as shares of a life.
_PILL, _PILL_IN_A_HUNT, _CORRIDOR, _MAZE = 0.012, 0.004, 0.02, 0.2
_GHOST_POINT, _SAVED_POWER_PILL = 0.0005, 0.9
_STEP_TO_FIRST_PILL, _STEP_BEFORE_DEATH = 0.005, 0.002
_TURNING_BACK = -0.01  # or Pac-Man dithers between two ways that are equally good

_PATIENCE = 0.98
"""The discount on gains. Survival has none."""
_LAST_HUNGER = 7.0
_FURTHEST_PILL, _EVEN_CHASE = 70, 20
_STEPS_TO_FINISH, _STEPS_TO_LURE = 300, 200


def choose(game: Mazes, state: State, last: int, value: float) -> int:
    if value < (_CALM if last == SURVIVAL else _ALARM):
        return SURVIVAL
    return HUNT if any(_slack(game, state, ghost) > 0 for ghost in range(GHOSTS)) else PILLS


def hunger(state: State) -> float:
    """A factor on the worth of pills, which grows as the maze's time runs out."""
    return 1.0 + (_LAST_HUNGER - 1.0) * (state.maze_steps / MAZE_STEPS) ** 2


def thrift(state: State) -> float:
    """What a power pill is worth if it is saved. That fades with the time left to lure the ghosts."""
    left = min(MAZE_STEPS - _STEPS_TO_FINISH - state.maze_steps, GAME_STEPS - state.steps)
    return _SAVED_POWER_PILL * min(max(left / _STEPS_TO_LURE, 0.0), 1.0)


def judge(
    game: Mazes, state: State, meal: int, prey: int, turned_back: bool, caught: bool, long_term_goals: bool
) -> tuple[float, bool]:
    """A simulated step's reward, and whether the simulation ends. `meal` and `prey` are points."""
    state.depth += 1
    if caught:
        return _STEP_BEFORE_DEATH * state.depth, True
    gain = _TURNING_BACK if turned_back and state.depth == 1 else 0.0
    if state.tactic != SURVIVAL:
        gain += state.urgency * _GHOST_POINT * prey
        if meal:
            value = _worth_of_meal(game, state, meal, long_term_goals)
            gain += state.urgency * value + _worth_of_haste(state, state.depth)
            state.fed = True
    state.urgency *= _PATIENCE
    over = state.pills_left == 0 or state.maze_steps == MAZE_STEPS or state.steps == GAME_STEPS
    return gain + 1.0 if over else gain, over


def outlook(game: Mazes, state: State, long_term_goals: bool) -> float:
    """The worth of having survived to the lookahead, with the ghosts and pills that lie beyond it."""
    worth, points = 1.0, FIRST_GHOST << state.chain
    if state.tactic == SURVIVAL:
        return worth
    for ghost in range(GHOSTS):
        slack = _slack(game, state, ghost)
        if slack > 0 and long_term_goals:
            worth += state.urgency * _GHOST_POINT * points * slack / (slack + _EVEN_CHASE)
            points *= 2
    if state.fed:
        return worth
    steps = state.depth + distance(game, state, state.cell, near_pill(game, state))
    return worth + _worth_of_haste(state, steps)


def _worth_of_meal(game: Mazes, state: State, meal: int, long_term_goals: bool) -> float:
    worth = _PILL_IN_A_HUNT if state.tactic == HUNT else _PILL
    if state.pills_left == 0:
        worth += _MAZE
    if not long_term_goals:
        return state.hunger * worth
    if not corridor_has_pills(game, state, state.cell):
        worth += _CORRIDOR
    return state.hunger * worth - (state.thrift if meal == POWER_PILL else 0.0)


def _worth_of_haste(state: State, steps: int) -> float:
    """A pull towards far pills. Only the first counts, or the last of a cluster would be worth leaving."""
    return 0.0 if state.fed else state.hunger * _STEP_TO_FIRST_PILL * max(_FURTHEST_PILL - steps, 0)


def _slack(game: Mazes, state: State, ghost: int) -> int:
    """By how many steps a ghost's edible time exceeds its distance."""
    return int(state.edible[ghost]) - distance(game, state, state.cell, int(state.ghost_cells[ghost]))
