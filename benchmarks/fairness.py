"""What it costs to draw a future anew: one stock problem, with demand drawn in `step` and in `reset`."""

from functools import partial
from time import perf_counter
from typing import Any

import gymnasium as gym
import numpy as np

from mctsplan import Budget, Planner
from measure import machine, mean_with_interval, race

DAYS, EPISODES, ROUNDS = 20, 40, 10


class Shop(gym.Env[int, int]):
    """Orders arrive at once. A unit left over costs 1 a day, and one that is lacking costs 4."""

    action_space, observation_space = gym.spaces.Discrete(8), gym.spaces.Discrete(200)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.day = self.stock = 0
        return self.stock, {}

    def demand(self) -> int:
        return int(self.np_random.poisson(3))

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        left = self.stock + int(action) - self.demand()
        self.stock, self.day = max(left, 0), self.day + 1
        return self.stock, -float(max(left, -4 * left)), self.day == DAYS, False, {}


class PredrawnShop(Shop):
    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        result = super().reset(seed=seed)
        self.demands = self.np_random.poisson(3, DAYS)
        return result

    def demand(self) -> int:
        return int(self.demands[self.day])


def started(cls: type[Shop], seed: int) -> Shop:
    env = cls()
    env.reset(seed=seed)
    return env


def set_up_seconds(cls: type[Shop], seed: int) -> float:
    env, began = started(cls, seed), perf_counter()
    Planner(env, "uct", seed=seed)
    return perf_counter() - began


def rate(cls: type[Shop], seed: int) -> float:
    result = Planner(started(cls, seed), "uct", seed=seed).plan(Budget(steps=10_000))
    return result.steps / result.seconds


def costs(cls: type[Shop], foresight: bool = False) -> list[float]:
    env, totals = started(cls, 0), []
    planner = Planner(env, budget=Budget(steps=1_000), seed=0, foresight=foresight)
    for episode in range(EPISODES):
        env.reset(seed=episode)
        planner.reset()
        totals.append(-sum(env.step(planner.plan().action)[1] for _ in range(DAYS)))
    return totals


def best_cost() -> float:
    """Of a fair policy. It orders up to the same level each day, so the days are alike."""
    demands = np.arange(40)
    chances = np.exp(-3) * np.cumprod([1.0, *(3 / demands[1:])])
    return DAYS * min(chances @ np.maximum(level - demands, 4 * (demands - level)) for level in range(8))


def main() -> None:
    print(f"{machine()}\n\nThe best fair policy's expected cost: {best_cost():.1f}\n")
    set_up_seconds(PredrawnShop, 0)
    for cls in (Shop, PredrawnShop):
        seconds = mean_with_interval([set_up_seconds(cls, seed) for seed in range(ROUNDS)])
        print(f"{cls.__name__}: cost {mean_with_interval(costs(cls))}; set-up {seconds} s")
    print(f"With foresight: cost {mean_with_interval(costs(PredrawnShop, foresight=True))}\n")
    race("Steps a second, in reset over in step", partial(rate, PredrawnShop), partial(rate, Shop), ROUNDS)


if __name__ == "__main__":
    main()
