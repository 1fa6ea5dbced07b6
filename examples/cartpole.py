"""Balance CartPole by planning in the environment itself."""

import gymnasium as gym

import mctsplan

env = gym.make("CartPole-v1")
observation, info = env.reset(seed=0)
planner = mctsplan.Planner(env, budget=mctsplan.Budget(steps=5_000), seed=0)

total, done = 0.0, False
while not done:
    result = planner.plan()  # searches from env's present state; env is left as it was
    observation, reward, terminated, truncated, info = env.step(result.action)
    planner.advance(result.action, observation)  # optional: keeps what the search learned
    total += float(reward)
    done = terminated or truncated

print(f"return: {total:g}")
