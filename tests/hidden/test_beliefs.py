"""Beliefs about models: against Bayes' rule, when particles run out, and when they are misused."""

import logging
import pickle

import gymnasium as gym
import numpy as np
import pytest
from belief_problems import LEFT, LISTEN, NOTHING, RIGHT, Doors, Drift, Markov, Safe, tiger_odds
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan_envs
from mctsplan import Belief, Budget, ModelEnv, Planner, ProblemError, Random, SettingError, State
from mctsplan.beliefs.belief import filter_of
from mctsplan.notices import notify

FEW = Budget(simulations=60)
WAIT, READ = 0, 1


@pytest.fixture(autouse=True)
def _few_particles(monkeypatch):
    monkeypatch.setattr("mctsplan.beliefs.dynamics.PYTHON_PARTICLES", 128)
    monkeypatch.setattr("mctsplan.beliefs.particles._ROUNDS", 4)


def planner_for(problem, size=None, **options):
    supplied = {"belief": Belief(problem, size=size)} if size else {}
    return Planner(problem, budget=FEW, seed=0, **supplied, **options)


def behind(tiger):
    return State(tiger=tiger, heard=NOTHING)


def safe(code):
    return State(code=code, shown=8 + code % 2, read=False)


def started(model, state=None):
    env = ModelEnv(model)
    env.reset(seed=0, options={"state": state})
    return env


def play(env, planner, action):
    planner.advance(action, env.step(action)[0])


def figures(result):
    return repr((result.action, result.value, result.simulations, result.steps))


def left(belief):
    return belief.mean(lambda state: state.tiger == LEFT)


@pytest.mark.parametrize("model", [Doors, mctsplan_envs.Tiger])
def test_listening_follows_bayes(model):
    belief, heard = Belief(model(), size=2000, seed=0), []
    for side in (LEFT, LEFT, RIGHT, LEFT):
        belief.update(LISTEN, side)
        heard.append(side)
        assert belief.probabilities("tiger")[LEFT] == pytest.approx(tiger_odds(heard), abs=0.05)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(2, 4), st.lists(st.integers(0, 1), min_size=1, max_size=4))
def test_the_posterior_is_that_of_the_forward_algorithm(seed, states, actions):
    rng = np.random.default_rng(seed)
    moves, shows = rng.dirichlet(np.ones(states), (2, states)), rng.dirichlet([2, 2], states)
    belief, exact = Belief(Markov(moves, shows), size=600, seed=seed), np.eye(states)[0]
    for action in actions:
        exact = exact @ moves[action]
        shown = int(rng.choice(2, p=exact @ shows))
        exact = exact * shows[:, shown] / (exact @ shows[:, shown])
        belief.update(action, shown)
    assert belief.mean(lambda state: np.eye(states)[state.at]) == pytest.approx(exact, abs=0.08)


def test_checking_rocks_follows_bayes():
    model = mctsplan_envs.RockSample()
    belief, check, good = Belief(model, seed=0), 5, 1
    belief.update(check, good)
    belief.update(check, good)
    accuracy = (1 + 2 ** (-np.hypot(*(model.places[0] - (0, 3))) / 20)) / 2
    exact = [accuracy**2 / (accuracy**2 + (1 - accuracy) ** 2), *[0.5] * 7]
    assert belief.mean("good") == pytest.approx(exact, abs=0.04)


def test_a_reading_in_the_dark_is_weighed_by_its_density():
    belief, places = Belief(mctsplan_envs.LightDark(), seed=0), np.arange(-30, 31) + 1
    belief.update(3, [-4.0])
    noise = np.abs(places - 10) + 1e-4
    exact = np.exp(-0.5 * ((places + 4) / noise) ** 2) / noise
    assert belief.mean("position") == pytest.approx(np.average(places, weights=exact), abs=0.7)


def test_vector_actions_follow_the_kalman_filter():
    planner = planner_for(Drift(), size=1000)
    planner.advance([0.5], [2.5])
    assert planner.belief.mean("x") == pytest.approx(1.5, abs=0.1)
    assert planner.belief.mean(lambda state: (state.x - 1.5) ** 2) == pytest.approx(0.5, abs=0.1)
    result = planner.plan(Budget(simulations=300))
    assert result.algorithm.startswith("pomcpow")
    assert result.action[0] < 0


