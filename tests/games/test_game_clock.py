"""The clock for a whole game. Time is simulated: each step of the game takes a tenth of a millisecond."""

import numpy as np
import pytest
from gymnasium import spaces

from mctsplan import GameClock, Planner, ProblemError, SettingError, planner
from mctsplan.algorithms import timekeeper
from mctsplan.clock import STRATEGIES
from mctsplan.model import python_adapter
from mctsplan.search import engine
from mctsplan.search.minimax import extension

NOW = [0.0]


@pytest.fixture(autouse=True)
def _simulated_time(monkeypatch):
    for module in (planner, timekeeper, engine, extension, python_adapter):
        monkeypatch.setattr(module, "perf_counter", lambda: NOW[0])


@pytest.fixture(autouse=True)
def _watched_models(monkeypatch):
    """These models report to the tests through global variables, which the planner would put back."""
    monkeypatch.setattr("mctsplan.adapters.models.simulator.STEP_METHODS", ())


class Coin:
    """A coin decides in the end. The first action makes it fall for the first player with its own chance."""

    players = 2

    def __init__(self, chances, length=12):
        self.chances, self.length, self.action_space = chances, length, spaces.Discrete(len(chances))

    def initial_state(self, rng):
        return [0, 0, 0]  # the steps, the first action, the winner

    def player(self, state):
        return state[0] % 2

    def step(self, state, action, rng):
        NOW[0] += 1e-4
        state[:2] = state[0] + 1, state[1] if state[0] else action
        if state[0] < self.length:
            return (0.0, 0.0), False
        state[2] = int(rng.random() >= self.chances[state[1]])
        return (1.0 - 2 * state[2], 2 * state[2] - 1.0), True

    def owner(self, state, action):
        return state[2] if self.chances[0] == 0.5 else 0


def first_move(strategy, chances, seconds=1.0):
    return Planner(Coin(chances), "uct", budget=GameClock(seconds, strategy), seed=0).plan().seconds


EVEN, CLEAR, LOST = (0.5, 0.5), (0.95, 0.05), (0.15, 0.05)
SHARE = pytest.approx(0.1, rel=0.08)  # six moves to come, and four to spare


def test_exp_gives_each_expected_move_a_share():
    assert first_move("exp", EVEN) == SHARE == first_move("exp", CLEAR)
    assert first_move("open:factor=2", EVEN) / 2 == SHARE


def test_mid_peaks_where_it_is_told_to():
    assert first_move("mid:factor=2,centre=0", EVEN) / 3 == SHARE
    assert first_move("mid:factor=2,centre=0.5,width=0.1", EVEN) == SHARE


@pytest.mark.parametrize(
    ("strategy", "doubtful"), [("behind:factor=1,loops=2", LOST), ("close:factor=1,gap=0.8,loops=2", EVEN)]
)
def test_doubt_extends_a_search(strategy, doubtful):
    assert first_move(strategy, CLEAR) == SHARE
    assert first_move(strategy, doubtful) / 3 == SHARE


def test_unst_extends_only_while_the_most_visited_is_not_the_best():
    def result(strategy, seed):
        return Planner(
            Coin((0.5,) * 8), "uct:exploration=0.2", budget=GameClock(1, strategy), seed=seed
        ).plan()

    extended = 0
    for seed in range(12):
        plain, patient = result("exp", seed), result("unst:factor=0.5,loops=1", seed)
        unstable = plain.q_values[np.argmax(plain.visits)] < plain.q_values.max()
        if np.sum(plain.visits == plain.visits.max()) == 1:
            assert (patient.seconds > 1.3 * plain.seconds) == unstable
            extended += unstable
    assert extended


def test_stop_ends_a_search_whose_choice_cannot_change():
    assert (
        first_move("stop:factor=2,share=1", CLEAR) < 0.12 < 0.16 < first_move("stop:factor=2,share=1", EVEN)
    )


def test_kappa_gives_time_where_one_point_decides():
    assert first_move("kappa:factor=2,now=true", EVEN) / 2 == SHARE
    assert first_move("kappa:factor=2,now=true", (0.51, 0.5)) * 2 == SHARE
    player = Planner(Coin(EVEN), "uct", budget=GameClock(1, "kappa:factor=2"), seed=0)
    assert player.plan().seconds == SHARE
    assert player.plan().seconds / 2 / 0.9 == SHARE


@pytest.mark.parametrize(
    "strategy", [*STRATEGIES, "open:factor=50+close:factor=9,gap=1,loops=99+stop:share=9"]
)
def test_the_clock_is_never_overrun(strategy):
    """The game lasts five times as long as the searches can see."""
    player = Planner(Coin(EVEN, length=8), "uct", budget=GameClock(0.3, strategy), seed=0)
    used = sum(player.plan().seconds for _ in range(20))
    assert 0.1 < used <= 0.3
    player.reset()
    assert player.plan().seconds > 0.01


def test_a_game_that_takes_longer_to_play_out_than_a_move_may_take_keeps_to_the_clock():
    player = Planner(Coin(EVEN, length=2_000), "uct", budget=GameClock(0.2), seed=0)
    assert sum(player.plan().seconds for _ in range(100)) <= 0.2


def test_a_tree_too_large_to_move_in_the_time_left_is_dropped(monkeypatch):
    monkeypatch.setattr(timekeeper, "_SECONDS_PER_BYTE", 1e-5)
    player = Planner(Coin(EVEN), "uct", seed=0)
    results = [player.plan(GameClock(left, "exp")) for left in (4, 4, 0.1)]
    assert [result.visits.sum() > result.simulations for result in results] == [False, True, False]


def test_the_time_left_can_come_from_outside():
    player = Planner(Coin(EVEN), "uct", seed=0)
    assert [player.plan(GameClock(left, "exp")).seconds / left for left in (1, 2)] == [SHARE, SHARE]


def test_a_forced_move_takes_no_time():
    assert first_move("exp", (0.5,)) < 0.01


def test_alpha_beta_keeps_to_the_clock():
    class Endless(Coin):
        stake = 1.0

        def step(self, state, action):
            NOW[0] += 1e-4
            state[:2] = state[0] + 1, 3 * state[1] + action
            return (0.0, 0.0), state[0] == 32

    result = Planner(Endless((0,) * 3), "alpha-beta", budget=GameClock(4, "exp"), seed=0).plan()
    assert (result.stop_reason, result.seconds) == ("seconds", pytest.approx(0.2, rel=0.1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "above 0"),
        ((1, "stp"), "Did you mean 'stop'"),
        ((1, None), "Choose from: exp"),
        ((1, "stop:gap=1"), "Choose from: factor, share"),
        ((1, "open:factor=x"), "name=number"),
        ((1, "open:factor=0"), "above 0"),
    ],
)
def test_a_bad_clock(arguments, message):
    with pytest.raises(SettingError, match=message):
        GameClock(*arguments)


def test_kappa_needs_owners():
    game = type(
        "Plain", (), {name: vars(Coin)[name] for name in vars(Coin) if name[0] != "_" and name != "owner"}
    )()
    game.action_space = spaces.Discrete(2)
    with pytest.raises(ProblemError, match="owner"):
        Planner(game, "uct", budget=GameClock(1, "kappa"))


def test_kappa_leaves_sequential_halving_in_charge():
    result = Planner(Coin((0.9, 0.1)), "gumbel", budget=GameClock(1.0, "kappa"), seed=0).plan()
    second, first = np.sort(result.visits)[-2:]
    assert first - second <= 1
