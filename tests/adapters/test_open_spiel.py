"""Planning in OpenSpiel's games, against expectimax on the same games."""

import pytest

import mctsplan
from mctsplan import Budget, Planner, ProblemError, SettingError

pyspiel = pytest.importorskip("pyspiel")


def after(name, *actions):
    state = pyspiel.load_game(name).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def expectimax(state):
    """The expected return of each player."""
    if state.is_terminal():
        return state.returns()
    if state.is_chance_node():
        parts = [[p * x for x in expectimax(state.child(action))] for action, p in state.chance_outcomes()]
        return [sum(column) for column in zip(*parts, strict=True)]
    return max(
        (expectimax(state.child(a)) for a in state.legal_actions()), key=lambda v: v[state.current_player()]
    )


@pytest.mark.parametrize("algorithm", ["auto", "uct:solver=true,transpositions=true", "alpha-beta"])
@pytest.mark.parametrize(
    "position",
    [
        ("tic_tac_toe", 0, 1, 8),
        ("tic_tac_toe", 4, 0, 8, 2),
        ("tic_tac_toe", 4, 1, 0),
        ("nim(pile_sizes=1;2;3)",),
        ("misere(game=tic_tac_toe())", 0, 1, 2),
    ],
    ids=str,
)
def test_proofs_agree_with_minimax(position, algorithm):
    state = after(*position)
    result = Planner(state, algorithm, seed=0).plan(Budget(simulations=20_000))
    value = expectimax(state)[state.current_player()]
    assert result.proven == {1: "win", 0: "draw", -1: "loss"}[value]
    assert expectimax(state.child(result.action))[state.current_player()] == value
    assert state.history() == list(position[1:])


def test_chance_is_explicit():
    state = after("pig(winscore=4,diceoutcomes=3,horizon=4)")
    result = Planner(state, "uct:backup=bellman", seed=0).plan(Budget(simulations=1_500))
    assert result.value == pytest.approx(expectimax(state)[0], abs=1e-6)


def test_each_of_three_players_plays_for_itself():
    roll, stop = 0, 1
    state = after("pig(players=3,winscore=6)", stop, stop, roll, 5)
    result = Planner(state, seed=0).plan(Budget(simulations=60))
    assert (state.current_player(), result.action) == (2, stop)
    assert result.q_values[list(result.actions).index(stop)] == 1


@pytest.mark.parametrize("algorithm", ["uct:backup=bellman,transpositions=true", "uct:backup=best"])
def test_rewards_on_the_way_count_from_the_root(algorithm):
    up = 1
    state = after("cliff_walking(height=3,width=3,horizon=6)", up)
    result = Planner(state, algorithm, seed=0).plan(Budget(simulations=1_000))
    assert result.value == pytest.approx(expectimax(state)[0] - state.returns()[0], abs=1e-3)


def test_a_key_tells_apart_equal_boards_with_different_pasts():
    keys = []
    for moves in ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6", "Nh3 Nh6 Ng5 Ng4 Nf3 Nf6"):
        state = after("chess")
        for move in moves.split():
            state.apply_action(state.string_to_action(move))
        keys.append((str(state), Planner(state, "uct")._adapter.key()))
    assert keys[0][0] == keys[1][0]
    assert keys[0][1] != keys[1][1]


def test_a_live_state_is_followed_and_the_tree_is_kept():
    state = after("connect_four")
    planner = Planner(state, "uct", budget=Budget(simulations=200), seed=0)
    first = planner.plan()
    assert (
        first.visits.tolist() == Planner(state, "uct", seed=0).plan(Budget(simulations=200)).visits.tolist()
    )
    state.apply_action(first.action)
    planner.advance(first.action)
    assert planner.plan().visits.sum() > 210


def test_a_game_is_held_like_a_model():
    planner = Planner(pyspiel.load_game("tic_tac_toe"), budget=Budget(simulations=300), seed=0)
    for action in (0, 3, 1, 4):
        planner.advance(action)
    assert planner.plan().action == 2
    assert planner.plan(state=after("tic_tac_toe", 0, 3, 6, 4, 8)).action == 5
    with pytest.raises(ProblemError, match="0 is not legal"):
        planner.advance(0)
    with pytest.raises(ProblemError, match="not a state of tic_tac_toe"):
        planner.plan(state=after("connect_four"))
    with pytest.raises(ProblemError, match="needs the new state"):
        Planner(pyspiel.load_game("pig")).advance(0)


def test_hooks_are_given_states():
    def centre(state):
        value = {"x": 1, "o": -1, ".": 0}[str(state)[5]]
        return value, -value

    planner = Planner(after("tic_tac_toe"), "uct:depth=1", leaf_value=centre, seed=0)
    assert planner.plan(Budget(simulations=50)).action == 4


def test_a_planner_waits_for_the_dice():
    state = after("backgammon")
    planner = Planner(state, seed=0)
    with pytest.raises(ProblemError, match="chance node"):
        planner.plan()
    state.apply_action(0)
    assert planner.plan(Budget(steps=100)).action in state.legal_actions()


@pytest.mark.parametrize(
    ("position", "message"),
    [
        (("liars_dice",), "imperfect information"),
        (("matrix_rps",), "simultaneous moves"),
        (("oshi_zumo",), "simultaneous moves"),
        (("mfg_garnet",), "mean-field"),
        (("stones_and_gems",), "generator of its own"),
        (("tic_tac_toe", 0, 3, 1, 4, 2), "already finished"),
    ],
)
def test_refusals(position, message):
    with pytest.raises(ProblemError, match=message):
        Planner(after(*position))


def test_foresight_is_refused():
    with pytest.raises(SettingError, match="foresight= is for Gymnasium"):
        Planner(after("pig"), foresight=True)


def test_it_can_be_checked():
    report = mctsplan.check_model(pyspiel.load_game("catch"), steps=50)
    assert (report.name, report.players, report.warnings) == ("catch", 1, ())
