"""What each enhancement does, seen in the record of the simulations that a Python game was asked to play."""

from dataclasses import replace

import numpy as np
import pytest
from game_checks import legal
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan import Budget, Minimax, Planner, Priors, ProblemError, Rave, Rollout, SettingError, Widening
from mctsplan.algorithms.text import from_text
from mctsplan_envs import ConnectFour, Sailing, TicTacToe

FINISHED = []


@pytest.fixture(autouse=True)
def _watched_models(monkeypatch):
    """These models report to the tests through global variables, which the planner would put back."""
    monkeypatch.setattr("mctsplan.adapters.models.simulator.STEP_METHODS", ())


class Draft:
    """The players take turns to pick numbers, and the higher total wins. Each full game is recorded."""

    players, stake = 2, 1.0

    def __init__(self, numbers=12, picks=6):
        self.action_space, self.picks = spaces.Discrete(numbers), picks
        FINISHED.clear()

    def initial_state(self, rng):
        return []

    def player(self, state):
        return len(state) % 2

    def legal_actions(self, state, out):
        left = [number for number in range(len(out)) if number not in state]
        out[: len(left)] = left
        return len(left)

    def step(self, state, action):
        state.append(action)
        if len(state) < self.picks:
            return (0.0, 0.0), False
        FINISHED.append(tuple(state))
        return (outcome(state), -outcome(state)), True


class KnownDraft(Draft):
    def prior(self, state, action):
        return action - 6.0

    def rollout_policy(self, state, rng):
        left = legal(self, state)
        return left[rng.integers(len(left))]

    def leaf_value(self, state):
        lead = (sum(state[::2]) - sum(state[1::2])) / 100
        return lead, -lead


def outcome(picks):
    return float(np.sign(sum(picks[::2]) - sum(picks[1::2])))


def search(game, algorithm, simulations, seed=0):
    FINISHED.clear()
    return Planner(game, algorithm, seed=seed).plan(Budget(simulations=simulations))


def test_amaf_statistics_are_those_of_the_games_played():
    planner = Planner(Draft(), "uct:rave=true", seed=0)
    planner.plan(Budget(simulations=200))
    engine = planner._decider.engine
    for edge, side in zip(engine.at_root(), engine.at_root("games.side_statistics"), strict=True):
        outcomes = [outcome(picks) for picks in FINISHED if edge["action"] in picks[::2]]
        assert (side["amaf_visits"], side["amaf_sum"]) == (len(outcomes), sum(outcomes))


@pytest.mark.parametrize(
    "options",
    ["rave=true,exploration=0.1", "rave.reference=20,exploration=0.1", "priors.history=3,priors.urgency=0"],
)
def test_sharing_among_moves_finds_a_good_one_before_each_is_tried_twice(options):
    def mean_pick(algorithm):
        return np.mean([search(Draft(40, 8), algorithm, 60, seed).action for seed in range(12)])

    assert mean_pick(f"uct:{options}") > mean_pick("uct") + 4


def test_grave_lends_a_new_node_the_estimates_from_above():
    def late_picks(algorithm):
        search(Draft(30, 6), algorithm + ",exploration=0", 400)
        return np.mean([picks[4] for picks in FINISHED[200:]])

    assert late_picks("uct:rave.reference=50") > late_picks("uct:rave=true") + 1


@pytest.mark.parametrize(
    "options", ["priors.visits=20", "priors.bias=50", "minimax.priors=0,minimax.after=0"]
)
def test_knowledge_draws_the_visits(options):
    def share(algorithm):
        results = [search(KnownDraft(), f"{algorithm},exploration=0.1", 40, seed) for seed in range(8)]
        return np.mean([result.visits[-3:].sum() / 40 for result in results])

    assert share(f"uct:{options}") > share("uct:reuse=true") + 0.15


def test_widening_follows_the_prior():
    result = search(KnownDraft(), "uct:actions.k=1,actions.alpha=0.25", 50)
    assert np.flatnonzero(result.visits).tolist() == [9, 10, 11]  # ⌈50^0.25⌉


def test_a_low_urgency_keeps_to_an_action_that_wins():
    assert np.count_nonzero(search(Draft(40), "uct:priors.urgency=0.2,exploration=0.1", 40).visits) < 10
    assert np.count_nonzero(search(Draft(40), "uct:priors.urgency=100,exploration=0.1", 40).visits) == 40


