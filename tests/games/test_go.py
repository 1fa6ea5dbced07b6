import numpy as np
import pytest
from game_checks import legal, perft

from mctsplan import Budget, Planner, Random, SettingError
from mctsplan_envs import Go

KO = "B3 C3 A2 D2 B1 C1 E5 B2 C2"
"""Black has just taken B2."""


def action_of(game, name):
    return game.parse_move(game.position(), name)[0]


def set_up(game, rows, player=0):
    """The state with these stones, top row first, in which the last move was a pass or none."""
    state = game.position()
    for (rank, file), mark in np.ndenumerate([list(row) for row in rows[::-1]]):
        if mark != ".":
            state.moves = "XO".index(mark)
            game.step(state, rank * game.size + file)
    state.moves, state.last = player, game.position().last
    return state


def region(board, point):
    """The connected points with the same content, and the points next to them."""
    inner, border, todo = set(), set(), [point]
    while todo:
        row, column = here = todo.pop()
        if here in inner or not (0 <= row < len(board) and 0 <= column < len(board)):
            continue
        if board[here] == board[point]:
            inner.add(here)
            todo += [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
        else:
            border.add(here)
    return inner, border


def board_of(game, state):
    return game.observe(state)[0, ::-1] % 3


def is_eye(board, point, colour):
    row, column = point
    around = np.pad(board, 1, constant_values=3)[row : row + 3, column : column + 3].ravel()
    sides, corners = around[1::2], around[[0, 2, 6, 8]]
    return set(sides) <= {colour, 3} and np.sum(corners == 3 - colour) + (3 in sides) < 2


def test_perft():
    assert perft(Go(), 3) == [82, 6643, 531522]


@pytest.mark.parametrize(("size", "games"), [(2, 20), (3, 30), (5, 15), (9, 5), (19, 1)])
def test_random_games_match_openspiel(size, games):
    peer = pytest.importorskip("pyspiel").load_game("go", {"board_size": size, "komi": 1.0})
    game, rng = Go(size=size, komi=1, max_moves=peer.max_game_length()), Random(0)
    for number in range(games):
        ours, theirs = game.initial_state(rng), peer.new_initial_state()
        boards = [board_of(game, ours).tobytes()]
        while not theirs.is_terminal():
            actions = theirs.legal_actions()
            assert (game.player(ours), legal(game, ours)) == (theirs.current_player(), actions)
            action = actions[rng.integers(len(actions))] if number % 2 else game.rollout_policy(ours, rng)
            assert game.move_name(ours, [action]).lower() == theirs.action_to_string(action)[2:].lower()
            theirs.apply_action(action)
            outcome = game.step(ours, action)
            boards.append(board_of(game, ours).tobytes())
            repeats = action != size**2 and boards[-1] in boards[:-1]  # which OpenSpiel calls a draw
            assert (tuple(theirs.returns()), theirs.is_terminal()) == (((0, 0), True) if repeats else outcome)


@pytest.mark.parametrize("max_moves", [1, 9, 30, 45, 200])
def test_owners_and_the_score_agree_with_a_flood_fill(max_moves):
    game, rng = Go(size=6, komi=0, max_moves=max_moves), Random(max_moves)
    for _ in range(4):
        state, done = game.initial_state(rng), False
        while not done:
            rewards, done = game.step(state, game.rollout_policy(state, rng))
        board, owners = board_of(game, state), []
        for point, content in np.ndenumerate(board):
            colours = {content} if content else {board[near] for near in region(board, point)[1]}
            owners.append(colours.pop() - 1 if len(colours) == 1 else -1)
        assert [game.owner(state, action) for action in range(37)] == [*owners, -1]
        assert rewards[0] == np.sign(owners.count(0) - owners.count(1))


def test_a_ko_is_shown_and_cannot_be_retaken_at_once():
    game = Go(size=5)
    assert game.observe(game.position(KO))[0, 3, 1] == 3
    with pytest.raises(SettingError, match="Move 10: 'B2' is not a legal move"):
        game.position(f"{KO} B2")
    assert board_of(game, game.position(f"{KO} pass e4 b2"))[1, :3].tolist() == [1, 2, 0]


def played(board, point, colour):
    """The board after a move, by flood fills; or None for suicide."""
    board = board.copy()
    board[point] = colour
    for victim in 3 - colour, colour:
        for stone in zip(*np.nonzero(board == victim), strict=True):
            chain, border = region(board, stone)
            if board[stone] == victim and all(board[near] for near in border):
                board[tuple(np.transpose(list(chain)))] = 0
    return board.tolist() if board[point] else None


def test_only_the_board_before_the_last_move_may_not_return():
    game, rng, kos, cycles = Go(size=3, max_moves=80), Random(0), 0, 0
    for _ in range(8):
        state, done = game.position(), False
        boards = [board_of(game, state).tolist()] * 2
        while not done:
            board, colour = np.array(boards[-1]), game.player(state) + 1
            after = {at: played(board, divmod(at, 3), colour) for at in np.flatnonzero(board == 0).tolist()}
            points = [action for action in after if after[action] not in (None, boards[-2])]
            assert legal(game, state) == [*points, 9]
            action = points[rng.integers(len(points))] if points else 9
            done = game.step(state, action)[1]
            boards.append(board_of(game, state).tolist())
            assert boards[-1] == after.get(action, boards[-2])
            assert done == (len(boards) == 82 or boards[-3:] == [boards[-1]] * 3)
            kos += boards[-3] in after.values()
            cycles += action != 9 and boards[-1] in boards[:-1]
    assert min(kos, cycles) > 0


def test_keys_cover_ko_passes_and_the_move_limit():
    game = Go(size=5)
    assert game.key(game.position("A1 B1 C1 D1")) == game.key(game.position("C1 D1 A1 B1"))
    for pair in [
        (KO, "B3 C3 A2 D2 B1 C1 C2 pass E5"),
        ("A1 pass C1 D1", "A1 D1 C1 pass"),
        ("A1 B1 C1 D1", "A1 pass C1 B1 pass D1"),
    ]:
        one, other = map(game.position, pair)
        assert (board_of(game, one) == board_of(game, other)).all()
        assert game.key(one) != game.key(other)


def test_rollouts_and_heuristics_fill_no_eye_and_pass_last():
    game, rng = Go(size=5), Random(0)
    for _ in range(5):
        state, done = game.initial_state(rng), False
        while not done:
            board, colour = board_of(game, state), game.player(state) + 1
            points = legal(game, state)[:-1]
            eyes = [action for action in points if is_eye(board, divmod(action, 5), colour)]
            allowed = [action for action in points if action not in eyes]
            assert [action for action in range(26) if game.rollout_allows(state, action)] == allowed
            assert game.heuristic_action(state, rng) in [*allowed, -1]
            assert all(game.prior(state, eye) < game.prior(state, 25) for eye in eyes)
            action = game.rollout_policy(state, rng)
            assert action in (allowed or [25])
            done = game.step(state, action)[1]


def test_rollouts_find_the_few_moves_among_many_eyes():
    game, rng = Go(size=19), Random(0)
    rows = ["X" * 19 if row % 2 else ".X" * 9 + "." for row in range(19)]
    state = set_up(game, rows)
    assert game.rollout_policy(state, rng) == 361
    state = set_up(game, ["..." + rows[0][3:], *rows[1:-1], rows[-1][:-3] + "..."])
    counts = np.unique([game.rollout_policy(state, rng) for _ in range(600)], return_counts=True)
    assert counts[0].tolist() == [16, 17, 18, 342, 343, 344]
    assert counts[1].min() > 70


@pytest.mark.parametrize(
    ("moves", "reply"),
    [
        ("D5 G7 C4 G6 E4 D4", "D3"),  # captures
        ("D4 D5 G7 C4 G6 E4", "D3"),  # runs from atari
        ("D4 C4 B4 D5 C5 E4", "C3"),  # captures its way out of atari
    ],
)
def test_the_heuristic_answers_an_atari(moves, reply):
    game = Go(size=7)
    state = game.position(moves)
    assert {game.heuristic_action(state, Random(seed)) for seed in range(5)} == {action_of(game, reply)}
    assert game.prior(state, action_of(game, reply)) >= 1


def test_the_heuristic_plays_a_cut_or_a_hane():
    game = Go(size=7)
    state = game.position("D4 D5 G1 E4")
    suggested = {game.heuristic_action(state, Random(seed)) for seed in range(30)}
    assert suggested == {action_of(game, name) for name in ("E5", "E3", "D3")}


def test_the_heuristic_leaves_a_seki_alone():
    game = Go(size=5)
    state = set_up(game, ["XX.OO", "XXXOO", "XXXOO", "XXXOO", "XX.OO"])
    assert {game.heuristic_action(state, Random(seed)) for seed in range(10)} == {-1}
    assert game.prior(state, 2) < -2


def test_the_search_passes_to_win_but_first_removes_dead_stones():
    game = Go(size=5, komi=0.5)
    planner = Planner(game, "uct:solver=true", budget=Budget(simulations=3_000), seed=0)
    for top, wins in ("..XO.", True), ("O.XO.", False):
        state = set_up(game, [top, "..XOO", "..XO.", "..XOO", "..XO."], player=1)
        game.step(state, 25)
        assert (planner.plan(state=state).action == 25) == (game.prior(state, 25) > 0) == wins


@pytest.mark.parametrize(
    "keywords",
    [{"size": 1}, {"size": 20}, {"komi": "7"}, {"komi": float("nan")}, {"komi": 10**400}, {"max_moves": 0}],
)
def test_bad_keywords_are_named(keywords):
    with pytest.raises(SettingError, match=f"{next(iter(keywords))}="):
        Go(**keywords)
