"""`Planner.predict` under `evaluate_policy` and in loops of one's own, against a loop with `plan`."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import mctsplan
from mctsplan import Budget, Planner, ProblemError


@pytest.fixture(scope="module")
def common():
    return pytest.importorskip("stable_baselines3").common


@pytest.fixture(scope="module")
def evaluate(common):
    from stable_baselines3.common.evaluation import evaluate_policy

    def returns(planner, env, episodes=3):
        return evaluate_policy(planner, env, episodes, return_episode_rewards=True, warn=False)[0]

    return returns


class Market(gym.Env):
    """Three rounds of taking one of four random prices. The dearest is masked, and only the info says so."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.Dict(prices=spaces.Box(0, 1, (4,), np.float64), left=spaces.Discrete(4))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 3
        return self.deal()

    def deal(self):
        self.prices = self.np_random.random(4)
        return {"prices": self.prices, "left": self.left}, {"action_mask": self.prices < self.prices.max()}

    def step(self, action):
        assert self.prices[action] < self.prices.max()
        is_best = action == self.prices.argsort()[-2]
        self.left -= 1
        observation, info = self.deal()
        return observation, float(is_best), self.left == 0 or not is_best, False, info


def cartpole():
    return gym.make("CartPole-v1", max_episode_steps=12)


def lake():
    return gym.make("FrozenLake-v1", max_episode_steps=12)


class Logged(Planner):
    def __init__(self, env, algorithm="uct", **settings):
        super().__init__(env, algorithm, budget=Budget(simulations=40), seed=0, **settings)
        self.results = []

    def plan(self, **seen):
        self.results.append(super().plan(**seen))
        return self.results[-1]

    @property
    def log(self):
        return [(result.action, result.visits.tolist(), result.simulator) for result in self.results]


def by_hand(env, algorithm="uct"):
    env.reset(seed=0)
    planner = Logged(env, algorithm)
    for _ in range(3):
        (observation, info), done = env.reset(), False
        planner.reset()
        while not done:
            action = planner.plan(observation=observation, info=info).action
            observation, _, terminated, truncated, info = env.step(action)
            planner.advance(action, observation)
            done = terminated or truncated
    return planner.log


@pytest.mark.parametrize("wrapping", ["bare", "monitor outside", "monitor inside", "dummy", "normalised"])
def test_evaluate_policy_makes_the_same_searches_as_a_loop(wrapping, common, evaluate):
    env = cartpole()
    env.reset(seed=0)
    own = common.monitor.Monitor(env) if wrapping == "monitor inside" else env
    evaluated = common.monitor.Monitor(env) if wrapping == "monitor outside" else own
    if wrapping in ("dummy", "normalised"):
        evaluated = common.vec_env.DummyVecEnv([lambda: env])
    if wrapping == "normalised":
        evaluated = common.vec_env.VecNormalize(evaluated, norm_reward=False)
    planner = Logged(own)
    assert evaluate(planner, evaluated) == [12] * 3
    assert planner.log == by_hand(cartpole())
    assert planner.results[1].visits.sum() > planner.results[1].simulations


@pytest.mark.parametrize(("make", "algorithm"), [(lake, "uct"), (cartpole, "open-loop")])
def test_a_loop_without_batches_or_episode_starts_does_too(make, algorithm):
    env = make()
    env.reset(seed=0)
    planner = Logged(env, algorithm)
    for _ in range(3):
        (observation, _), done = env.reset(), False
        while not done:
            action, state = planner.predict(observation)
            observation, _, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
    assert state is None
    assert planner.log == by_hand(make(), algorithm)


def test_a_mask_that_is_only_in_the_info_is_followed(evaluate):
    env = Market()
    assert evaluate(Logged(env), env) == [3, 3, 3]


def test_elsewhere_such_a_mask_is_asked_for():
    env = Market()
    env.reset(seed=0)
    with pytest.raises(ProblemError, match=r"Give it a method action_masks\(\)"):
        Logged(env).predict(env.reset()[0])


def test_a_belief_is_told_every_step_and_reset(evaluate):
    env, twin = (gym.make("mctsplan_envs:mctsplan/Tiger-v0", max_episode_steps=4) for _ in range(2))
    env.reset(seed=0)
    planner = Logged(env, "pomcp")
    evaluate(planner, env)
    assert planner.log == by_hand(twin, "pomcp")


def test_an_evaluator_sees_the_observation_before_vecnormalize(common, evaluate):
    env, seen = gym.wrappers.FlattenObservation(lake()), []
    normalised = common.vec_env.VecNormalize(common.vec_env.DummyVecEnv([lambda: env]))

    def evaluator(observations):
        seen.extend(np.unique(observations))
        return None, np.zeros(len(observations))

    evaluate(Logged(env, "puct", evaluator=evaluator), normalised, 1)
    assert set(seen) == {0, 1}


@pytest.mark.parametrize("was_reset", [False, True])
def test_evaluating_on_another_instance_is_refused(was_reset, evaluate):
    env, other = lake(), lake()
    if was_reset:
        env.reset(seed=0)
    with pytest.raises(ProblemError, match="that very object"):
        evaluate(Logged(env), other)


def test_a_loop_over_another_instance_is_refused():
    env, other = cartpole(), cartpole()
    planner, (observation, _) = Logged(env), other.reset(seed=0)
    with pytest.raises(ProblemError, match="that very object"):
        planner.predict(observation)
    env.reset(seed=0)
    action, _ = planner.predict(observation[None])
    assert action.shape == planner.predict(observation[None])[0].shape == (1,)
    with pytest.raises(ProblemError, match="comes from another environment"):
        planner.predict(other.step(action[0])[0])


def test_what_a_planner_cannot_follow_is_refused(common, evaluate):
    env = cartpole()
    observation, info = env.reset(seed=0)
    planner, pair = Logged(env), common.vec_env.DummyVecEnv([lambda: env, cartpole])
    for mistake, message in [
        (lambda: evaluate(planner, pair), "a batch of 2"),
        (lambda: planner.predict(np.stack([observation] * 4)), "a batch of 4"),
        (lambda: planner.predict(observation[:3]), r"shape \(3,\)"),
        (lambda: planner.predict((observation, info)), "the observation alone"),
        (lambda: evaluate(planner, gym.wrappers.NormalizeObservation(env)), "from the wrapped environment"),
        (lambda: mctsplan.Planner(pair), r"vec_env.envs\[0\]"),
    ]:
        with pytest.raises(ProblemError, match=message):
            mistake()
