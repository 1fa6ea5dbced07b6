"""The tiger problem (Kaelbling, Littman and Cassandra 1998): listen, or open one of two doors."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.tiger import drawing

# Actions, observations, and where the tiger is.
LEFT, RIGHT = 0, 1
LISTEN = NOTHING = 2
_ACCURACY = 0.85


@compiled(checked=False)
class Tiger:
    """Listening costs 1. The tiger's door costs 100 and the other pays 10; then the tiger is placed anew."""

    partially_observed = True
    discount = 0.95

    def __init__(self) -> None:
        self.action_space, self.observation_space = spaces.Discrete(3), spaces.Discrete(3)

    def initial_state(self, rng: Random) -> State:
        return State(tiger=rng.integers(2), heard=NOTHING)

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        if action == LISTEN:
            state.heard = state.tiger if rng.random() < _ACCURACY else 1 - state.tiger
            return -1.0, False
        reward = -100.0 if action == state.tiger else 10.0
        state.tiger, state.heard = rng.integers(2), NOTHING
        return reward, False

    def observe(self, state: State) -> int:
        return state.heard

    def describe(self, state: State) -> str:
        return drawing.describe(state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state)