def test_supplied_states_and_weights_are_the_prior():
    belief = Belief(Doors(), [behind(LEFT), behind(RIGHT)], [1, 4], size=1000, seed=0)
    assert belief.probabilities("tiger") == {RIGHT: 0.8, LEFT: 0.2}
    rng = np.random.default_rng(0)
    assert np.mean([belief.sample(rng).tiger for _ in range(400)]) == pytest.approx(0.8, abs=0.06)
    belief.update(LISTEN, LEFT)
    assert left(belief) == pytest.approx(tiger_odds([LEFT], 0.2), abs=0.05)
    belief.reset()
    assert belief.weights.tolist() == [0.2, 0.8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": []}, "one or more"),
        ({"states": [3]}, "not a state"),
        ({"states": [State(tiger=0)]}, "not a state"),
        ({"states": [behind(0)], "weights": [0]}, "not 0 for all"),
        ({"states": [behind(0)], "weights": [1, 1]}, "each of the 1"),
        ({"size": 0}, "size=0"),
        ({"perturb": print}, "is for environments"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises((SettingError, ProblemError), match=message):
        Belief(Doors(), **options)


def test_a_belief_about_another_problem_is_refused():
    planner = planner_for(Doors())
    belief = planner.belief
    for other in (Belief(Safe(), size=1), [behind(LEFT)]):
        with pytest.raises(SettingError, match="belief"):
            planner.belief = other
    assert planner.belief is belief


class Odds:
    def __init__(self):
        self.reset()

    def reset(self):
        self.heard = []

    def update(self, action, observation):
        self.heard.append(observation)

    def sample(self, rng):
        return behind(LEFT if rng.random() < tiger_odds(self.heard) else RIGHT)


def test_a_belief_of_the_users_own_kind_is_updated_sampled_and_reset():
    env, odds = started(Doors(), behind(LEFT)), Odds()
    planner = planner_for(env, belief=odds)
    while tiger_odds(odds.heard) < 0.999:
        play(env, planner, LISTEN)
    assert planner.plan().action == RIGHT
    env.reset()
    planner.plan()
    assert odds.heard == []


@pytest.mark.parametrize("held", [True, False])
def test_a_belief_supplied_in_mid_episode_decides_and_does_not_outlast_it(held):
    env = started(Doors())
    planner = planner_for(Doors() if held else env)
    planner.plan()
    play(env, planner, LISTEN)
    for side in (LEFT, RIGHT):
        planner.belief = Belief(Doors(), [behind(side)], size=200)
        assert planner.plan().action == 1 - side
    play(env, planner, LISTEN)
    planner.reset()
    assert left(planner.belief) == pytest.approx(0.5, abs=0.1)


def test_a_belief_supplied_between_episodes_starts_the_next():
    env = started(Doors())
    planner = planner_for(env)
    play(env, planner, LEFT)
    planner.belief = Belief(Doors(), [behind(RIGHT)], size=20)
    env.reset()
    assert planner.plan().action == LEFT


@pytest.mark.parametrize("held", [True, False])
def test_updating_a_planners_belief_directly_voids_its_tree(held):
    env = started(Doors(), behind(LEFT))
    planner = planner_for(Doors() if held else env)
    planner.plan(Budget(simulations=600))
    while left(planner.belief) < 1:
        planner.belief.update(LISTEN, env.step(LISTEN)[0])
    result = planner.plan()
    assert (result.action, result.value) == (RIGHT, 10)


@pytest.mark.parametrize("held", [True, False])
def test_the_first_observation_conditions_the_belief(held):
    env = started(Safe(), safe(3))
    planner = planner_for(Safe() if held else env)
    planner.plan(**{"observation": 9} if held else {})
    assert planner.belief.probabilities("code") == pytest.approx(dict.fromkeys((1, 3, 5, 7), 0.25), abs=0.12)
    planner.belief.reset(8)
    assert planner.belief.probabilities("code").keys() == {0, 2, 4, 6}
    with pytest.raises(ProblemError, match="first observation"):
        Belief(Safe(), size=1).reset(11)


@pytest.mark.parametrize("held", [True, False])
def test_the_last_step_may_be_told_and_no_further_one(held):
    env = started(Doors())
    planner = planner_for(Doors() if held else env)
    play(env, planner, LEFT)
    assert planner.belief.recoveries == 0
    with pytest.raises(ProblemError, match="already finished"):
        planner.plan()
    env.reset()
    planner.reset()
    assert planner.plan().simulations == 60


@pytest.mark.parametrize(
    ("held", "waits", "start"),
    [
        (True, 0, {"size": 1}),
        (False, 0, {"size": 1}),
        (True, 0, {"states": [safe(1)], "size": 4}),
        (True, 130, {"size": 1}),
        (False, 130, {"states": [safe(1)], "size": 4}),
    ],
)
def test_running_out_of_particles_recovers_counts_and_notifies(held, waits, start, caplog):
    belief = Belief(Safe(), seed=0, **start)
    code = (belief.states[0].code + 2) % 8
    env = started(Safe(), safe(code))
    planner = planner_for(Safe() if held else env, belief=belief)
    notify.cache_clear()
    with caplog.at_level(logging.WARNING, "mctsplan"):
        for action in [WAIT] * waits + [READ]:
            play(env, planner, action)
    assert belief.probabilities("code") == {code: 1}
    assert (belief.recoveries, len(belief)) == (1, start["size"])
    assert "ran out of particles" in caplog.text
    assert planner.plan().action == WAIT


@pytest.mark.parametrize("name", ["RockSample", "LightDark"])
def test_one_particle_lasts_through_an_episode(name):
    env, rng = gym.make(f"mctsplan/{name}-v0"), np.random.default_rng(0)
    belief = Belief(env, size=1, seed=0)
    observation, info = env.reset(seed=0)
    belief.reset(observation)
    for _ in range(40):
        legal = np.flatnonzero(info.get("action_mask", [1, 1, 0, 1, 1]))
        action = int(rng.choice(legal[legal != 1] if name == "RockSample" else legal))
        observation, _, _, _, info = env.step(action)
        belief.update(action, observation)
    assert len(belief) == 1


def test_what_a_belief_remembers_is_bounded():
    belief, sizes = Belief(Safe(), size=2, seed=0), []
    for _ in range(4):
        for _ in range(128):
            belief.update(WAIT, Safe.SILENCE)
        sizes.append(len(pickle.dumps(filter_of(belief).state)))
    assert sizes[-1] <= sizes[1] + 8


MISTAKES = {
    "cannot follow": lambda planner: planner.advance(WAIT, 3),
    "not an observation": lambda planner: planner.advance(WAIT, 12),
    "'ten' is not an observation": lambda planner: planner.advance(WAIT, "ten"),
    "No observation": lambda planner: planner.advance(WAIT),
    "not legal": lambda planner: planner.advance(READ, 3),
    "not an action": lambda planner: planner.advance(2, 3),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_leaves_a_held_models_planner_as_it_was(message):
    outcomes = []
    for errs in (False, True):
        planner = planner_for(Safe(), size=50)
        planner.advance(READ, 3)
        planner.plan()
        if errs:
            with pytest.raises(ProblemError, match=message):
                MISTAKES[message](planner)
        planner.advance(WAIT, Safe.SILENCE)
        outcomes.append((figures(planner.plan()), planner.belief.states, planner.belief.recoveries))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("states", [None, [behind(LEFT)]])
def test_a_compiled_model_rules_out_an_observation(states):
    belief = Belief(mctsplan_envs.Tiger(), states, seed=0)
    with pytest.raises(ProblemError, match="cannot follow"):
        belief.update(LISTEN, NOTHING)


def test_a_likelihood_rules_out_an_observation():
    with pytest.raises(ProblemError, match="cannot follow"):
        Belief(Drift(), size=50, seed=0).update([0.0], [49.0])


def test_mistakes_around_an_environment_leave_the_planner_as_it_was():
    outcomes = []
    for errs in (False, True):
        env = started(Doors())
        planner = planner_for(env)
        planner.plan()
        heard = env.step(LISTEN)[0]
        if errs:
            with pytest.raises(ProblemError, match="not heard"):
                planner.plan()
            with pytest.raises(ProblemError, match="shows"):
                planner.advance(LISTEN, 1 - heard)
        planner.advance(LISTEN, heard)
        if errs:
            with pytest.raises(ProblemError, match="not taken another step"):
                planner.advance(LISTEN, heard)
        play(env, planner, LISTEN)
        outcomes.append((figures(planner.plan()), planner.belief.states))
    assert outcomes[0] == outcomes[1]


def test_an_environments_mask_exposes_an_illegal_action():
    env = started(Safe())
    planner = planner_for(env)
    play(env, planner, READ)
    shown = env.step(WAIT)[0]
    with pytest.raises(ProblemError, match="not legal"):
        planner.advance(READ, shown)
    planner.advance(WAIT, shown)


def test_a_planner_made_in_mid_episode_waits_for_a_new_one():
    env = started(Doors())
    env.step(LISTEN)
    planner = planner_for(env)
    with pytest.raises(ProblemError, match="not heard"):
        planner.plan()
    env.reset()
    assert planner.plan().simulations == 60


@pytest.mark.parametrize(
    ("model", "fast_lane"), [(Doors, True), (mctsplan_envs.Tiger, True), (mctsplan_envs.Tiger, False)]
)
def test_two_real_states_with_one_history_give_the_same_results(model, fast_lane):
    outcomes = []
    for tiger in (LEFT, RIGHT):
        env = started(model(), behind(tiger))
        planner = planner_for(env, fast_lane=fast_lane)
        first = planner.plan()
        env.step(LISTEN)
        env.state.heard = LEFT
        planner.advance(LISTEN, LEFT)
        outcomes.append((figures(first), figures(planner.plan()), planner.belief.states))
        assert env.state == State(tiger=tiger, heard=LEFT)
        assert ("compiled" in first.simulator) == (fast_lane and model is not Doors)
    assert outcomes[0] == outcomes[1]


def test_the_real_rocks_do_not_show_in_a_decision():
    model, outcomes = mctsplan_envs.RockSample(), []
    for good in (False, True):
        state = model.initial_state(Random(0))
        state.good[:] = good
        outcomes.append(figures(planner_for(started(model, state)).plan()))
    assert outcomes[0] == outcomes[1]
