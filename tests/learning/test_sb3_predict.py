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


class Shelf(gym.Env):
    """Three rounds, in which an action pays its own number. It has no mask."""

    observation_space = spaces.Discrete(4)

    def __init__(self, action_space):
        self.action_space = action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.round = 0
        return 0, {}

    def step(self, action):
        self.round += 1
        return self.round, float(np.sum(action)), self.round == 3, False, {}


@pytest.mark.parametrize("algorithm", ["auto", "uct", "puct", "open-loop", "nmcs", "beam"])
def test_the_best_action_that_a_given_mask_allows_is_played(algorithm):
    env = Shelf(spaces.Discrete(5))
    observation, _ = env.reset(seed=0)
    planner = Planner(env, algorithm, budget=Budget(simulations=400), seed=0)
    played = []
    for mask in ([1, 0, 1, 0, 0], None, np.array([[True, True, False, False, False]])):
        played.append(planner.predict(observation, action_masks=mask)[0])
        observation = env.step(played[-1])[0]
    assert played == [2, 4, 1]


def test_a_search_without_a_tree_keeps_to_a_given_mask_too():
    env = Shelf(spaces.Discrete(5))
    assert Logged(env, "nrpa").predict(env.reset(seed=0)[0], action_masks=[1, 0, 1, 0, 0])[0] in (0, 2)


def test_a_given_mask_holds_in_the_fast_lane_and_for_that_call_alone():
    env = cartpole()
    observation, _ = env.reset(seed=0)
    planner = Logged(env)
    for action in (0, 1):
        assert planner.predict(observation, action_masks=np.arange(2) == action)[0] == action
    assert [result.actions for result in planner.results] == [(0,), (1,)]
    assert planner.plan().actions == (0, 1)
    for mask, message in [([0, 0], "is empty"), ([1, 1, 1], "its length is 3")]:
        with pytest.raises(ProblemError, match=message):
            planner.predict(observation, action_masks=mask)


@pytest.mark.parametrize("size", [3, 30], ids=["listed", "vectors"])
def test_a_given_mask_holds_for_each_part_of_an_action(size):
    env = Shelf(spaces.MultiDiscrete([size, size]))
    mask = np.concatenate([np.arange(size) == 1, np.arange(size) == 0])
    assert Logged(env, "auto").predict(env.reset(seed=0)[0], action_masks=mask)[0].tolist() == [1, 0]


def test_a_given_mask_stands_for_the_one_in_the_info():
    env = Market()
    env.reset(seed=0)
    planner, (observation, info) = Logged(env), env.reset()
    assert planner.predict(observation, action_masks=info["action_mask"])[0] == env.prices.argsort()[-2]


@pytest.mark.parametrize("is_planners", [True, False])
def test_the_maskable_evaluate_policy_takes_a_planner(is_planners):
    evaluation = pytest.importorskip("sb3_contrib.common.maskable.evaluation")
    from sb3_contrib.common.wrappers import ActionMasker

    inner = Shelf(spaces.Discrete(5))
    env = ActionMasker(inner, lambda shelf: np.arange(5) <= shelf.round)
    planner = Planner(env if is_planners else inner, budget=Budget(simulations=200), seed=0)
    assert evaluation.evaluate_policy(planner, env, 2, warn=False) == (0 + 1 + 2, 0)
