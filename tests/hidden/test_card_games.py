"""OpenSpiel's games of imperfect information, and the counts by which ISMCTS explores."""

import math
import random
from collections import Counter
from itertools import product

import pytest
from gymnasium import spaces

import mctsplan
from mctsplan import Budget, Planner, ProblemError, State
from mctsplan.adapters.open_spiel.determinisation import redraw_for
from mctsplan.adapters.open_spiel.hands import Hands

TRICK_GAMES = [
    "euchre",
    "euchre(allow_lone_defender=true)",
    "hearts",
    "oh_hell(players=4,num_tricks_fixed=6)",
]
HOLD_EM = (
    "universal_poker(numPlayers=3,numRounds=4,blind=50 100 0,firstPlayer=3 1 1 1,numSuits=4,numRanks=13,"
    "numHoleCards=2,numBoardCards=0 3 1 1,stack=9000 9000 9000)"
)
GAMES = [
    *["bargaining", "blackjack", "bridge(use_double_dummy_result=false)", "gin_rummy", "kuhn_poker"],
    *["leduc_poker", HOLD_EM, *TRICK_GAMES[1:]],
]


def after(name, *actions):
    state = pytest.importorskip("pyspiel").load_game(name).new_initial_state()
    for action in actions:
        assert action in state.legal_actions()
        state.apply_action(action)
    return state


def decisions(name, seed):
    state, rng, found = after(name), random.Random(seed), []
    while not state.is_terminal():
        if state.is_player_node():
            found.append(state.clone())
        state.apply_action(rng.choice(state.legal_actions()))
    return found


def search(state, algorithm="auto", simulations=12):
    result = Planner(state, algorithm, seed=1).plan(Budget(simulations=simulations))
    return result.actions, result.visits.tolist(), result.q_values.tobytes()


@pytest.mark.parametrize("name", GAMES, ids=lambda name: name[:12])
def test_states_that_look_alike_are_searched_alike(name):
    middles = (states[len(states) // 2] for seed in range(20) if (states := decisions(name, seed)))
    pairs = ((state, redraw_for(state)(random.Random(7))) for state in middles)
    state, twin = next(pair for pair in pairs if str(pair[0]) != str(pair[1]))
    before = str(state)
    assert search(state) == search(twin)
    assert (search(state, "determinised")[0], str(state)) == (tuple(state.legal_actions()), before)


@pytest.mark.parametrize("algorithm", ["ismcts", "ismcts:view=each", "determinised"])
def test_the_others_card_does_not_change_a_search(algorithm):
    results = [search(after("leduc_poker", other, 2, 2, 1, 0, 2), algorithm, 100) for other in (1, 3, 5)]
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("name", [*TRICK_GAMES, HOLD_EM], ids=lambda name: name[:12])
def test_every_deal_could_have_been_played(name):
    rng = random.Random(0)
    for state in [state for seed in range(3) for state in decisions(name, seed)[seed::3]]:
        mover, twin = state.current_player(), after(name, *redraw_for(state)(rng).history())
        assert twin.information_state_string(mover) == state.information_state_string(mover)
        assert redraw_for(twin)(random.Random(1)).history() == redraw_for(state)(random.Random(1)).history()


@pytest.mark.parametrize(
    ("name", "dealt", "deck"),
    [("oh_hell(num_tricks_fixed=2)", slice(2, 9), 52), ("euchre", slice(1, 22), 24)],
)
def test_undealt_cards_are_dealt_too(name, dealt, deck):
    redraw, rng = redraw_for(decisions(name, 0)[0]), random.Random(0)
    assert len({card for _ in range(200) for card in redraw(rng).history()[dealt]}) == deck


def test_cards_on_their_way_to_a_player_stay_hidden():
    state = next(states[3] for seed in range(9) if (states := decisions("hearts", seed))[0].history()[0] == 1)
    redraw, rng = redraw_for(state), random.Random(0)
    assert len({card for _ in range(200) for card in redraw(rng).history()[-3:]}) == 52 - 13


def test_hands_are_drawn_evenly_among_all_that_fit():
    barred, rng = [frozenset({0, 1}), frozenset({1, 2, 3})], random.Random(0)
    fitting = {
        owners
        for owners in product(range(3), repeat=6)
        if (owners.count(0), owners.count(1)) == (2, 2)
        and not any(owner < 2 and card in barred[owner] for card, owner in enumerate(owners))
    }
    hands, counts = Hands(range(7), [[6], []], [3, 2], barred), Counter()
    for _ in range(200 * len(fitting)):
        owners = {card: owner for owner, cards in enumerate(hands.draw(rng)) for card in cards}
        counts[tuple(owners[card] for card in range(6))] += 1
    assert counts == pytest.approx(dict.fromkeys(fitting, 200), abs=50)


def test_the_belief_has_the_odds_of_the_deck():
    belief = Planner(after("leduc_poker", 2, 5, 1, 1, 0), seed=0).belief
    odds = belief.probabilities(lambda state: state.history()[1])
    assert odds == pytest.approx(dict.fromkeys((1, 3, 4, 5), 0.25), abs=0.05)


def test_a_call_is_worth_what_the_odds_say():
    result = Planner(after("leduc_poker", 4, 0, 1, 1, 1, 2, 2), seed=0).plan(Budget(simulations=1_500))
    assert (result.action, result.value) == (1, pytest.approx(9 * (2 - 1) / 4, abs=0.6))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("liars_dice", "no resample_from_infostate"),
        ("colored_trails", "keeps the other proposer's secret offer"),
    ],
)
def test_games_that_cannot_be_redrawn_are_refused_at_once(name, message):
    state = after(name)
    for problem in (state, state.get_game()):
        with pytest.raises(ProblemError, match=message):
            Planner(problem)


def test_algorithms_that_need_the_true_state_are_refused():
    with pytest.raises(ProblemError, match="needs a fully observed state"):
        Planner(after("kuhn_poker", 0, 1), "uct")


class RareBlunders:
    """The second player wins by action 0. Each deal allows one other, which loses."""

    partially_observed, players = True, 2
    action_space, observation_space = spaces.Discrete(41), spaces.Discrete(1)

    def initial_state(self, rng):
        return State(mover=0, blunder=1)

    def player(self, state):
        return state.mover

    def legal_actions(self, state, out):
        out[0], out[1] = 0, state.blunder
        return 1 + state.mover

    def step(self, state, action):
        if state.mover == 0:
            state.mover = 1
            return (0.0, 0.0), False
        return ((1.0, 0.0) if action else (0.0, 1.0)), True

    def observe(self, state, player):
        return 0

    def resample(self, state, rng):
        state.blunder = rng.integers(1, 41)


def test_an_action_is_explored_by_how_often_it_was_legal():
    total, c = 2_000, 1.5
    result = Planner(RareBlunders(), mctsplan.ismcts(c), seed=0).plan(Budget(simulations=total))
    best = result.tree.branches[0].children[0].visits
    # A blunder is tried until its bonus falls to the best action's score. By plain counts, twice as often.
    score = 1 + c * math.sqrt(math.log(total) / best)
    assert (total - best) / 40 == pytest.approx(c**2 * math.log(total / 40) / score**2 + 0.5, abs=0.7)