@pytest.mark.parametrize(("greedy", "expected"), [(1.0, 1.0), (0.5, 0.5 + 0.5 / 7)])
def test_greedy_rollouts_follow_the_prior_as_often_as_asked(greedy, expected):
    search(KnownDraft(), f"flat:rollout.greedy={greedy}", 600)
    highest = [picks[5] == max(set(range(12)) - set(picks[:5])) for picks in FINISHED]
    assert np.mean(highest) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("options", ["rollout.greedy=1,minimax.greedy=1,rollout.steps=2", "minimax.cutoff=2"])
def test_informed_rollouts_and_cut_offs_play_as_minimax_does(options):
    """Each then picks the highest number left."""
    rests = [sorted(set(range(12)) - {first}) for first in range(12)]
    expected = [(first - rest[-1] + rest[-2]) / 100 for first, rest in enumerate(rests)]
    assert search(KnownDraft(), f"uct:{options}", 12).q_values.tolist() == pytest.approx(expected)


def test_implicit_backups_give_each_action_the_minimax_of_the_leaf_values():
    game = KnownDraft(numbers=4, picks=99)
    planner = Planner(game, "uct:minimax.implicit=0.5,exploration=9,rollout.steps=0,depth=3", seed=0)
    planner.plan(Budget(simulations=300))
    engine = planner._decider.engine
    for edge, side in zip(engine.at_root(), engine.at_root("games.side_statistics"), strict=True):
        rest = sorted(set(range(4)) - {edge["action"]})
        assert side["minimax"] == pytest.approx((edge["action"] - rest[-1] + rest[-2]) / 100)


def test_mast_learns_which_numbers_win():
    search(Draft(), "flat:rollout.mast=0.8", 500)
    assert np.mean([picks[1:3] for picks in FINISHED[200:]]) > 8  # 5.5 at random


@pytest.mark.parametrize("replies", [1, 2])
def test_a_winning_reply_is_repeated_until_it_loses(replies):
    search(Draft(), f"flat:rollout.replies={replies}", 300)
    table, followed = {}, 0
    for picks in FINISHED:
        contexts = [[picks[at - n : at] for n in range(min(replies, at), 0, -1)] for at in range(len(picks))]
        for at in range(1, len(picks)):
            stored = [table.get((at % 2, context)) for context in contexts[at]]
            if playable := [reply for reply in stored if reply is not None and reply not in picks[:at]]:
                followed += 1
                assert picks[at] == playable[0]
        for at in range(1, len(picks)):
            for context in contexts[at]:
                if outcome(picks) * (-1) ** at > 0:
                    table[at % 2, context] = picks[at]
                elif outcome(picks) and table.get((at % 2, context)) == picks[at]:
                    del table[at % 2, context]
    assert followed > 300


@pytest.mark.parametrize("game", [ConnectFour(), TicTacToe()], ids=["with winning_action", "without"])
@pytest.mark.parametrize("rollouts", ["rollout.decisive=true", "minimax.rollouts=1", "minimax.rollouts=3"])
def test_rollouts_never_miss_a_win_in_one(game, rollouts):
    moves, block = ("12121", 0) if isinstance(game, ConnectFour) else ("a1 b2 b1", 2)
    planner = Planner(game, f"uct:{rollouts},expand_after=1000,selection=even", seed=0)
    result = planner.plan(Budget(simulations=300), state=game.position(moves))
    assert {
        value for action, value in zip(result.actions, result.q_values, strict=True) if action != block
    } == {-1}
    assert result.q_values[result.actions.index(block)] > -1


