"""Pac-Man: eat the pills of one maze after another, and keep away from four ghosts."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, bits, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.pacman import drawing, ghosts, planes, policy, tactics
from mctsplan_envs.pacman.ghosts import FIRST_WAIT, FURTHER_WAIT, GHOSTS, WAIT_WHEN_EATEN
from mctsplan_envs.pacman.mazes import MAZES
from mctsplan_envs.pacman.navigation import beside, exits_ahead
from mctsplan_envs.pacman.scoring import (
    EXTRA_LIFE_AT,
    FIRST_GHOST,
    GAME_STEPS,
    MAZE_STEPS,
    PILL,
    POWER_PILL,
    SPARE_LIFE,
)
from mctsplan_envs.pacman.tables import LEFT, NONE, WORDS, Mazes, contains, opposite
from mctsplan_envs.pacman.tactics import REAL_PLAY

_MAZE_COUNT = len(MAZES)
_EASINESS_DECAY, _LEAST_EASINESS = 0.9, 0.2
"""`easiness` scales the edible time, the waits in the lair and the random turns. Each level lowers it."""


@compiled(checked=False)
class PacMan(Mazes):
    """A step is one tile, up, right, down or left. A reward is the points scored."""

    lookahead = 25

    def __init__(self, *, level: int = 1, lives: int = 3) -> None:
        super().__init__()
        self._first_level = whole_number("level", level, 1, 99)
        self._first_lives = whole_number("lives", lives, 1, 9)
        self.action_space = spaces.Discrete(4)
        self.observation_space = planes.space()
        self._long_term_goals = True

    def initial_state(self, rng: Random) -> State:
        state = State(
            score=0,
            lives=self._first_lives,
            level=self._first_level - 1,
            cleared=0,
            steps=0,
            maze=0,
            maze_steps=0,
            easiness=1.0,
            pills=np.zeros(WORDS, np.int64),
            pills_left=0,
            cell=0,
            heading=LEFT,
            ghost_cells=np.zeros(GHOSTS, np.int64),
            ghost_headings=np.zeros(GHOSTS, np.int64),
            waiting=np.zeros(GHOSTS, np.int64),  # steps left in the lair
            edible=np.zeros(GHOSTS, np.int64),  # steps left
            chain=0,  # ghosts eaten on the last power pill
            reversals=0,
            # Only simulations change the rest.
            tactic=REAL_PLAY,
            depth=0,
            discounting=1.0,
            power_pill_value=0.0,
            pill_weight=1.0,
            has_eaten=False,
        )
        _next_level(self, state)
        return state

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        directions, count = _legal_directions(self, state), 0
        for direction in range(4):
            if directions >> direction & 1:
                out[count] = direction
                count += 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        """An action into a wall keeps the heading; if that leads into a wall too, Pac-Man stands."""
        state.steps += 1
        state.maze_steps += 1
        turned_back = action == opposite(state.heading)
        if self._exits[state.maze, state.cell] >> action & 1:
            state.heading = action
        state.cell = beside(self, state, state.cell, state.heading)
        pill_points = _eat_pill(self, state)
        # Check for collisions after each side's move, so that Pac-Man and a ghost cannot swap places.
        ghost_points, caught = _meet_ghosts(self, state)
        if not caught and state.pills_left:
            ghosts.move(self, state, rng)
            more, caught = _meet_ghosts(self, state)
            ghost_points += more
        if state.tactic != REAL_PLAY:
            return tactics.simulated_reward(
                self, state, pill_points, ghost_points, turned_back, caught, self._long_term_goals
            )
        return _finish_real_step(self, state, pill_points + ghost_points, caught)

    def continuation(self, state: State, action: int) -> int:
        return int(self._onward[state.maze, state.cell, state.heading])

    def rollout_policy(self, state: State, rng: Random) -> int:
        onward = int(self._onward[state.maze, state.cell, state.heading])
        if onward == NONE:
            return policy.at_junction(self, state, _legal_directions(self, state), rng)
        return policy.in_corridor(self, state, onward)

    def leaf_value(self, state: State) -> float:
        return 0.0 if state.tactic == REAL_PLAY else tactics.leaf_value(self, state, self._long_term_goals)

    def choose_tactic(self, state: State, last: Any, value: float) -> tuple[Hashable, ...]:
        """Choose the tactic. The result also changes whenever an event invalidates the last search's tree."""
        state.tactic = tactics.choose(self, state, last[0] if last else REAL_PLAY, value)
        state.power_pill_value, state.pill_weight = (
            tactics.power_pill_value(state),
            tactics.pill_weight(state),
        )
        power_pills = sum(contains(state.pills, cell) for cell in self._power_pills[state.maze].tolist())
        return state.tactic, state.level, state.lives, power_pills, state.chain, state.reversals

    def observe(self, state: State) -> NDArray[np.uint8]:
        return planes.observe(state)

    def describe(self, state: State) -> str:
        return planes.describe(state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state, state, 1.0)


