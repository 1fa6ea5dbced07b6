"""Kuhn and Leduc poker, against OpenSpiel's; and that nothing shows a player the other's card."""

import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from typer.testing import CliRunner

import mctsplan
from mctsplan import Budget, Planner, ProblemError, Random, SettingError
from mctsplan.cli import app
from mctsplan.cli.match.games import Cost, GameResult
from mctsplan.cli.match.report import as_record
from mctsplan.model.rules import Rules
from mctsplan_envs import KuhnPoker, LeducPoker

JACK, QUEEN, KING = range(3)
ALGORITHMS = ["auto", "ismcts", "ismcts:view=each", "determinised"]


def dealt(game, record, other):
    state = game.position(record)
    state.cards[1 - state.mover] = other
    return state


@pytest.mark.parametrize(
    ("game", "name", "suits", "views"),
    [(KuhnPoker(), "kuhn_poker", 1, 12), (LeducPoker(), "leduc_poker", 2, 288)],
)
def test_every_hand_goes_as_in_open_spiel(game, name, suits, views):
    start, rules, seen = pytest.importorskip("pyspiel").load_game(name).new_initial_state(), Rules(game), {}

    def walk(state, peer):
        mover, history = peer.current_player(), peer.full_history()
        assert (game.player(state), rules.legal(state).tolist()) == (mover, peer.legal_actions())
        known = [step.action // (suits if step.player < 0 else 1) for step in [history[mover], *history[2:]]]
        assert seen.setdefault(game.observe(state, mover), known) == known
        for action in peer.legal_actions():
            after, child = state.copy(), peer.child(action)
            rewards, done = rules.step(after, action, Random(0))
            assert (list(rewards), done) == (child.returns(), child.is_terminal())
            if child.is_chance_node():
                for card in child.legal_actions():
                    after.board = card // suits
                    walk(after, child.child(card))
            elif not done:
                walk(after, child)

    for first in range(0, 3 * suits, suits):
        for second in start.child(first).legal_actions():
            walk(dealt(game, "JQK"[first // suits], second // suits), start.child(first).child(second))
    assert len(seen) == views


def test_leducs_cards_come_from_one_deck():
    game, rng, counts = LeducPoker(), Random(0), Counter()
    for _ in range(3_000):
        state = game.initial_state(rng)
        game.step(state, 1, rng), game.step(state, 1, rng)
        counts[(*state.cards.tolist(), state.board)] += 1
    assert len(counts) == 24
    for cards, count in counts.items():
        assert count == pytest.approx(3_000 * (8 if len(set(cards)) == 3 else 4) / 120, abs=45)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("game", "record"), [(KuhnPoker(), "Q bet"), (LeducPoker(), "Q check bet")])
def test_the_others_card_does_not_change_a_search(game, record, algorithm):
    first, second = (
        Planner(game, algorithm, seed=3).plan(Budget(simulations=200), state=dealt(game, record, other))
        for other in (JACK, KING)
    )
    assert first.simulator == "compiled model"
    assert (first.visits.tolist(), first.q_values.tolist()) == (
        second.visits.tolist(),
        second.q_values.tolist(),
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_last_call_is_worth_what_the_odds_say(algorithm):
    game, planner = LeducPoker(), Planner(LeducPoker(), algorithm, budget=Budget(simulations=4_000), seed=0)
    # With a king against the board's jack, a call beats two queens, ties with a king and loses to a jack.
    result = planner.plan(state=game.position("K check check J bet raise"))
    assert (result.action, result.q_values[0]) == (1, -5)
    assert result.value == pytest.approx(9 * (2 - 1) / 4, abs=3.5 if algorithm == "determinised" else 0.4)


def test_the_opponent_knows_its_own_card_only_with_a_view_of_its_own():
    """A queen bets. An opponent that cannot see its card does best to call; one that can folds a jack."""
    game, values = KuhnPoker(), {}
    for view in ("own", "each"):
        planner = Planner(game, mctsplan.ismcts(3.0, view=view), seed=0)
        values[view] = planner.plan(Budget(simulations=100_000), state=game.position("Q")).q_values[1]
    assert values == pytest.approx({"own": 0, "each": (1 - 2) / 2}, abs=0.1)


@pytest.mark.parametrize(
    ("game", "record", "odds"),
    [
        (KuhnPoker(), "Q", {JACK: 0.5, KING: 0.5}),
        (LeducPoker(), "Q", {JACK: 0.4, QUEEN: 0.2, KING: 0.4}),
        (LeducPoker(), "Q bet call K", {JACK: 0.5, QUEEN: 0.25, KING: 0.25}),
        (LeducPoker(), "Q bet call Q", {JACK: 0.5, KING: 0.5}),
    ],
)
def test_the_belief_has_the_odds_of_the_deck(game, record, odds):
    planner = Planner(game, seed=0)
    planner.plan(Budget(simulations=1), state=dealt(game, record, JACK))
    assert planner.belief.probabilities(lambda state: state.cards[1]) == pytest.approx(odds, abs=0.05)
    assert planner.belief.probabilities(lambda state: state.cards[0]) == {QUEEN: pytest.approx(1)}


@pytest.mark.parametrize("library", ["gymnasium", "pettingzoo"])
@pytest.mark.parametrize("fast_lane", [True, False])
def test_an_environment_shows_nobody_the_others_card(library, fast_lane):
    pytest.importorskip(library)
    game, found = LeducPoker(), []
    for other in (JACK, KING):
        if library == "gymnasium":
            env = gym.make("mctsplan/LeducPoker-v0", seat=1, render_mode="ansi")
            seen, _ = env.reset(seed=0, options={"state": dealt(game, "Q bet", other)})
        else:
            env = mctsplan.pettingzoo_env(game, render_mode="ansi")
            env.reset(seed=0, options={"state": dealt(game, "Q bet", other)})
            seen = env.observe("player_1")["observation"]
            assert env.observe("player_0")["observation"][:2].tolist() == [0, other]
        result = Planner(env, seed=0, fast_lane=fast_lane).plan(Budget(simulations=50))
        found.append((seen.tolist(), env.render(), result.q_values.tolist()))
    assert found[0] == found[1]
    assert found[0][0][:2] == [1, QUEEN]


def test_a_wrapped_environment_is_not_searched_as_it_is():
    env = pytest.importorskip("pettingzoo.utils").BaseWrapper(mctsplan.pettingzoo_env(KuhnPoker()))
    env.reset(seed=0)
    with pytest.raises(ProblemError, match="hides its state"):
        Planner(env)


def test_only_a_showdown_turns_up_the_cards():
    game = KuhnPoker()
    for action, alike in ((None, True), (0, True), (1, False)):
        states = [dealt(game, "Q bet", other) for other in (JACK, KING)]
        for state in states * (action is not None):
            game.step(state, action)
        assert (game.describe(states[0]) == game.describe(states[1])) == alike
        assert np.array_equal(*map(game.draw, states)) == alike


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("bet", "'bet' is not a card. Start with"),
        ("K bet call", "Give the board after move 2"),
        ("K bet check", "Move 2: 'check' is not a legal move"),
        ("K bet fold", "ends the game"),
    ],
)
def test_bad_records(record, message):
    with pytest.raises(SettingError, match=message):
        LeducPoker().position(record)


def test_a_match_from_a_position_deals_the_unknown_card_anew():
    words = ["match", "kuhn-poker", "human", "human", "--moves", "Q bet", "--games", "20", "--json"]
    ran = CliRunner().invoke(app, words, input="call\n" * 20)
    record = json.loads(ran.stdout)
    assert {game["result"] for game in record["records"] if game["seat"] == 1} == {"win", "loss"}
    assert record["payoff"] == 0
    assert ran.stderr.count("player 1: ?, 2 in the pot\nplayer 2: Q, 1 in the pot") == 20


def test_the_payoffs_interval_takes_a_round_as_one_sample():
    payoffs = [5, -3, 1, 1, -13, 9, 2, 4, 0, -1]
    games = [GameResult(n, n % 2, "win", "", (Cost(), Cost()), chips) for n, chips in enumerate(payoffs)]
    rounds = np.reshape(payoffs, (-1, 2)).mean(1)
    reach = 2.776 * rounds.std(ddof=1) / 5**0.5  # Student's t with 4 degrees of freedom
    expected = rounds.mean() - reach, rounds.mean() + reach
    record = as_record(games, "ab")
    assert (record["payoff_low"], record["payoff_high"]) == pytest.approx(expected, rel=0.02)
