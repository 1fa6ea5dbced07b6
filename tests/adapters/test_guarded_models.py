"""A model gets the guards that an environment does."""

import numpy as np
import pytest
from gymnasium import spaces

import mctsplan

ONE_STEP = {"algorithm": "uct:depth=1", "budget": mctsplan.Budget(steps=2_000), "seed": 0}


class Coins:
    """Its coins are tossed at the start, and not shown."""

    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(21)

    def initial_state(self, rng):
        return mctsplan.State(t=0, coins=np.array([rng.integers(2) for _ in range(20)]))

    def step(self, state, action):
        state.t += 1
        return float(state.coins[state.t - 1] == action), state.t == 20

    def observe(self, state):
        return state.t


class OneCoin(Coins):
    def step(self, state, action):
        state.t += 1
        return float(state.coins[0] == action), state.t == 20


def environment(model):
    env = mctsplan.ModelEnv(model)
    env.reset(seed=0)
    return env


def test_in_its_environment_what_it_draws_ahead_is_drawn_anew():
    result = mctsplan.Planner(environment(Coins()), **ONE_STEP).plan()
    assert result.q_values == pytest.approx([0.5, 0.5], abs=0.15)


def test_by_itself_it_is_refused():
    with pytest.raises(mctsplan.ProblemError, match=r"coins.*partially_observed"):
        mctsplan.Planner(Coins())


def test_what_observe_omits_is_marked():
    assert mctsplan.Planner(environment(OneCoin()), **ONE_STEP).plan().saw_hidden_state


def test_its_steps_print_and_write_nothing(tmp_path, capsys):
    class Noisy(OneCoin):
        def step(self, state, action):
            print(action)
            (tmp_path / "log").write_text("false")
            return OneCoin.step(self, state, action)

    mctsplan.Planner(Noisy(), **ONE_STEP).plan()
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_a_global_that_its_steps_change_is_rewound():
    stock = [3]

    class Selling(OneCoin):
        def step(self, state, action):
            sold = min(stock[0], action)
            stock[0] -= sold
            return float(sold), OneCoin.step(self, state, action)[1]

    assert mctsplan.Planner(Selling(), seed=0).plan().value == pytest.approx(3, abs=1e-3)
    assert stock == [3]
