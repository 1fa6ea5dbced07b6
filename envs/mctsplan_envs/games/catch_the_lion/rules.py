"""Catch the Lion: shogi on three files and four ranks."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.catch_the_lion import board, drawing, heuristics
from mctsplan_envs.games.catch_the_lion.board import CHICK, ELEPHANT, FIRST_DIAGONAL, FIRST_DROP, GIRAFFE
from mctsplan_envs.games.common.boards import square_name
from mctsplan_envs.games.common.values import by_player

_HISTORY_LENGTH = 32
"""How many plies are kept for detecting repetitions. More would make the state slower to copy."""


@compiled(checked=False)
class CatchTheLion(Game):
    """Catch the other lion, or bring your own safely to the far rank. An action is a step or a drop."""

    stake = 1.0

    def __init__(self, *, max_moves: int = 300) -> None:
        self.max_moves = whole_number("max_moves", max_moves, 1, 1_000_000)
        self.action_space = spaces.Discrete(board.ACTIONS)
        self.observation_space = spaces.Box(0, 10, (6, 3), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`recent` is a ring buffer of the latest positions, and `history_hash` covers all earlier ones."""
        return State(
            position=board.START,
            moves=0,
            over=False,
            history_hash=0,
            recent=np.zeros(_HISTORY_LENGTH, np.int64),
        )

    def player(self, state: State) -> int:
        return state.moves & 1

    def key(self, state: State) -> int:
        return state.history_hash ^ state.position

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if state.over:
            return 0
        straights, diagonals, drops = board.moves(state.position, state.moves & 1)
        count = 0
        for first, actions in ((0, straights), (FIRST_DIAGONAL, diagonals), (FIRST_DROP, drops)):
            while actions:
                out[count] = first + bits.lowest(actions)
                count, actions = count + 1, bits.without_lowest(actions)
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        mover = state.moves & 1
        state.recent[state.moves % _HISTORY_LENGTH] = state.position
        state.history_hash = bits.mix(state.history_hash ^ state.position)
        state.position = board.after(state.position, mover, int(action))
        state.moves += 1
        winner = board.winner(state.position, mover)
        if winner >= 0:
            state.over = True
            return ((-1.0, 1.0) if winner else (1.0, -1.0)), True
        state.over = state.moves >= self.max_moves or self._times_seen(state) >= 2
        return (0.0, 0.0), state.over

    def _times_seen(self, state: State) -> int:
        """How often the position stood before, with the same player to move."""
        recent, times = state.recent, 0
        for turn in range(_HISTORY_LENGTH // 2):
            times += int(recent[2 * turn + (state.moves & 1)] == state.position)
        return times

    def rollout_policy(self, state: State, rng: Random) -> int:
        straights, diagonals, drops = board.moves(state.position, state.moves & 1)
        count = bits.count(straights) + bits.count(diagonals) + bits.count(drops)
        return board.nth_action(straights, diagonals, drops, rng.integers(count))

    def rollout_allows(self, state: State, action: int) -> bool:
        straights, diagonals, drops = board.moves(state.position, state.moves & 1)
        lanes = straights if action < FIRST_DIAGONAL else diagonals if action < FIRST_DROP else drops
        return bits.right(lanes, action % FIRST_DIAGONAL) & 1 == 1

    def winning_action(self, state: State) -> int:
        return heuristics.winning_action(state.position, state.moves & 1)

    def heuristic_action(self, state: State, rng: Random) -> int:
        return heuristics.heuristic_action(state.position, state.moves & 1, rng.random())

    def prior(self, state: State, action: int) -> float:
        return heuristics.move_prior(state.position, state.moves & 1, int(action))

    def leaf_value(self, state: State) -> tuple[float, float]:
        value = heuristics.value(state.position, state.moves & 1)
        return by_player(value, state.moves & 1)

    def observe(self, state: State) -> NDArray[np.int8]:
        """Four rows of the board, top row first, then each player's giraffes, elephants and chicks in hand.

        The first player's giraffe, elephant, chick, hen and lion are 1, 3, 5, 7 and 9; the second's 1 more.
        """
        position = state.position
        ranks = [[_code(position, 3 * rank + file) for file in range(3)] for rank in (3, 2, 1, 0)]
        hands = [[board.in_hand(position, player, kind) for kind in range(3)] for player in range(2)]
        return np.array(ranks + hands, np.int8)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        lane, target = divmod(int(actions[0]), 12)
        if lane >= len(board.STRIDES):
            return f"{drawing.LETTERS[lane - len(board.STRIDES)]}*{_name(target)}"
        mark = "x" if board.occupied(state.position) >> target & 1 else "-"
        return f"{_name(target - board.STRIDES[lane])}{mark}{_name(target)}"


def _name(square: int) -> str:
    return square_name(square % 3, square // 3)


def _code(position: int, square: int) -> int:
    giraffe, elephant, chick = (1 << 12 * kind for kind in (GIRAFFE, ELEPHANT, CHICK))
    codes = {0: 0, giraffe: 1, elephant: 3, chick: 5, giraffe | chick: 7, giraffe | elephant: 9}
    piece = position >> square
    return codes[piece & (giraffe | elephant | chick)] + (board.pieces(position, 1) >> square & 1)
