"""Sailing 10×10: what the chosen action costs over the best one, by value iteration, in random states."""

import argparse

import gymnasium as gym
import numpy as np

import mctsplan
import mctsplan_envs  # noqa: F401
from measure import machine, mean_with_interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--states", type=int, default=300)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--no-fast-lane", action="store_true")
    options = parser.parse_args()

    env = gym.make("mctsplan/Sailing-v0", size=10)
    q_values = env.unwrapped.model.optimal_q_values()
    afloat = np.argwhere(np.isfinite(q_values).any(axis=-1))
    states = np.random.default_rng(0).choice(
        [state for state in afloat if min(state[:2]) < 9], options.states
    )
    print(f"{machine()}\n\n| steps | states | regret |\n| --- | --- | --- |")
    for steps in options.steps:
        regrets = []
        for seed, (x, y, wind, tack) in enumerate(states.tolist()):
            env.reset(seed=seed, options={"state": mctsplan.State(x=x, y=y, wind=wind, tack=tack)})
            planner = mctsplan.Planner(env, options.algorithm, seed=seed, fast_lane=not options.no_fast_lane)
            exact = q_values[x, y, wind, tack]
            regrets.append(exact.max() - exact[planner.plan(mctsplan.Budget(steps=steps)).action])
        print(f"| {steps:,} | {len(regrets)} | {mean_with_interval(regrets, 4)} |", flush=True)


if __name__ == "__main__":
    main()
