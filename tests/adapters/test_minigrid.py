"""MiniGrid's reward shrinks with its clock, and the search still takes the short way and knows its worth."""

import gymnasium as gym
import pytest

from mctsplan import Budget, Planner

minigrid = pytest.importorskip("minigrid")


@pytest.mark.parametrize(
    ("wrap", "options", "factor"),
    [
        (lambda env: env, {}, 1),
        (lambda env: env, {"discount": 1.0}, 1),
        (lambda env: minigrid.wrappers.ImgObsWrapper(env), {}, 1),
        (lambda env: gym.wrappers.TransformReward(env, lambda reward: 3 * reward), {}, 3),
    ],
)
def test_the_value_is_the_return_of_the_shortest_way(wrap, options, factor):
    env = wrap(gym.make("MiniGrid-Empty-5x5-v0"))
    env.reset(seed=0)
    for action in [0] * 40 + [2, 2]:  # ten turns on the spot, then to the corner above the goal
        env.step(action)
    result = Planner(env, budget=Budget(steps=2_500), seed=0, **options).plan()
    earned = sum(env.step(action)[1] for action in (1, 2, 2))
    assert earned == pytest.approx(factor * (1 - 0.9 * 45 / 100))
    assert result.action == 1
    assert result.value == pytest.approx(earned, rel=0.02)
    assert result.tree.branches[1].value == pytest.approx(result.value)
