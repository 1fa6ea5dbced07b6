"""RockSample (Smith and Simmons 2004): a rover samples the good rocks, and leaves to the east."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, bits, compiled
from mctsplan_envs.rock_sample import drawing, preferences
from mctsplan_envs.rock_sample.codes import BAD, CHECK, EAST, GOOD, NORTH, NOTHING, SAMPLE, SOUTH, WEST
from mctsplan_envs.rock_sample.layout import Layout

ILLEGAL_REWARD = -100.0
_REWARD, _HALF_DISTANCE = 10.0, 20.0


@compiled(checked=False)
class RockSample(Layout):
    """Only `state.good` is hidden. `state.odds` is each rock's probability, given the readings so far."""

    partially_observed = True
    discount = 0.95

    def __init__(self, *, size: int = 7, rocks: int | None = None, instance_seed: int | None = None) -> None:
        super().__init__(size, rocks, instance_seed)
        self.action_space, self.observation_space = spaces.Discrete(CHECK + self.rocks), spaces.Discrete(3)
        x, y = np.indices((self.size, self.size))[..., None]
        distances = np.hypot(x - self.places[:, 0], y - self.places[:, 1])
        self._accuracy = (1 + 2 ** (-distances / _HALF_DISTANCE)) / 2

    def initial_state(self, rng: Random) -> State:
        good = np.array([rng.random() < 0.5 for _ in range(self.rocks)])
        return State(x=0, y=self.size // 2, seen=NOTHING, good=good, odds=np.full(self.rocks, 0.5), taken=0)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        """All actions except hitting a wall, sampling bare ground, and using a rock that was sampled."""
        count, rock, left = 0, int(self._rock_at[state.x, state.y]), ~state.taken
        out[0] = NORTH
        count += int(state.y < self.size - 1)
        out[count], out[count + 1] = EAST, SOUTH
        count += 1 + int(state.y > 0)
        out[count] = WEST
        count += int(state.x > 0)
        out[count] = SAMPLE
        count += int(rock >= 0) & left >> max(rock, 0)
        left &= (1 << self.rocks) - 1
        while left:
            out[count] = CHECK + bits.lowest(left)
            count, left = count + 1, bits.without_lowest(left)
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        state.seen = NOTHING
        if action >= CHECK:
            self._check(state, action - CHECK, rng)
        elif action == SAMPLE:
            rock = int(self._rock_at[state.x, state.y])
            reward = _REWARD if state.good[rock] else -_REWARD
            state.good[rock], state.odds[rock], state.taken = False, 0.0, state.taken | 1 << rock
            return reward, False
        elif action == EAST and state.x == self.size - 1:
            return _REWARD, True
        else:
            state.x += int(action == EAST) - int(action == WEST)
            state.y += int(action == NORTH) - int(action == SOUTH)
        return 0.0, False

    def _check(self, state: State, rock: int, rng: Random) -> None:
        accuracy, odds = self._accuracy[state.x, state.y, rock], state.odds[rock]
        says_good = state.good[rock] == (rng.random() < accuracy)
        if_good = accuracy if says_good else 1 - accuracy
        state.seen = GOOD if says_good else BAD
        state.odds[rock] = odds * if_good / max(odds * if_good + (1 - odds) * (1 - if_good), 1e-300)

    def observe(self, state: State) -> int:
        return state.seen

    def perturb(self, state: State, rng: Random) -> None:
        """Resample every rock from its odds. Unlike flipping one rock, this keeps the belief unbiased."""
        for rock in range(self.rocks):
            state.good[rock] = rng.random() < state.odds[rock]

    def rollout_policy(self, state: State, rng: Random) -> int:
        return preferences.next_action(self, state)

    def prior(self, state: State, action: int) -> float:
        return preferences.preference(self, state, action)

    def describe(self, state: State) -> str:
        return drawing.describe(self.size, self.places, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.size, self.places, state)
