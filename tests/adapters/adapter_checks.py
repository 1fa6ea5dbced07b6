"""Ways to hold a simulator against the real environment."""

import random

import numpy as np

from mctsplan.adapters.gymnasium.simulator.live_simulator import open_simulator
from mctsplan.adapters.gymnasium.simulator.probing import random_action


def started(env, seed=0):
    env.reset(seed=seed)
    return env


def simulator_of(env, seed=0, **options):
    return open_simulator(env, seed=np.random.SeedSequence(seed), **options)


def frozen(value):
    """A value as plain data that compares bit for bit."""
    if isinstance(value, dict):
        return {key: frozen(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [frozen(part) for part in value]
    return value if value is None or isinstance(value, str) else np.asarray(value, np.float64).tobytes()


def global_states():
    return random.getstate(), frozen(np.random.get_state()[1:])


def search(simulator, simulations=3, depth=4):
    """Stand in for a planner; return the rewards and keys that it met."""
    generator, met = np.random.default_rng(1), []
    simulator.sync()
    with simulator.isolated():
        for _ in range(simulations):
            simulator.rewind()
            for _ in range(min(depth, simulator.steps_left or depth)):
                reward, terminated, truncated = simulator.step(random_action(simulator, generator))
                met.append((float(reward), simulator.key()))
                if terminated or truncated:
                    break
    return met


def ahead(simulator, actions):
    """The observations, rewards and terminations that the simulator foresees."""
    results = []
    with simulator.isolated():
        simulator.rewind()
        for action in actions:
            reward, terminated, _ = simulator.step(action)
            results.append(frozen([simulator.observation, reward, terminated]))
            if terminated:
                break
    return results


def really(env, actions):
    results = []
    for action in actions:
        observation, reward, terminated, _, _ = env.step(action)
        results.append(frozen([observation, reward, terminated]))
        if terminated:
            break
    return results


def key_after(simulator, actions):
    with simulator.isolated():
        simulator.rewind()
        for action in actions:
            simulator.step(action)
        return simulator.key()


def rewards_of(simulator, actions, times=1):
    rewards = []
    with simulator.isolated():
        for _ in range(times):
            simulator.rewind()
            rewards.append(tuple(simulator.step(action)[0] for action in actions))
    return rewards


def some_actions(env, count, seed=0):
    space = env.action_space
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def episode(env, steps, *, planning, depth=4, **options):
    """All that can be seen of two short episodes of sampled actions, with or without planning in them."""
    np.random.seed(5)
    random.seed(5)
    seen, simulator = [], None
    for seed in (7, None):
        seen.append(frozen(env.reset(seed=seed)[0]))
        env.action_space.seed(3)
        for _ in range(steps):
            if planning:
                simulator = simulator or simulator_of(env, seed=7, **options)
                search(simulator, 2, depth)
            result = env.step(env.action_space.sample())
            seen.append(frozen(result[:4]))
            if result[2] or result[3]:
                break
    return seen, env.np_random.bit_generator.state, global_states()
