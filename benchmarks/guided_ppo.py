"""A partly trained PPO agent, search guided by it, and the same search with no network, on the same seeds."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import mctsplan
from measure import machine

# Training steps, well short of what PPO needs to converge; and its discount.
CASES = {"CartPole-v1": (2_048, 0.99), "Acrobot-v1": (8_192, 0.99), "Pendulum-v1": (20_480, 0.9)}
MODES = ("PPO, deterministic", "PPO, sampling")


def trained(env_id: str, seed: int, folder: Path) -> Any:
    steps, gamma = CASES[env_id]
    files = [folder / f"{env_id}-{steps}-{seed}.{suffix}" for suffix in ("zip", "pkl")]
    if not all(file.exists() for file in files):
        env = VecNormalize(make_vec_env(env_id, 8, seed=seed), gamma=gamma)
        settings = {"n_steps": 128, "batch_size": 256, "learning_rate": 1e-3, "gamma": gamma}
        PPO("MlpPolicy", env, seed=seed, device="cpu", **settings).learn(steps).save(files[0])
        env.save(str(files[1]))
    return mctsplan.from_sb3(*files)


def contenders(env_id: str, agent: Any, budget: mctsplan.Budget) -> dict[str, Any]:
    """The guided search is untuned, and the control runs whatever `auto` chooses for it."""
    env = gym.make(env_id)
    env.reset(seed=0)
    chosen = mctsplan.Planner(env, evaluator=agent.evaluator, budget=budget).plan().algorithm
    return {
        MODES[0]: agent,
        MODES[1]: lambda observation: agent.predict(observation, deterministic=False)[0],
        "search guided by PPO": {"evaluator": agent.evaluator},
        "search with random rollouts": {"algorithm": chosen, "discount": agent.evaluator.discount},
    }


def with_interval(row: dict[str, Any], name: str) -> str:
    if row[name] is None:
        return ""
    return f"{row[name]:,.0f} ({row[f'{name}_low']:,.0f} to {row[f'{name}_high']:,.0f})"


def report(comparison: Any) -> None:
    """The agent appears in the better of its two modes."""
    modes = [row for row in comparison.summary() if row["contender"] in MODES]
    worse, better = (row["contender"] for row in sorted(modes, key=lambda row: row["mean"]))
    for row in comparison.summary(baseline=better):
        if row["contender"] != worse:
            cells = [
                row["env"],
                row["contender"],
                with_interval(row, "mean"),
                with_interval(row, "difference"),
            ]
            cells += [f"{row['steps_per_decision']:,.0f}", str(row["episodes"])]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", nargs="*", default=list(CASES))
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--simulations", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0, help="of the training, and of the first episode")
    parser.add_argument("--agents", type=Path, help="a folder that keeps the trained agents for later runs")
    options = parser.parse_args()
    torch.set_num_threads(1)
    budget = mctsplan.Budget(simulations=options.simulations)
    print(f"{machine('stable-baselines3', 'torch')}; {budget.simulations} simulations a decision\n")
    print("| environment | player | return | gain over PPO, paired | model steps a decision | episodes |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.agents or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for env_id in options.environments:
            players = contenders(env_id, trained(env_id, options.seed, folder), budget)
            report(
                mctsplan.compare(
                    [env_id], players, budgets=[budget], episodes=options.episodes, seed=options.seed
                )
            )


if __name__ == "__main__":
    main()