def _legal_directions(game: PacMan, state: State) -> int:
    """The legal directions. A simulation turns back at a junction only with its first step."""
    if state.depth and game._onward[state.maze, state.cell, state.heading] == NONE:
        return exits_ahead(game, state, state.cell, state.heading)
    return int(game._exits[state.maze, state.cell])


def _eat_pill(game: PacMan, state: State) -> int:
    if not contains(state.pills, state.cell):
        return 0
    state.pills[state.cell >> 6] ^= bits.left(1, state.cell & 63)
    state.pills_left -= 1
    for place in range(game._power_pills.shape[1]):
        if game._power_pills[state.maze, place] == state.cell:
            ghosts.frighten(game, state)
            return POWER_PILL
    return PILL


def _meet_ghosts(game: PacMan, state: State) -> tuple[int, bool]:
    """The points for the edible ghosts on Pac-Man's tile, and whether any other is there."""
    points, caught = 0, False
    for ghost in range(GHOSTS):
        if state.ghost_cells[ghost] == state.cell and not state.waiting[ghost]:
            if state.edible[ghost]:
                points += FIRST_GHOST << state.chain
                state.chain += 1
                ghosts.send_home(game, state, ghost, WAIT_WHEN_EATEN)
            else:
                caught = True
    return points, caught


def _finish_real_step(game: PacMan, state: State, points: int, caught: bool) -> tuple[float, bool]:
    """Count a real step's points and lives, and go on to the next life or maze."""
    if state.score < EXTRA_LIFE_AT <= state.score + points:
        state.lives += 1
    state.lives -= int(caught)
    state.cleared += int(state.pills_left == 0)
    over = state.lives == 0 or state.steps == GAME_STEPS
    if over:
        points += SPARE_LIFE * state.lives
    elif state.pills_left == 0 or state.maze_steps == MAZE_STEPS:
        _next_level(game, state)
    elif caught:
        _reset_positions(game, state)
    state.score += points
    return float(points), over


def _next_level(game: PacMan, state: State) -> None:
    state.maze, state.maze_steps, state.pills_left = state.level % _MAZE_COUNT, 0, 0
    state.easiness = 1.0
    for _ in range(state.level):
        state.easiness = max(state.easiness * _EASINESS_DECAY, _LEAST_EASINESS)
    state.level += 1
    for word in range(WORDS):
        state.pills[word] = game._all_pills[state.maze, word]
        state.pills_left += bits.count(state.pills[word])
    _reset_positions(game, state)


def _reset_positions(game: PacMan, state: State) -> None:
    state.cell, state.heading, state.chain = int(game._start[state.maze]), LEFT, 0
    for ghost in range(GHOSTS):
        ghosts.send_home(game, state, ghost, FIRST_WAIT + FURTHER_WAIT * ghost)
