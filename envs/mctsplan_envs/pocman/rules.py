"""PocMan, from Silver and Veness, "Monte-Carlo Planning in Large POMDPs" (2010)."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.pocman import drawing
from mctsplan_envs.pocman.food import eat, is_empty, scatter_food, smell
from mctsplan_envs.pocman.ghosts import (
    ALL_DIRECTIONS,
    all_but_back,
    displace_ghost,
    move_ghost,
    random_direction,
    sense_ghosts,
)
from mctsplan_envs.pocman.mazes import Maze, has

STEP, BUMP, FOOD, GHOST, DEATH, LAST_FOOD = -1.0, -25.0, 10.0, 25.0, -100.0, 1000.0
_POWER_STEPS = 15
_EXITS_SHIFT, _SMELT = 4, 1 << 8
_NOT_PREFERRED = -3.0


@compiled(checked=False)
class PocMan(Maze):
    """Eat all the food in a maze, observing only ten bits. An action is north, east, south or west."""

    partially_observed = True
    discount = 0.95

    def __init__(self, *, maze: str = "full") -> None:
        super().__init__(maze)
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Discrete(1024)

    def initial_state(self, rng: Random) -> State:
        """`directions` and `ghost_directions` have a bit for each direction that is not a reversal."""
        state = State(
            cell=self._start,
            directions=ALL_DIRECTIONS,
            power=0,
            steps=0,
            sensed=0,
            possible=self._food_cells.copy(),
            smelt_at=np.zeros_like(self._food_cells),
            food=np.zeros_like(self._food_cells),
            ghosts=self._homes.copy(),
            ghost_directions=np.full(len(self._homes), ALL_DIRECTIONS, np.uint8),
        )
        scatter_food(self, state, rng)
        self._sense(state)
        return state

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for direction in range(4):
            out[count] = direction
            count += int(self._exits[state.cell]) >> direction & 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        cell = int(self._onward[state.cell, action])
        reward = STEP + (BUMP if cell == state.cell else 0.0)
        state.cell, state.directions = cell, all_but_back(int(action))
        state.power = max(state.power - 1, 0)
        state.steps += 1

        met = self._move_ghosts(state, rng)
        if met >= 0 and state.power > 0:
            reward += GHOST
            state.ghosts[met], state.ghost_directions[met] = self._homes[met], ALL_DIRECTIONS
        self._sense(state)  # before he eats, as in Silver's program: he smells his own cell too
        if met >= 0 and state.power == 0:
            return reward + DEATH, True

        if not eat(state):
            return reward, False
        if is_empty(state.food):
            return reward + LAST_FOOD, True
        if has(self._pills, cell):
            state.power = _POWER_STEPS
        return reward + FOOD, False

    def _move_ghosts(self, state: State, rng: Random) -> int:
        """Return a ghost that PocMan walked into or that walked into him, or −1."""
        met = -1
        for ghost in range(len(state.ghosts)):
            before = state.ghosts[ghost]
            move_ghost(self, state, ghost, rng)
            if before == state.cell or state.ghosts[ghost] == state.cell:
                met = ghost
        return met

    def _sense(self, state: State) -> None:
        exits = int(self._exits[state.cell]) << _EXITS_SHIFT
        state.sensed = sense_ghosts(self, state) | exits | (_SMELT if smell(state) else 0)

    def observe(self, state: State) -> int:
        return state.sensed

    def perturb(self, state: State, rng: Random) -> None:
        for _ in range(1 + rng.integers(2)):
            displace_ghost(self, state, rng)
        scatter_food(self, state, rng)

    def rollout_policy(self, state: State, rng: Random) -> int:
        return random_direction(self._preferred(state), rng)

    def prior(self, state: State, action: int) -> float:
        return 0.0 if self._preferred(state) >> action & 1 else _NOT_PREFERRED

    def _preferred(self, state: State) -> int:
        """The set of preferred directions. It depends only on what PocMan has observed."""
        exits, ghosts_seen = state.sensed >> _EXITS_SHIFT & ALL_DIRECTIONS, state.sensed & ALL_DIRECTIONS
        if ghosts_seen and state.power > 1:  # at 1, the power runs out before the next collision
            return ghosts_seen
        directions = _narrowed(_narrowed(exits, ~ghosts_seen), state.directions)
        promising = 0
        for direction in range(4):
            promising |= int(has(state.possible, int(self._onward[state.cell, direction]))) << direction
        return _narrowed(directions, promising)

    def describe(self, state: State) -> str:
        return drawing.describe(self._rows, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self._rows, state)


def _narrowed(directions: int, wanted: int) -> int:
    return directions & wanted if directions & wanted else directions
