import re

import numpy as np
import pytest
from game_checks import legal, random_states
from scripted_chance import Script, branches, successors

from mctsplan import Budget, Planner, Random, SettingError
from mctsplan_envs import Backgammon
from mctsplan_envs.games.backgammon import moves, network
from mctsplan_envs.games.backgammon.moves import BAR, OFF, PASS, ROLLS

GAME = Backgammon()
WON = "won"
GAMES_IN_LOCKSTEP = 1


def state_of(own, other, roll):
    """Both sides' points have the mover's numbers. Checkers that are not given are off."""
    state = GAME.position()
    state.checkers[:] = 0
    for side, stacks in enumerate((own, {BAR - point: count for point, count in other.items()})):
        state.checkers[side, list(stacks)] = list(stacks.values())
        state.checkers[side, OFF] = 15 - sum(stacks.values())
    moves.set_dice(state, *divmod(roll, 10))
    return state


def after(state, actions):
    """The state after these actions, each of which must be legal."""
    state = state.copy()
    for action in actions:
        assert action in legal(GAME, state)
        GAME.step(state, action, Script())
    return state


def board_of(state):
    return state.checkers[:, 1:BAR].tobytes() if state.left else WON


def their_board(state):
    counts = [[state.board(0, 24 - point), state.board(1, point - 1)] for point in range(1, BAR)]
    return WON if state.is_terminal() else np.array(counts, np.int8).T.tobytes()


def their_turns(state):
    """OpenSpiel plays a double as two actions of two moves each."""
    reached = {}
    for child in map(state.child, state.legal_actions()):
        reached.setdefault(their_board(child), child)
    if all(child.current_player() < 0 for child in reached.values()):
        return reached
    turns = {}
    for board, child in reached.items():
        turns |= {board: child} if child.current_player() < 0 else their_turns(child)
    return turns


def roll_for(theirs, rng):
    outcomes = [action for action, _ in theirs.chance_outcomes()]
    names = {action: theirs.action_to_string(action) for action in outcomes}
    action = int(rng.choice([action for action in outcomes if "O starts" not in names[action]]))
    theirs.apply_action(action)
    low, high = sorted(map(int, re.search(r"roll: (\d\d)", names[action])[1]))
    return ROLLS.index((high, low))


def turn_starts(seed):
    return [state for state in random_states(GAME, seed) if not GAME.is_mid_move(state)]


def test_perft():
    """OpenSpiel has each opening roll for either player, and an action for each order of two moves."""
    starts = [state for state, _, _ in branches(GAME.initial_state)]
    plays = sum(len(legal(GAME, after(state, [first]))) for state in starts for first in legal(GAME, state))
    assert [2 * len(starts), 2 * plays] == [30, 758]


def test_the_dice_are_fair():
    state = GAME.position("31:")
    *first, last = GAME.parse_move(state, "8/5 6/5")
    outcomes = successors(GAME, after(state, first), last)
    chances = {(state.high, state.low): 36 * chance for (state, _, _), chance, _ in outcomes}
    assert chances == pytest.approx({(a, b): 1 + (a > b) for a in range(1, 7) for b in range(1, a + 1)})


def test_whole_turns_reach_the_positions_that_openspiels_do():
    peer, rng = pytest.importorskip("pyspiel").load_game("backgammon"), np.random.default_rng(0)
    for _ in range(GAMES_IN_LOCKSTEP):
        theirs = peer.new_initial_state()
        ours = GAME.initial_state(Script(roll_for(theirs, rng)))
        while not theirs.is_terminal():
            plays, turns = list(GAME.legal_moves(ours).values()), their_turns(theirs)
            boards = [board_of(after(ours, play)) for play in plays]
            assert (GAME.player(ours), set(boards)) == (theirs.current_player(), turns.keys())
            chosen = rng.integers(len(plays))
            theirs = turns[boards[chosen]]
            script = Script() if theirs.is_terminal() else Script(roll_for(theirs, rng))
            *_, last = (GAME.step(ours, action, script) for action in plays[chosen])
            assert last == (tuple(theirs.returns()), theirs.is_terminal())


@pytest.mark.parametrize(
    ("own", "other", "roll", "plays"),
    [
        pytest.param({24: 1}, {13: 2}, 65, {"24/18"}, id="only the higher die"),
        pytest.param({24: 1}, {13: 2, 18: 2}, 65, {"24/19"}, id="only the lower die"),
        pytest.param({24: 1, 8: 1}, {18: 2, 17: 2, 1: 2}, 61, {"24/23 8/2"}, id="both dice if possible"),
        pytest.param({25: 2, 8: 1}, {19: 2}, 63, {"bar/22"}, id="the bar first"),
        pytest.param({25: 1, 8: 1}, {19: 2}, 66, {"pass"}, id="no entry"),
        pytest.param({24: 1}, {9: 2}, 55, {"24/14"}, id="half a double"),
        pytest.param({7: 1, 2: 2}, {24: 1}, 61, {"7/1 2/1", "7/off"}, id="home before bearing off"),
        pytest.param({4: 1, 2: 2}, {24: 1}, 65, {"4/off 2/off"}, id="the farthest bears off"),
        pytest.param({6: 1, 2: 1}, {1: 2}, 55, {"pass"}, id="no bearing off from in front"),
        pytest.param({24: 1}, {18: 1}, 65, {"24/13", "24/18*/13"}, id="a hit in passing"),
        pytest.param({8: 2}, {5: 1, 2: 2}, 33, {"8/5*(2)"}, id="two alike"),
    ],
)
def test_legal_plays(own, other, roll, plays):
    assert GAME.legal_moves(state_of(own, other, roll)).keys() == plays


