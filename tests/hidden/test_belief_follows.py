"""A belief hears of the steps that were really taken, and has the environment's present parameters."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import mctsplan
import mctsplan_envs  # noqa: F401
from mctsplan import Belief, Budget, Planner, ProblemError

BUDGET = Budget(simulations=60)


class Cellar(gym.Env):
    """A walk in the dark (0, 1) to a trapdoor. Feeling around (2) may tell whether it is here."""

    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(2)
    wage = 0.0

    def __init__(self):
        self.floor = SimpleNamespace(tolls=np.zeros(2), trapdoor=None)
        self.rules = {"tip": 0.0}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.floor.trapdoor, self.fine = 0, int(self.np_random.integers(4)), 0.0
        return 0, {}

    def step(self, action):
        self.place += (-1, 1, 0)[action]
        felt = action == 2 and self.place == self.floor.trapdoor and self.np_random.random() < 0.9
        return int(felt), self.wage + self.rules["tip"] + self.floor.tolls[1] + self.fine, False, False, {}


def planner_of(env, seed=0, **options):
    belief = Belief(env, size=40, **options)
    observation, _ = env.reset(seed=seed)
    planner = Planner(env, belief=belief, budget=BUDGET, seed=0)
    planner.plan(observation=observation)
    return planner


@pytest.mark.parametrize(("name", "played", "told"), [("Tiger", 2, 0), ("RockSample", 0, 1)])
def test_a_model_environment_contradicts_another_action(name, played, told):
    env = gym.make(f"mctsplan/{name}-v0")
    env.reset(seed=0)
    planner = Planner(env, budget=BUDGET, seed=0)
    observation, before = env.step(played)[0], planner.belief.states
    with pytest.raises(ProblemError, match=f"{told} is not the action .* which is {played}"):
        planner.advance(told, observation)
    assert planner.belief.states is before
    planner.advance(played, observation)


@pytest.mark.parametrize("wrap", [lambda env: env, lambda env: gym.wrappers.TimeLimit(env, 9)])
def test_an_ordinary_environment_contradicts_an_action_or_an_observation(wrap):
    env = wrap(Cellar())
    planner = planner_of(env)
    observation, before = env.step(1)[0], planner.belief.states
    with pytest.raises(ProblemError, match="0 is not the action"):
        planner.advance(0, observation)
    assert planner.belief.states is before
    planner.advance(1, observation)
    observation = env.step(2)[0]
    with pytest.raises(ProblemError, match="not the observation given"):
        planner.advance(2, 1 - observation)
    planner.advance(2, observation)
    assert planner.belief.probabilities("place") == {1: pytest.approx(1)}


def test_true_steps_pass_whatever_the_program_does_between_them():
    env, rng = gym.wrappers.TimeLimit(Cellar(), 30), np.random.default_rng(0)
    planner = planner_of(env)
    meddling = [
        env.np_random.random,
        env.action_space.sample,
        lambda: setattr(env.unwrapped, "wage", rng.random()),
    ]
    for action in rng.integers(3, size=20):
        meddling[rng.integers(3)]()
        planner.advance(action, env.step(action)[0])
    assert planner.belief.probabilities("place") == {env.unwrapped.place: pytest.approx(1)}


EDITS = {
    "shadowing the class": lambda core: setattr(core, "wage", 5.0),
    "in a dict": lambda core: core.rules.update(tip=5.0),
    "in an array beside the secret": lambda core: core.floor.tolls.fill(5.0),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("when", ["before a reset", "before a step", "before a decision"])
def test_a_changed_parameter_reaches_the_particles_and_the_secret_does_not(edit, when):
    env = gym.wrappers.TimeLimit(Cellar(), 3)
    planner = planner_of(env)
    if when == "before a reset":
        EDITS[edit](env.unwrapped)
        env.reset(seed=1)
        planner.reset()
    if when == "before a step":
        EDITS[edit](env.unwrapped)
    planner.advance(1, env.step(1)[0])
    if when == "before a decision":
        EDITS[edit](env.unwrapped)
    assert planner.plan().value == pytest.approx(2 * 5.0)
    assert len(planner.belief.probabilities(lambda state: state.floor.trapdoor)) == 4
    assert planner.belief.probabilities("place") == {1: pytest.approx(1)}


def test_a_constant_that_reset_sets_is_followed_for_the_episode():
    env = gym.wrappers.TimeLimit(Cellar(), 3)
    planner = planner_of(env)
    planner.advance(1, env.step(1)[0])
    env.unwrapped.fine, env.unwrapped.floor.trapdoor = -2.0, 9
    assert planner.plan().value == pytest.approx(-4.0)
    assert 9 not in planner.belief.probabilities(lambda state: state.floor.trapdoor)
    env.reset()
    planner.reset()
    assert planner.plan().value == 0


def test_a_changed_class_attribute_voids_the_tree(monkeypatch):
    planner = planner_of(gym.wrappers.TimeLimit(Cellar(), 3))
    monkeypatch.setattr(Cellar, "wage", 1.0)
    assert planner.plan().value == pytest.approx(3.0)


def test_a_models_prior_follows_its_parameters():
    class Coin:
        partially_observed, heads = True, 0
        action_space = observation_space = spaces.Discrete(2)

        def initial_state(self, rng):
            return mctsplan.State(side=self.heads)

        def step(self, state, action):
            return float(action == state.side), True

        def observe(self, state):
            return 0

    planner = Planner(coin := Coin(), budget=BUDGET, seed=0)
    assert planner.plan().action == 0
    coin.heads = 1
    assert planner.plan().action == 1


def test_a_large_table_that_is_changed_in_place_is_followed():
    class Mapped(Cellar):
        def __init__(self):
            super().__init__()
            self.wages = np.zeros(20_000)

        def step(self, action):
            return 0, self.wages[action], False, False, {}

    env = gym.wrappers.TimeLimit(Mapped(), 3)
    planner = planner_of(env)
    env.unwrapped.wages[:3] = 2.0
    assert planner.plan().value == pytest.approx(6.0)


def test_taking_a_step_again_prints_and_writes_nothing(capsys, tmp_path):
    class Chatty(Cellar):
        def step(self, action):
            print("step")
            with open(tmp_path / "log", "a") as log:
                log.write("step")
            return super().step(action)

    planner = planner_of(env := gym.wrappers.TimeLimit(Chatty(), 3))
    planner.advance(1, env.step(1)[0])
    assert (capsys.readouterr().out, (tmp_path / "log").read_text()) == ("step\n", "step")


class Safe(Cellar):
    built = 0

    def __init__(self):
        super().__init__()
        Safe.built += 1
        self.code, self.serial = np.random.randint(3), np.random.random()

    def step(self, action):
        return 0, float(action == self.code), True, False, {}


def test_a_secret_from_the_constructor_is_refused_unless_it_is_drawn_again():
    def initial(env, rng):
        env.unwrapped.code = int(rng.integers(3))
        return 0

    env = Safe()
    before = np.random.get_state()[1:3]
    with pytest.raises(ProblemError, match=r"constructor of Safe draws `code`.*reset"):
        Belief(env)
    assert len(Belief(env, size=60, initial=initial).probabilities("code")) == 3
    assert Safe.built == 1
    assert all(map(np.array_equal, before, np.random.get_state()[1:3]))


class Drift(gym.Env):
    action_space, observation_space = spaces.Box(-1, 1, (1,)), spaces.Box(-99, 99, (1,), np.float64)
    gain = 1.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.normal()
        return np.zeros(1), {}

    def step(self, action):
        self.place += self.gain * float(action[0])
        return np.array([self.place + np.random.normal()]), 0.0, False, False, {}


def test_continuous_actions_are_checked_too():
    env, push = gym.wrappers.TimeLimit(Drift(), 9), np.float32([0.5])
    planner = planner_of(
        env, likelihood=lambda copy, seen: np.exp(-((seen[0] - copy.unwrapped.place) ** 2) / 2)
    )
    for meddle in (np.random.random, lambda: setattr(env.unwrapped, "gain", 2.0)):
        meddle()
        planner.advance(push, env.step(push)[0])
    observation = env.step(push)[0]
    with pytest.raises(ProblemError, match="is not the action"):
        planner.advance(-push, observation)
    planner.advance(push, observation)
