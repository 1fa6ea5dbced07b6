"""Each mistake gets one clear error, and leaves the environment as it was."""

import math
import traceback

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformReward
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan import Budget, MctsplanError, Planner, ProblemError, SettingError
from mctsplan.algorithms.presets import PRESETS
from mctsplan.algorithms.text import from_text, options_of
from toy_problems import Chain, CompiledTable, Corridor, TableGame, Walker, started


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"steps": 0},
        {"simulations": -1},
        {"seconds": 0},
        {"seconds": math.nan},
        {"steps": 2.5},
        {"steps": "9"},
    ],
)
def test_a_bad_budget(limits):
    with pytest.raises(SettingError, match="Give"):
        Budget(**limits)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("utc", "Did you mean 'uct'.*auto, uct, open-loop, dpw, flat, .*beam, .*nmcs, nrpa"),
        ("uct:explore=1", "Choose from: exploration, selection"),
        ("uct:exploration=-1", "exploration=-1 is not valid"),
        ("uct:exploration", "name=value"),
        ("uct:depth=1,depth=2", "once"),
        ("uct:final=best", "max, robust, max-robust, secure"),
        ("uct:rollout=3", "rollout.steps"),
        ("dpw:actions.alpha=2", "at most 1"),
        ("random:depth=3", "none to choose from"),
    ],
)
def test_a_bad_algorithm(text, message):
    with pytest.raises(SettingError, match=message):
        Planner(Chain(3), text)


def test_an_unknown_option_of_a_preset_lists_the_valid_ones():
    with pytest.raises(SettingError, match="Choose from: exploration"):
        mctsplan.uct(c=1.4)


@st.composite
def algorithm_texts(draw):
    name = draw(st.sampled_from(list(PRESETS)))
    options = st.sampled_from([*options_of(name), "actions", "rollout", "x"])
    words = st.sampled_from(
        ["0", "1", "0.5", "7", "true", "none", "nan", "best", "bellman", "secure", "even", ""]
    )
    return f"{name}:" + ",".join(map("=".join, draw(st.lists(st.tuples(options, words), max_size=3))))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(algorithm_texts() | st.text(max_size=12))
def test_algorithm_text_is_refused_or_survives_printing_and_runs(text):
    try:
        algorithm = from_text(text)
        planner = Planner(CompiledTable(), algorithm, seed=0)
    except MctsplanError:
        return
    assert from_text(str(algorithm)) == algorithm
    assert planner.plan(Budget(simulations=30)).action in range(3)


@pytest.mark.parametrize(
    ("problem", "algorithm", "trait"),
    [
        (Walker(), "uct", "discrete actions"),
        (TableGame(players=2), "open-loop:backup=best", "single player"),
        (CompiledTable(), "uct:backup=best", "deterministic"),
    ],
)
def test_a_missing_trait_is_named_at_construction(problem, algorithm, trait):
    with pytest.raises(ProblemError, match=trait):
        Planner(problem, algorithm)


@pytest.mark.parametrize(
    "argument",
    [{"budget": 100}, {"seed": -1}, {"workers": 0}, {"discount": 1.5}, {"memory": 0}, {"leaf_value": 3}],
    ids=str,
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(SettingError, match=next(iter(argument))):
        Planner(Chain(3), **argument)


def test_too_little_memory_for_the_root():
    with pytest.raises(SettingError, match="at least"):
        Planner(Chain(3), memory=10).plan()


@pytest.mark.parametrize("fast_lane", [True, False])
def test_an_episode_must_be_under_way(fast_lane):
    env = gym.make("CartPole-v1")
    planner = Planner(env, fast_lane=fast_lane)
    with pytest.raises(ProblemError, match="not been reset"):
        planner.plan()
    env.reset(seed=0)
    while not env.step(0)[2]:
        planner.plan(Budget(steps=5))
    with pytest.raises(ProblemError, match="already finished"):
        planner.plan()


def test_a_vector_environment():
    with pytest.raises(ProblemError, match="vector environment"):
        Planner(gym.make_vec("CartPole-v1", 2))


def test_an_unbounded_box_with_no_proposal():
    env = started("Pendulum-v1")
    env.unwrapped.action_space = spaces.Box(-np.inf, np.inf, (1,))
    with pytest.raises(ProblemError, match=r"unbounded.*propose_action"):
        Planner(env)


@pytest.mark.parametrize("algorithm", ["auto", "uct", "random"])
def test_an_empty_mask(algorithm):
    with pytest.raises(ProblemError, match="mask"):
        Planner(started(Corridor()), algorithm, mask=lambda env: np.zeros(2, bool)).plan()


@pytest.mark.parametrize("algorithm", ["auto", "uct", "uct:backup=bellman", "open-loop:backup=best"])
def test_a_nan_reward(algorithm):
    env = started(TransformReward(gym.make("CartPole-v1"), lambda reward: math.nan))
    before = env.unwrapped.state.copy()
    with pytest.raises(ProblemError, match="NaN"):
        Planner(env, algorithm).plan()
    assert np.array_equal(env.unwrapped.state, before)

    model = CompiledTable()
    model.rewards[1:] = math.nan
    with pytest.raises(ProblemError, match="NaN"):
        Planner(model, algorithm).plan()


def test_a_clone_that_does_not_restore():
    env = started(Corridor(50))
    with pytest.raises(mctsplan.SnapshotError):
        Planner(env, clone=lambda: None, restore=lambda state: None).plan()
    assert env.at == 0


def test_a_foreign_action_in_advance():
    with pytest.raises(ProblemError, match="not an action"):
        Planner(started("CartPole-v1")).advance(7, None)


class Trapdoor(Corridor):
    def step(self, action):
        if self.at == 30:
            raise KeyError("trapdoor")
        return super().step(action)


def test_the_users_exception_passes_through_with_its_traceback_and_the_planner_goes_on():
    env = started(Trapdoor(50))
    planner = Planner(env, "uct", seed=0, rollout_policy=lambda observation, rng: 1)
    with pytest.raises(KeyError, match="trapdoor") as caught:
        planner.plan()
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise KeyError("trapdoor")'
    assert env.at == 0
    env.length = 5
    assert planner.plan(Budget(simulations=200)).action == 1


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda: Planner(Chain(3), Budget(steps=5)), r"Write budget=Budget\(steps=5\)"),
        (lambda: Planner(Chain(3), "random").plan(np.zeros(4)), "write observation= or state="),
        (lambda: Planner(Chain(3), rollout_policy=lambda seen: 0), r"rollout_policy\(observation, rng\)"),
        (lambda: Planner(Chain(3), leaf_value=lambda seen, rng: 0), r"leaf_value\(observation\)"),
    ],
)
def test_an_argument_in_the_wrong_form_is_shown_the_right_one(mistake, remedy):
    with pytest.raises(SettingError, match=remedy):
        mistake()


@pytest.mark.parametrize("hidden", [False, True])
def test_a_planner_may_be_made_before_a_models_environment_is_reset(hidden):
    class Coin:
        partially_observed = hidden
        action_space = observation_space = spaces.Discrete(2)

        def initial_state(self, rng):
            return mctsplan.State(side=0)

        def step(self, state, action):
            return float(action == state.side), True

        def observe(self, state):
            return state.side

    env = mctsplan.ModelEnv(Coin())
    planner = Planner(env, "random")
    with pytest.raises(ProblemError, match="has not been reset"):
        planner.plan()
    env.reset(seed=0)
    assert planner.plan().action in env.action_space