def test_rollouts_two_plies_deep_block():
    game = TicTacToe()
    state = game.position("a1 b2 b1")
    result = Planner(game, "uct:minimax.rollouts=2,expand_after=1000,selection=even", seed=0).plan(
        Budget(simulations=300), state=state
    )
    assert result.q_values[result.actions.index(2)] == 0  # every later move is forced, to a draw


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "solver": st.just(True),
        "transpositions": st.just(True),
        "selection": st.just("ucb1-tuned"),
        "final": st.sampled_from(["max", "secure", "max-robust"]),
        "rave": st.builds(Rave, reference=st.sampled_from([0, 10])),
        "priors": st.just(Priors(visits=3, bias=1, history=1, urgency=1)),
        "rollout": st.builds(
            Rollout,
            steps=st.sampled_from([None, 3]),
            decisive=st.booleans(),
            replies=st.integers(0, 2),
            greedy=st.sampled_from([0, 0.5]),
            mast=st.sampled_from([0, 0.5]),
        ),
        "minimax": st.builds(
            Minimax,
            implicit=st.sampled_from([0, 0.4]),
            rollouts=st.integers(0, 2),
            cutoff=st.integers(0, 2),
            priors=st.sampled_from([None, 1]),
        ),
        "actions": st.just(Widening()),
        "expand_after": st.just(2),
    },
)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(OPTIONS, st.sampled_from([2**14, 2**24]))
def test_any_combination_blocks_repeats_and_keeps_to_its_budget(options, memory):
    if options.get("minimax", Minimax()).cutoff:
        options["rollout"] = replace(options.get("rollout", Rollout()), steps=3)
    game, algorithm = ConnectFour(), mctsplan.uct(**options)
    assert from_text(str(algorithm)) == algorithm

    def play():
        planner = Planner(game, algorithm, budget=Budget(steps=40_000), seed=1, memory=memory)
        results = [planner.plan(state=game.position(moves)) for moves in ("121", "12121")]
        assert all(result.steps <= 40_000 and result.tree.nbytes <= memory for result in results)
        return [(result.action, result.visits.tolist()) for result in results]

    first = play()
    assert first[1][0] == 0
    assert first == play()


def test_python_and_compiled_games_are_searched_alike():
    algorithm = (
        "uct:solver=true,rave=true,rollout.greedy=0.5,rollout.replies=1,minimax.selection=2,priors.bias=1"
    )
    slow, fast = (
        Planner(ConnectFour(), algorithm, seed=0, fast_lane=lane).plan(Budget(simulations=60))
        for lane in (False, True)
    )
    assert (slow.visits.tolist(), slow.steps) == (fast.visits.tolist(), fast.steps)


def test_plain_uct_has_none_of_it():
    planner = Planner(ConnectFour(), "uct", seed=0)
    planner.plan(Budget(simulations=100))
    assert set(planner._decider.engine.storage.arrays) == {"tree.nodes", "tree.edges"}
    hooks = planner._decider.engine.search.hooks
    assert [name for name in hooks.kinds if getattr(hooks, name)] == ["select", "back_up"]


def test_enhancements_that_need_no_minimax_work_under_chance():
    lake = Sailing(size=3)
    state = mctsplan.State(x=1, y=1, wind=1, tack=0)
    algorithm = "uct:rave=true,priors.history=1,rollout.mast=0.5,rollout.replies=1"
    assert Planner(lake, algorithm, seed=0).plan(Budget(simulations=500), state=state).action == 1


@pytest.mark.parametrize(
    ("game", "algorithm", "message"),
    [
        (Sailing(), "uct:solver=true", "solver needs two players, and Sailing has 1"),
        (Sailing(), "alpha-beta", "alpha-beta needs two players"),
        (Sailing(), "open-loop:rollout.mast=0.5", "needs states"),
        (type("Open", (Draft,), {"stake": None})(), "uct:minimax.rollouts=1", "Open declares no stake"),
        (type("Odd", (Draft,), {"stake": -1})(), "uct", "Odd.stake is -1"),
        (Draft(), "uct:minimax.priors=0", "minimax.priors needs a leaf_value"),
        (Draft(), "uct:priors.bias=1", "priors.bias needs a prior"),
        (Draft(), "uct:rollout.greedy=1", "needs a heuristic_action or a prior"),
    ],
)
def test_a_missing_trait_is_named(game, algorithm, message):
    with pytest.raises(ProblemError, match=message):
        Planner(game, algorithm)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("uct:minimax.backup=2", "Add solver=true"),
        ("uct:minimax.greedy=2", "rollout.greedy"),
        ("uct:rave=true,backup=bellman", "need means"),
        ("uct:minimax.cutoff=1,rollout.mast=1", "take no step"),
        ("uct:minimax.weight=5", "Add minimax.priors"),
        (f"uct:exploration={10**400}", "exploration=1000"),
        ("uct:rollout.replies=3", "from 0 to 2"),
        ("uct:minimax.cutoff=64", "from 0 to 63"),
        ("alpha-beta:depth=0", "from 1 to 63"),
        ("uct:priors=true", "priors.visits"),
    ],
)
def test_bad_options(text, message):
    with pytest.raises(SettingError, match=message):
        from_text(text)
