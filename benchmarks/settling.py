"""What `auto` spends under the default budget, and what its actions lose against value iteration."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import mctsplan
import mctsplan_envs  # noqa: F401
from measure import machine, mean_with_interval

# The fast lane, and the episodes.
CASES = [
    ("FrozenLake-v1", True, 100),
    ("FrozenLake8x8-v1", True, 20),
    ("FrozenLake-v1", False, 10),
    ("mctsplan/Sailing-v0", True, 8),
]


def optimal_values(env: Any) -> Callable[[int], Any]:
    """The values of the actions in the present state, given the steps taken."""
    core = env.unwrapped
    if not hasattr(core, "P"):
        exact = core.model.optimal_q_values()
        return lambda _: exact[core.state.x, core.state.y, core.state.wind, core.state.tack]
    values, by_time = np.zeros(len(core.P)), []
    for _ in range(env.spec.max_episode_steps):
        rows = [row.values() for row in core.P.values()]
        q = [
            [sum(p * (r + (not end) * values[to]) for p, to, r, end in moves) for moves in row]
            for row in rows
        ]
        values, by_time = np.max(q, axis=1), [np.array(q), *by_time]
    return lambda time: by_time[time][core.s]


def main() -> None:
    print(
        f"{machine()}\n\n| environment | fast lane | episodes | steps a decision | regret |\n|{' --- |' * 5}"
    )
    for name, fast_lane, episodes in CASES:
        env = gym.make(name)
        values, planner = optimal_values(env), mctsplan.Planner(env, seed=0, fast_lane=fast_lane)
        steps, regrets = [], []
        for seed in range(episodes):
            env.reset(seed=seed)
            planner.reset()
            losses, done = list[float](), False
            while not done:
                result, exact = planner.plan(), values(len(losses))
                steps.append(result.steps)
                losses.append(exact.max() - exact[result.action])
                done = any(env.step(result.action)[2:4])
            regrets.append(sum(losses))
        spent, regret = f"{np.mean(steps):,.0f}", mean_with_interval(regrets, 4)
        print(f"| {name} | {fast_lane} | {episodes} | {spent} | {regret} |", flush=True)


if __name__ == "__main__":
    main()
