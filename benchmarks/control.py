"""Continuous control in MuJoCo, untuned and fair, at equal model steps. Episode i has seed i."""

import argparse
import time

import gymnasium as gym
import numpy as np

import mctsplan
from measure import machine, mean_with_interval

TASKS = ["HalfCheetah-v5", "Hopper-v5", "Walker2d-v5", "Swimmer-v5", "InvertedDoublePendulum-v5"]


def play(task: str, algorithm: str, steps: int, length: int, seed: int) -> tuple[list[float], float]:
    """The rewards of an episode's first steps, and the processor's seconds a decision.

    The planner is not told that the episode is cut short, so it cannot end with a dive.
    """
    env = gym.make(task)
    env.reset(seed=seed)
    planner = mctsplan.Planner(env, algorithm, budget=mctsplan.Budget(steps=steps), seed=seed)
    rewards, seconds, ended = list[float](), [], False
    while len(rewards) < length and not ended:
        began = time.process_time()
        action = planner.plan().action
        seconds.append(time.process_time() - began)
        observation, reward, terminated, truncated, _ = env.step(action)
        planner.advance(action, observation)
        rewards.append(float(reward))
        ended = terminated or truncated
    return rewards, float(np.median(seconds))


def summary(samples: list[float]) -> str:
    """Too few samples for an interval are listed."""
    return mean_with_interval(samples, 0) if len(samples) > 3 else "; ".join(f"{one:,.0f}" for one in samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--algorithms", nargs="+", default=["auto", "cem", "mppi"])
    parser.add_argument("--steps", type=int, default=3_000, help="model steps a decision")
    parser.add_argument("--length", type=int, default=200, help="of each episode; 1000 is the whole")
    parser.add_argument("--episodes", type=int, default=5)
    options = parser.parse_args()
    print(f"{machine('mujoco')}\n{options.steps:,} steps a decision\n")
    print("| task | algorithm | first 200 steps | return | length | ms a decision |\n" + "| --- " * 6 + "|")
    for task in options.tasks:
        for algorithm in options.algorithms:
            seeds = range(options.episodes)
            episodes = [play(task, algorithm, options.steps, options.length, seed) for seed in seeds]
            row = [
                task,
                algorithm,
                summary([sum(rewards[:200]) for rewards, _ in episodes]),
                summary([sum(rewards) for rewards, _ in episodes]),
                summary([len(rewards) for rewards, _ in episodes]),
                f"{1e3 * np.mean([seconds for _, seconds in episodes]):.0f}",
            ]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
