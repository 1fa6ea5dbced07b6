"""Give the search what you know about Pendulum: a rollout policy, a leaf value and action proposals."""

from typing import Any

import gymnasium as gym
import numpy as np

import mctsplan


def rollout_policy(observation: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Near the top, balance. Elsewhere, swing towards the energy of standing still at the top."""
    cos, sin, speed = observation
    missing_energy = 15 * (1 - cos) - speed**2 / 2
    torque = -10 * sin - 2 * speed if cos > 0.9 else speed * missing_energy
    return np.clip([torque], -2, 2).astype(np.float32)


def leaf_value(observation: np.ndarray) -> float:
    """A guess at the rest of the episode, where a simulation stops: the present cost, ten times over."""
    cos, sin, speed = observation
    return float(-10 * (np.arctan2(sin, cos) ** 2 + 0.1 * speed**2))


def propose_action(observation: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Try torques near the policy's own, not evenly from all."""
    return np.clip(rollout_policy(observation, rng) + rng.normal(0, 0.5), -2, 2).astype(np.float32)


def play(**hooks: Any) -> float:
    env = gym.make("Pendulum-v1", max_episode_steps=100)
    env.reset(seed=4)  # hanging almost straight down
    algorithm = mctsplan.dpw(rollout=mctsplan.Rollout(steps=10))
    planner = mctsplan.Planner(env, algorithm, budget=mctsplan.Budget(steps=100), seed=0, **hooks)
    total, truncated = 0.0, False
    while not truncated:
        _, reward, _, truncated, _ = env.step(planner.plan().action)
        total += float(reward)
    return total


print(f"without hooks: {play():.0f}")
guided = play(rollout_policy=rollout_policy, leaf_value=leaf_value, propose_action=propose_action)
print(f"with hooks: {guided:.0f}")