def test_a_game_that_nobody_finishes_is_drawn():
    state = state_of({25: 1}, {19: 2}, 66)
    state.turns = 998
    assert GAME.step(state, PASS, Script(0)) == ((0, 0), False)
    assert not GAME.step(state, legal(GAME, state)[0], Script())[1]
    assert GAME.step(state, legal(GAME, state)[0], Script()) == ((0, 0), True)
    assert GAME.legal_moves(state) == {}


def test_every_name_is_read_as_its_play():
    for state in turn_starts(1)[::4]:
        for name, play in list(GAME.legal_moves(state).items())[::3]:
            assert after(state, GAME.parse_move(state, name)) == after(state, play), name


@pytest.mark.parametrize(
    ("record", "text", "name"),
    [
        ("31:", "6/5, 8-5", "8/5 6/5"),
        ("65:", "24/18 18/13", "24/13"),
        ("65:", "24/18/13", "24/13"),
        ("62: 24/18 13/11 61:", "13/7 8/7", "13/7* 8/7"),
        ("62: 24/18 13/11 61:", "13/6", "13/7*/6"),
        ("62: 24/18 13/11 66:", "13/7(2)* 24/18(2)", "24/18(2) 13/7*(2)"),
        ("62: 24/18 13/11 61: 13/7* 8/7 32:", "Bar/22 13/11", "bar/22 13/11"),
        ("62: 24/18 13/11 61: 13/7* 8/7 32:", "25/20", "bar/20"),
    ],
)
def test_other_spellings(record, text, name):
    state = GAME.position(record)
    assert GAME.move_name(state, GAME.parse_move(state, text)) == name


def test_a_play_must_say_which_blot_it_hits():
    state = state_of({24: 1}, {18: 1, 19: 1}, 65)
    with pytest.raises(SettingError, match="Choose from"):
        GAME.parse_move(state, "24/13")


def test_the_record_of_a_whole_game_gives_its_position():
    rng, turns = Random(2), []
    state = GAME.initial_state(rng)
    while state.checkers[:, OFF].max() < 10:
        before, actions = state.copy(), []
        while state.turns == before.turns:
            actions.append(GAME.rollout_policy(state, rng))
            GAME.step(state, actions[-1], rng)
        turns.append(f"{before.low}{before.high}: {GAME.move_name(before, actions)}")
    record = f"{' '.join(turns)} {state.high}-{state.low}:"
    assert all(word in record for word in ("bar", "off", "pass", "*", "(2)"))
    assert GAME.position(record) == GAME.position(record.replace("pass", "")) == state


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("8/5 6/5", "Move 1: '8/5 6/5' does not start with a roll"),
        ("31: 8/5 6/5 71:", "Move 2: '71:' does not start with a roll"),
        ("33:", "33 cannot be the opening roll"),
        ("31: 8/5 6/5", "No roll follows"),
        ("31: 8/5 64:", "Move 1: '8/5' is not a legal move. Choose from: 24/"),
        ("31: 8/5* 6/5 64:", "is not a legal move"),
        ("31: 8/5 6/x 64:", "is not a legal move"),
        ("31: 64:", "'' is not a legal move"),
    ],
)
def test_bad_records_are_refused(text, message):
    with pytest.raises(SettingError, match=message):
        GAME.position(text)


def test_the_best_play_is_the_best_of_all_positions_valued_afresh():
    weights = network.load_weights()
    for state in turn_starts(3)[:-1:8]:
        mover, before = GAME.player(state), state.copy()
        ends = [after(state, play).checkers for play in GAME.legal_moves(state).values()]
        score, _ = network.best_play(
            weights, state.checkers, mover, state.options, state.high, state.low, state.left
        )
        assert score == max(network.score_of(weights, end, mover) for end in ends)
        assert state == before


@pytest.mark.parametrize("record", ["31: 8/5 6/5", "42: 8/4 6/4", "61: 13/7 8/7", "65: 24/13"])
def test_the_search_finds_the_usual_openings(record):
    roll, play = record.split(" ", 1)
    planner = Planner(GAME, "uct:exploration=0.3,rollout.steps=0,actions.k=1,actions.alpha=0.2", seed=0)
    state, actions = GAME.position(roll), []
    for _ in range(2):
        actions.append(planner.plan(Budget(simulations=2_000), state=after(state, actions)).action)
    assert GAME.move_name(state, actions) == play
