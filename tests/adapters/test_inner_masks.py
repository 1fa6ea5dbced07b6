"""A mask in the observation holds, whatever wrappers then do to that observation."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import mctsplan


class Turnstile(gym.Env):
    """One action, drawn at each step, is barred. It would pay best."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.Dict(turn=spaces.Box(0, 9, (1,)), action_mask=spaces.MultiBinary(3))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.turn = -1
        return self.go_on(), {}

    def go_on(self):
        self.turn, self.barred = self.turn + 1, int(self.np_random.integers(3))
        return {"turn": np.float32([self.turn]), "action_mask": np.int8(np.arange(3) != self.barred)}

    def step(self, action):
        reward = 9.0 if action == self.barred else 1.0
        return self.go_on(), reward, self.turn == 4, False, {}


class OnlyTurn(gym.ObservationWrapper):
    """It does not even declare its space."""

    def observation(self, observation):
        return observation["turn"]


WRAPPERS = {
    "flattened": wrappers.FlattenObservation,
    "filtered": lambda env: wrappers.FilterObservation(env, ["turn"]),
    "timed": lambda env: wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 9)),
    "stacked": lambda env: wrappers.FrameStackObservation(env, 2),
    "delayed": lambda env: wrappers.DelayObservation(env, 1),
    "normalised": lambda env: wrappers.NormalizeObservation(wrappers.FlattenObservation(env)),
    "own": OnlyTurn,
}


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("name", WRAPPERS)
def test_no_barred_action_is_offered_or_simulated(name, told):
    env = WRAPPERS[name](Turnstile())
    observation, info = env.reset(seed=3)
    planner = mctsplan.Planner(env, "uct", budget=mctsplan.Budget(simulations=40), seed=0)
    for left in (4, 3, 2, 1):
        result = planner.plan(observation=observation, info=info) if told else planner.plan()
        assert set(result.actions) == {0, 1, 2} - {env.unwrapped.barred}
        assert result.value == pytest.approx(left)
        observation, _, _, _, info = env.step(result.action)
    assert "step" not in vars(env.unwrapped)


def test_a_wrapper_may_tighten_the_mask():
    class NeverZero(gym.ObservationWrapper):
        def observation(self, observation):
            return observation | {"action_mask": observation["action_mask"] & np.int8([0, 1, 1])}

    env = wrappers.FlattenObservation(NeverZero(Turnstile()))
    observation, _ = env.reset(seed=0)
    result = mctsplan.Planner(env, budget=mctsplan.Budget(steps=200), seed=0).plan(observation=observation)
    assert set(result.actions) == {1, 2} - {env.unwrapped.barred}


def test_it_holds_under_a_belief():
    env = wrappers.FlattenObservation(Turnstile())
    observation, _ = env.reset(seed=3)
    belief = mctsplan.Belief(env, size=30)
    result = mctsplan.Planner(env, belief=belief, budget=mctsplan.Budget(simulations=40)).plan(
        observation=observation
    )
    assert set(result.actions) == {0, 1, 2} - {env.unwrapped.barred}
    assert result.value == pytest.approx(4)
