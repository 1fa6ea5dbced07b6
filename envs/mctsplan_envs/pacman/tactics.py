"""The rewards of simulations, under the tactics of Pepels, Winands and Lanctot (2014).

A simulation returns 1 if Pac-Man survives, plus what the tactic rewards. So a search's value is low only when
its survival rate is, and under the survival tactic it equals that rate.
"""

from mctsplan import State
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.navigation import corridor_has_pills, distance, near_pill
from mctsplan_envs.pacman.scoring import FIRST_GHOST, GAME_STEPS, MAZE_STEPS, POWER_PILL
from mctsplan_envs.pacman.tables import Mazes

REAL_PLAY, PILLS, HUNT, SURVIVAL = range(4)

_ENTER_SURVIVAL, _LEAVE_SURVIVAL = 0.6, 0.75
"""The values below which the survival tactic begins, and above which it ends."""

# Rewards, as fractions of the reward for surviving.
_PILL, _PILL_IN_A_HUNT, _CORRIDOR, _MAZE = 0.012, 0.004, 0.02, 0.2
_GHOST_POINT, _SAVED_POWER_PILL = 0.0005, 0.9
_STEP_TO_FIRST_PILL, _STEP_BEFORE_DEATH = 0.005, 0.002
_TURNING_BACK = -0.01  # or Pac-Man dithers between two ways that are equally good

_DISCOUNT = 0.98
"""The discount on all rewards but that for surviving."""
_FINAL_PILL_WEIGHT = 7.0
_FURTHEST_PILL, _EVEN_CHASE = 70, 20
_STEPS_TO_FINISH, _STEPS_TO_LURE = 300, 200


def choose(game: Mazes, state: State, last: int, value: float) -> int:
    if value < (_LEAVE_SURVIVAL if last == SURVIVAL else _ENTER_SURVIVAL):
        return SURVIVAL
    return HUNT if any(_slack(game, state, ghost) > 0 for ghost in range(GHOSTS)) else PILLS


def pill_weight(state: State) -> float:
    """A factor on the reward for pills, which grows as the maze's time runs out."""
    return 1.0 + (_FINAL_PILL_WEIGHT - 1.0) * (state.maze_steps / MAZE_STEPS) ** 2


def power_pill_value(state: State) -> float:
    """The value of keeping a power pill for later. It falls with the time left to lure the ghosts."""
    left = min(MAZE_STEPS - _STEPS_TO_FINISH - state.maze_steps, GAME_STEPS - state.steps)
    return _SAVED_POWER_PILL * min(max(left / _STEPS_TO_LURE, 0.0), 1.0)


def simulated_reward(
    game: Mazes,
    state: State,
    pill_points: int,
    ghost_points: int,
    turned_back: bool,
    caught: bool,
    long_term_goals: bool,
) -> tuple[float, bool]:
    """A simulated step's reward, and whether the simulation ends."""
    state.depth += 1
    if caught:
        return _STEP_BEFORE_DEATH * state.depth, True
    gain = _TURNING_BACK if turned_back and state.depth == 1 else 0.0
    if state.tactic != SURVIVAL:
        gain += state.discounting * _GHOST_POINT * ghost_points
        if pill_points:
            value = _pill_reward(game, state, pill_points, long_term_goals)
            gain += state.discounting * value + _first_pill_reward(state, state.depth)
            state.has_eaten = True
    state.discounting *= _DISCOUNT
    over = state.pills_left == 0 or state.maze_steps == MAZE_STEPS or state.steps == GAME_STEPS
    return gain + 1.0 if over else gain, over


def leaf_value(game: Mazes, state: State, long_term_goals: bool) -> float:
    """The reward for surviving to the lookahead, plus an estimate for the ghosts and pills still ahead."""
    reward, points = 1.0, FIRST_GHOST << state.chain
    if state.tactic == SURVIVAL:
        return reward
    for ghost in range(GHOSTS):
        slack = _slack(game, state, ghost)
        if slack > 0 and long_term_goals:
            reward += state.discounting * _GHOST_POINT * points * slack / (slack + _EVEN_CHASE)
            points *= 2
    if state.has_eaten:
        return reward
    steps = state.depth + distance(game, state, state.cell, near_pill(game, state))
    return reward + _first_pill_reward(state, steps)


def _pill_reward(game: Mazes, state: State, pill_points: int, long_term_goals: bool) -> float:
    reward = _PILL_IN_A_HUNT if state.tactic == HUNT else _PILL
    if state.pills_left == 0:
        reward += _MAZE
    if not long_term_goals:
        return state.pill_weight * reward
    if not corridor_has_pills(game, state, state.cell):
        reward += _CORRIDOR
    return state.pill_weight * reward - (state.power_pill_value if pill_points == POWER_PILL else 0.0)


def _first_pill_reward(state: State, steps: int) -> float:
    """A reward for reaching a pill sooner, which guides Pac-Man to distant ones.

    Only a simulation's first pill earns it. Otherwise it would pay to leave the last pill of a cluster
    uneaten.
    """
    return (
        0.0 if state.has_eaten else state.pill_weight * _STEP_TO_FIRST_PILL * max(_FURTHEST_PILL - steps, 0)
    )


def _slack(game: Mazes, state: State, ghost: int) -> int:
    """By how many steps a ghost's edible time exceeds its distance."""
    return int(state.edible[ghost]) - distance(game, state, state.cell, int(state.ghost_cells[ghost]))
