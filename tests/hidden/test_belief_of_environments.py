"""Beliefs about a user's own environment, whose real state must never show."""

import logging
import pickle
import random
import threading

import belief_problems
import gymnasium as gym
import numpy as np
import pytest
from belief_problems import (
    LEFT,
    LISTEN,
    NOTHING,
    RIGHT,
    AskedRoomsEnv,
    CloningDoorsEnv,
    CountingDoorsEnv,
    Doors,
    DoorsEnv,
    DriftEnv,
    MapDoorsEnv,
    RoomsEnv,
    SharingDoorsEnv,
    tiger_odds,
)
from gymnasium import wrappers

from mctsplan import Belief, Budget, ModelEnv, Planner, ProblemError, SettingError, SnapshotError
from mctsplan.notices import notify

FEW = Budget(simulations=60)
KINDS = [DoorsEnv, CountingDoorsEnv, SharingDoorsEnv, MapDoorsEnv, CloningDoorsEnv]


@pytest.fixture(autouse=True)
def _few_particles(monkeypatch):
    monkeypatch.setattr("mctsplan.beliefs.env_dynamics.PYTHON_PARTICLES", 128)


def planner_for(env, size=100, **functions):
    return Planner(env, budget=FEW, seed=0, discount=0.9, belief=Belief(env, size=size, **functions))


def limited(steps=20):
    return wrappers.TimeLimit(DoorsEnv(), steps)


def reset_until(env, holds):
    for seed in range(100):
        first = env.reset(seed=seed)
        if holds(env.unwrapped):
            return first
    raise AssertionError


def listen(env, wanted):
    """Take one step that has the wanted outcome."""
    core = env.unwrapped
    noise = 0.0 if wanted == core.tiger else 0.99
    core.noise = lambda: noise
    assert env.step(LISTEN)[0] == wanted
    del core.noise


def figures(result):
    return repr((result.action, result.value, result.simulations, result.steps))


@pytest.fixture
def notices(caplog):
    notify.cache_clear()
    caplog.set_level(logging.WARNING, "mctsplan")
    return caplog


@pytest.mark.parametrize("kind", KINDS)
def test_the_posterior_follows_bayes(kind, notices):
    belief = Belief(kind(), size=400, seed=0)
    for side in (LEFT, RIGHT, LEFT):
        belief.update(LISTEN, side)
    assert belief.probabilities("tiger")[LEFT] == pytest.approx(tiger_odds([LEFT]), abs=0.08)
    assert isinstance(belief.sample(np.random.default_rng(0)), kind)
    assert "vary nothing" not in notices.text


@pytest.mark.parametrize("kind", [*KINDS, limited])
def test_the_real_state_neither_shows_nor_changes(kind):
    outcomes = []
    for tiger in (LEFT, RIGHT):
        env = kind()
        random.seed(tiger)
        reset_until(env, lambda core, tiger=tiger: core.tiger == tiger)

        def real(env=env):
            shared = random.getstate(), belief_problems._PLACING.bit_generator.state
            return pickle.dumps(vars(env.unwrapped)), shared

        before = real()
        planner = planner_for(env)
        first = planner.plan()
        assert real() == before
        listen(env, LEFT)
        before = real()
        planner.advance(LISTEN, LEFT)
        outcomes.append((figures(first), figures(planner.plan()), planner.belief.values("tiger")))
        assert real() == before
    assert outcomes[0] == outcomes[1]


def test_it_listens_until_it_is_sure():
    env = limited()
    planner = planner_for(env)
    env.reset(seed=0)
    assert planner.plan(Budget(simulations=1000)).action == LISTEN
    for _ in range(4):
        listen(env, RIGHT)
        planner.advance(LISTEN, RIGHT)
    assert planner.plan().action == LEFT


def test_the_live_time_limit_holds():
    env = limited(2)
    env.reset(seed=0)
    planner = planner_for(env)
    planner.advance(LISTEN, env.step(LISTEN)[0])
    result = planner.plan()
    assert result.steps == result.simulations


def test_initial_sets_up_the_states():
    def mostly_left(env, rng):
        env.unwrapped.tiger = LEFT if rng.random() < 0.9 else RIGHT
        return NOTHING

    belief = Belief(limited(), initial=mostly_left, size=600, seed=0)
    assert belief.mean("tiger") == pytest.approx(0.1, abs=0.03)


def test_a_likelihood_weighs_continuous_observations():
    env = wrappers.TimeLimit(DriftEnv(), 3)
    env.reset(seed=0)
    with pytest.raises(ProblemError, match="likelihood"):
        planner_for(env)
    planner = planner_for(
        env, 1000, likelihood=lambda env, seen: np.exp(-0.5 * (seen[0] - env.unwrapped.x) ** 2)
    )
    result = planner.plan(Budget(simulations=300), observation=np.array([2.0], np.float32))
    assert result.algorithm.startswith("pomcpow")
    assert result.action[0] < 0
    assert planner.belief.mean("x") == pytest.approx(1.0, abs=0.1)
    planner.belief.update([0.5], [3.0])
    assert planner.belief.mean("x") == pytest.approx(2.0, abs=0.1)


def test_perturb_restores_a_belief_that_has_run_out(notices):
    class Telling(DoorsEnv):
        def noise(self):
            return 0.0

    def wrong(env, rng):
        env.tiger = LEFT
        return NOTHING

    def swap(env, rng):
        env.tiger = int(rng.integers(2))

    belief = Belief(Telling(), size=10, seed=0, initial=wrong, perturb=swap)
    belief.update(LISTEN, RIGHT)
    assert (belief.mean("tiger"), belief.recoveries) == (pytest.approx(RIGHT), 1)
    assert "perturbing" in notices.text


