"""Returns where the state is hidden, with the planner's defaults. Episode i has the seed i.

python benchmarks/hidden_state.py rock-sample --size 7 --episodes 200 --seconds 0.05
python benchmarks/hidden_state.py tiger --episodes 200 --simulations 20000
python benchmarks/hidden_state.py light-dark --episodes 300 --simulations 30000
python benchmarks/hidden_state.py pocman --episodes 100 --simulations 1000
"""

import argparse
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import mctsplan
import mctsplan_envs
from mctsplan_envs.rock_sample.codes import SAMPLE
from measure import machine, mean_with_interval

DISCOUNT, LEADS = 0.95, 20
Step = tuple[mctsplan.State, int, float]


@mctsplan.compiled(checked=False)
class UnaidedRockSample:
    """The rules, with no preferred actions."""

    partially_observed, discount = True, DISCOUNT
    _rules = mctsplan_envs.RockSample
    initial_state, legal_actions = _rules.initial_state, _rules.legal_actions
    step, _check, observe, perturb = _rules.step, _rules._check, _rules.observe, _rules.perturb

    def __init__(self, size: int) -> None:
        vars(self).update(vars(mctsplan_envs.RockSample(size=size)))


def episodes(env: gym.Env, given: Any) -> Iterator[list[Step]]:
    budget = mctsplan.Budget(simulations=given.simulations, seconds=given.seconds)
    env.reset(seed=0)
    model, rng, alone = env.unwrapped.model, mctsplan.Random(0), given.algorithm == "policy"
    planner, recoveries = (
        mctsplan.Planner(env, "random" if alone else given.algorithm, budget=budget, seed=0),
        0,
    )
    for seed in range(given.episodes):
        env.reset(seed=seed)
        planner.reset()
        steps, done = [], False
        while not done:
            state = env.unwrapped.state.copy()
            action = model.rollout_policy(state, rng) if alone else planner.plan().action
            observation, reward, terminated, truncated, _ = env.step(action)
            planner.advance(action, observation)
            steps.append((state, action, reward))
            done = terminated or truncated
        recoveries += planner.belief.recoveries
        yield steps
    print(f"{type(model).__name__}, {budget}: {seed + 1} episodes, {recoveries} recoveries")


def discounted(rewards: list[float]) -> float:
    return float(DISCOUNT ** np.arange(len(rewards)) @ rewards)


def print_returns(played: list[list[Step]]) -> None:
    rewards = [[reward for *_, reward in steps] for steps in played]
    print("discounted", mean_with_interval(list(map(discounted, rewards)), 2))
    print("undiscounted", mean_with_interval(list(map(sum, rewards)), 1))


def rock_sample(given: Any) -> None:
    """Most of the variance is the luck of the rocks. Each is good half the time, so regression removes it."""
    model = (UnaidedRockSample if given.unaided else mctsplan_envs.RockSample)(size=given.size)
    played = list(episodes(gym.wrappers.TimeLimit(mctsplan.ModelEnv(model), 200), given))
    print_returns(played)

    def expected(state: mctsplan.State, action: int, reward: float) -> float:
        return 20 * state.odds[model._rock_at[state.x, state.y]] - 10 if action == SAMPLE else reward

    returns = np.array([discounted([expected(*step) for step in steps]) for steps in played])
    luck = np.array([steps[0][0].good - 0.5 for steps in played])
    slopes = np.linalg.lstsq(np.c_[luck, np.ones(len(luck))], returns, rcond=None)[0][:-1]
    print("discounted, less the luck of the rocks", mean_with_interval(returns - luck @ slopes, 2))


def tiger_regrets() -> tuple[float, np.ndarray]:
    """The optimum; and [lead + LEADS, action]: what an action loses when the left leads by so many growls."""
    left = 1 / (1 + (0.15 / 0.85) ** np.arange(-LEADS, LEADS + 1))
    up, values = 0.15 + 0.7 * left, np.zeros(len(left))
    for _ in range(1000):
        doors = 10 - 110 * np.c_[left, 1 - left] + DISCOUNT * values[LEADS]
        padded = np.pad(values, 1, "edge")
        q_values = np.c_[doors, DISCOUNT * (up * padded[2:] + (1 - up) * padded[:-2]) - 1]
        values = q_values.max(1)
    return values[LEADS], values[:, None] - q_values


def tiger(given: Any) -> None:
    """The optimum less the discounted regrets has the same mean as the return, and far less noise."""
    played = list(episodes(gym.make("mctsplan/Tiger-v0", max_episode_steps=100), given))
    print_returns(played)
    (optimum, regrets), returns = tiger_regrets(), []
    for steps in played:
        lead, losses = 0, []
        for state, action, _ in steps:
            lead = {0: lead + 1, 1: lead - 1}.get(state.heard, 0)
            losses.append(regrets[np.clip(lead, -LEADS, LEADS) + LEADS, action])
        returns.append(optimum - discounted(losses))
    print(f"the optimum, {optimum:.2f}, less the regrets", mean_with_interval(returns, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problem", choices=["rock-sample", "tiger", "light-dark", "pocman"])
    parser.add_argument("--algorithm", default="auto", help="or policy: the rollout policy alone")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--size", type=int, default=7, help="of RockSample")
    parser.add_argument("--unaided", action="store_true", help="RockSample without preferred actions")
    budgets = parser.add_mutually_exclusive_group(required=True)
    budgets.add_argument("--seconds", type=float, help="a move")
    budgets.add_argument("--simulations", type=int, help="a move")
    given = parser.parse_args()
    print(machine())
    if given.problem in ("rock-sample", "tiger"):
        (tiger if given.problem == "tiger" else rock_sample)(given)
    else:
        name = {"light-dark": "LightDark", "pocman": "PocMan"}[given.problem]
        print_returns(list(episodes(gym.make(f"mctsplan/{name}-v0"), given)))


if __name__ == "__main__":
    main()
