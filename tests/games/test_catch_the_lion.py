"""Catch the Lion against published counts, and against the rules written out square by square."""

from collections import Counter

import numpy as np
import pytest
from game_checks import assert_shortcuts_hold, perft, random_states

from mctsplan import Random, SettingError
from mctsplan_envs import CatchTheLion

STRAIGHT, DIAGONAL = [(0, 1), (1, 0), (0, -1), (-1, 0)], [(1, 1), (-1, 1), (1, -1), (-1, -1)]
STEPS = {"G": STRAIGHT, "E": DIAGONAL, "C": [(0, 1)], "H": STRAIGHT + DIAGONAL[:2], "L": STRAIGHT + DIAGONAL}
SQUARES = [file + rank for rank in "4321" for file in "abc"]
FAR_RANK = "41"


class Plain:
    """A board of (player, kind) by square name."""

    def __init__(self):
        self.board = {"a1": (0, "E"), "b1": (0, "L"), "c1": (0, "G"), "b2": (0, "C")}
        self.board |= {"c4": (1, "E"), "b4": (1, "L"), "a4": (1, "G"), "b3": (1, "C")}
        self.hands, self.player, self.seen = [Counter(), Counter()], 0, Counter()
        self.seen[self.observation(), 0] = 1

    def steps(self, player):
        for start, (owner, kind) in self.board.items():
            for across, forward in STEPS[kind] if owner == player else []:
                end = chr(ord(start[0]) + across) + str(int(start[1]) + (-forward if player else forward))
                if end in SQUARES and self.board.get(end, [None])[0] != player:
                    yield start + ("x" if end in self.board else "-") + end

    def moves(self):
        drops = {
            f"{kind}*{end}" for kind in +self.hands[self.player] for end in SQUARES if end not in self.board
        }
        return drops | set(self.steps(self.player))

    def has_arrived(self, player):
        lion = next(square for square, piece in self.board.items() if piece == (player, "L"))
        return lion[1] == FAR_RANK[player] and not any(move.endswith(lion) for move in self.steps(1 - player))

    def play(self, move):
        """The first player's return, or None while the game goes on."""
        mover, end, win = self.player, move[-2:], 1 - 2 * self.player
        taken = self.board.get(end, (None, None))[1]
        if "*" in move:
            kind = move[0]
            self.hands[mover][kind] -= 1
        else:
            kind = self.board.pop(move[:2])[1]
            kind = "H" if kind == "C" and end[1] == FAR_RANK[mover] else kind
        if taken and taken != "L":
            self.hands[mover][taken.replace("H", "C")] += 1
        self.board[end], self.player = (mover, kind), 1 - mover
        if taken == "L" or self.has_arrived(mover):
            return win
        if self.has_arrived(1 - mover):
            return -win
        self.seen[self.observation(), self.player] += 1
        return 0 if self.seen[self.observation(), self.player] == 3 else None

    def observation(self):
        pieces = [self.board.get(square) for square in SQUARES]
        codes = [2 * "GECHL".index(piece[1]) + piece[0] + 1 if piece else 0 for piece in pieces]
        return (*codes, *(hand[kind] for hand in self.hands for kind in "GEC"))


def play(game, record):
    *earlier, last = record.split()
    state = game.position(" ".join(earlier))
    return game.step(state, *game.parse_move(state, last))


def test_perft():
    assert perft(CatchTheLion(), 8) == [4, 17, 123, 976, 8122, 71677, 643982, 5866031]


def test_games_match_the_plain_rules():
    game, endings, kinds = CatchTheLion(), set(), set()
    for seed in range(120):
        rng, plain, done = Random(seed), Plain(), False
        state = game.initial_state(rng)
        while not done:
            moves = game.legal_moves(state)
            assert (set(moves), game.player(state)) == (plain.moves(), plain.player)
            # Random games are over before many pieces are dropped or promoted.
            action = game.heuristic_action(state, rng) if seed % 2 else -1
            action = game.rollout_policy(state, rng) if action < 0 else action
            result = plain.play(game.move_name(state, [action]))
            rewards, done = game.step(state, action)
            assert (rewards[0] if done else None) == result
            assert tuple(game.observe(state).flat) == plain.observation()
            kinds.update(plain.board.values())
        endings.add((result, sum(kind == "L" for _, kind in plain.board.values())))
        assert game.legal_actions(state, np.zeros(132, np.int64)) == 0
    assert endings >= {(1, 1), (-1, 1), (1, 2), (-1, 2)}
    assert len(kinds) == 10


def test_shortcuts_agree_with_trying_every_action():
    game = CatchTheLion()
    for seed in range(40):
        for state in random_states(game, seed):
            assert_shortcuts_hold(game, state)


@pytest.mark.parametrize(("reply", "returns"), [("b4xa4", (-1, 1)), ("b4-c3", (1, -1))])
def test_a_lion_that_arrives_under_attack_wins_if_the_attacker_leaves(reply, returns):
    assert play(CatchTheLion(), f"b1-a2 b3xb2 a2-a3 b2-b1 a3xa4 {reply}") == (returns, True)


def test_the_third_repetition_draws():
    game, there_and_back = CatchTheLion(), "c1-c2 a4-a3 c2-c1 a3-a4 "
    assert play(game, there_and_back) == ((0, 0), False)
    assert play(game, 2 * there_and_back) == ((0, 0), True)


def test_keys_tell_histories_apart():
    game = CatchTheLion()
    first, second = game.position("c1-c2 a4-a3 c2-c1 a3-a4"), game.position("b1-c2 a4-a3 c2-b1 a3-a4")
    assert game.describe(first) == game.describe(second)
    assert game.key(first) != game.key(second)


def test_the_move_limit_draws():
    assert play(CatchTheLion(max_moves=2), "c1-c2 a4-a3") == ((0, 0), True)
    with pytest.raises(SettingError, match="max_moves=0"):
        CatchTheLion(max_moves=0)


def test_notation_and_text():
    game = CatchTheLion()
    state = game.position("b2xb3 c4xb3 c@b2")
    assert game.describe(state) == "in hand: c\n4 g l .\n3 . e .\n2 . C .\n1 E L G\n  a b c\nin hand: -"
    with pytest.raises(SettingError, match=r"'G\*a2' is not a legal move.*C\*a2"):
        game.parse_move(state, "G*a2")


def test_heuristics_see_material_and_danger():
    game = CatchTheLion()
    assert game.leaf_value(game.position("b2xb3 a4-a3")) == (1, -1)
    state = game.position("c1-c2 a4-a3 c2-c3")
    priors = {name: game.prior(state, action) for name, (action,) in game.legal_moves(state).items()}
    assert max(priors, key=priors.get) == "b4xc3"
    assert game.leaf_value(game.position("c1-c2 a4-a3 c2-c3 b4xc3"))[1] > 0.2