def test_the_first_observation_fixes_the_cards_that_show():
    env = gym.make("Blackjack-v1")
    seen, _ = reset_until(env, lambda core: sum(core.player) == 20)
    planner = planner_for(env, 20)
    assert planner.plan(observation=seen).action == 0
    assert planner.belief.probabilities(lambda core: core._get_obs()).keys() == {seen}
    assert len(planner.belief.probabilities(lambda core: core.dealer[1])) > 1


@pytest.mark.parametrize("kind", [RoomsEnv, AskedRoomsEnv])
@pytest.mark.parametrize(("locked", "best"), [(2, 1), (1, 2)])
def test_the_live_mask_holds(kind, locked, best):
    env = kind()
    _, info = reset_until(env, lambda core: core.locked == locked)
    planner = planner_for(env)
    if kind is RoomsEnv:
        with pytest.raises(ProblemError, match="info=info"):
            planner.plan()
    assert planner.plan(info=info if kind is RoomsEnv else None).action == best


@pytest.mark.parametrize("kind", [limited, CountingDoorsEnv, DoorsEnv])
def test_a_missed_or_doubled_advance_is_noticed_and_changes_nothing(kind):
    outcomes = []
    for errs in (False, True):
        env = kind()
        env.reset(seed=0)
        planner = planner_for(env)
        planner.plan()
        heard = env.step(LISTEN)[0]
        if errs:
            with pytest.raises(ProblemError, match="not heard"):
                planner.plan()
            with pytest.raises(ProblemError, match="not an observation"):
                planner.advance(LISTEN, 7)
        planner.advance(LISTEN, heard)
        if errs:
            with pytest.raises(ProblemError, match="not taken another step"):
                planner.advance(LISTEN, heard)
        outcomes.append((figures(planner.plan()), planner.belief.values("tiger")))
    assert outcomes[0] == outcomes[1]


def test_a_step_that_changes_nothing_is_no_doubled_advance():
    class Telling(DoorsEnv):
        def noise(self):
            return 0.0

    env = Telling()
    env.reset(seed=0)
    planner = planner_for(env)
    for _ in range(3):
        planner.advance(LISTEN, env.step(LISTEN)[0])
    assert planner.belief.probabilities("tiger").keys() == {env.tiger}


def test_an_observation_that_no_copy_shows_is_refused():
    belief = Belief(DoorsEnv(), size=20, seed=0)
    before = belief.values("tiger")
    with pytest.raises(ProblemError, match="cannot follow"):
        belief.update(LISTEN, NOTHING)
    assert belief.values("tiger") == before


@pytest.mark.parametrize("kind", [limited, CountingDoorsEnv, DoorsEnv])
def test_a_forgotten_reset_is_made_good_or_noticed(kind):
    env = kind()
    env.reset(seed=0)
    planner = planner_for(env)
    prior = planner.belief.mean("tiger")
    for action in (LISTEN, LEFT):
        planner.advance(action, env.step(action)[0])
    env.reset()
    if kind is DoorsEnv:
        with pytest.raises(ProblemError, match=r"planner.reset\(\)"):
            planner.plan()
        planner.reset()
    planner.plan()
    assert planner.belief.mean("tiger") == prior


def test_a_secret_that_no_reset_redraws_is_warned_of(notices):
    class Fixed(DoorsEnv):
        def __init__(self, side):
            self.side = side

        def place(self):
            return self.side

    Belief(Fixed(1), size=10)
    assert "vary nothing" in notices.text


@pytest.mark.parametrize(
    ("wrap", "value"),
    [
        (lambda env: wrappers.TransformReward(env, lambda reward: reward + 2), 1),
        (lambda env: wrappers.TransformObservation(env, lambda _: NOTHING, env.observation_space), -1),
    ],
)
def test_a_wrapped_model_is_planned_through_its_wrappers(wrap, value):
    env = wrappers.TimeLimit(wrap(ModelEnv(Doors())), 1)
    env.reset(seed=0)
    with pytest.raises(ProblemError, match=r"Belief\(env\)"):
        Planner(env)
    result = planner_for(env).plan()
    assert (result.action, result.value) == (LISTEN, value)


_SECRET = {"tiger": LEFT}


class GlobalDoorsEnv(DoorsEnv):
    def reset(self, *, seed=None, options=None):
        _SECRET["tiger"] += 1
        return NOTHING, {}

    @property
    def tiger(self):
        return _SECRET["tiger"] % 2


def test_state_that_copies_would_share_is_refused_and_left_alone():
    with pytest.raises(SnapshotError, match="private copies"):
        Belief(GlobalDoorsEnv())
    assert _SECRET == {"tiger": LEFT}


def test_what_cannot_work_is_refused():
    env = CloningDoorsEnv()
    env.reset(seed=0)
    belief = Belief(env, size=1)
    for options, message in [({"foresight": True}, "foresight="), ({"mask": print}, "action_masks")]:
        with pytest.raises(SettingError, match=message):
            Planner(env, belief=belief, **options)
    with pytest.raises(SettingError, match="whose actions"):
        Planner(DriftEnv(), belief=belief)
    with pytest.raises(SettingError, match="initial="):
        Belief(env, [env])
    with pytest.raises(SettingError, match=r"initial\(env, rng\)"):
        Belief(env, initial=lambda rng: 0)
    with pytest.raises(ProblemError, match="returned None"):
        Belief(env, initial=lambda env, rng: None)
    env.lock = threading.Lock()
    with pytest.raises(SnapshotError, match="private copies"):
        Belief(env)
