"""Light-dark in one dimension (Sunberg and Kochenderfer 2018): find out where you are, then stop at 0."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.light_dark import drawing

MOVES = (-10, -1, 0, 1, 10)
STOP, LIGHT, EDGE = 2, 10, 60
_START, _REWARD, _LEAST_NOISE = 30, 100.0, 1e-4


@compiled(checked=False)
class LightDark:
    """A move costs 1. Stopping pays 100 at 0, and costs 100 elsewhere. Readings are sharp only near 10."""

    partially_observed = True
    discount = 0.95

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(len(MOVES))
        self.observation_space = spaces.Box(-1e3, 1e3, (1,), np.float64)  # over 13 deviations
        self._values = _fully_observed_values(self.discount)

    def initial_state(self, rng: Random) -> State:
        return State(position=rng.integers(-_START, _START + 1), reading=0.0)

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        if action == STOP:
            return _REWARD if state.position == 0 else -_REWARD, True
        state.position = min(max(state.position + MOVES[action], -EDGE), EDGE)
        state.reading = rng.normal(state.position, _noise(state.position))
        return -1.0, False

    def observe(self, state: State) -> float:
        return state.reading

    def likelihood(self, state: State, observation: NDArray[np.float64]) -> float:
        noise = _noise(state.position)
        return math.exp(-0.5 * ((observation[0] - state.position) / noise) ** 2) / noise

    def leaf_value(self, state: State) -> float:
        return self._values[state.position + EDGE]

    def describe(self, state: State) -> str:
        return drawing.describe(state, LIGHT, EDGE)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state, LIGHT, EDGE)


def _noise(position: int) -> float:
    return abs(position - LIGHT) + _LEAST_NOISE


def _fully_observed_values(discount: float) -> NDArray[np.float64]:
    """The value of each position if the agent knew it, by value iteration."""
    positions = np.arange(-EDGE, EDGE + 1)
    values = np.full(len(positions), -_REWARD)
    for _ in range(EDGE):
        after = [values[np.clip(positions + move, -EDGE, EDGE) + EDGE] for move in MOVES if move]
        values = np.where(positions == 0, _REWARD, discount * np.max(after, axis=0) - 1)
    return values
