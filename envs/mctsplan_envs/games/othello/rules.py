"""The rules and notation of Othello."""

import re
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.bitboards import any_of, grid_of
from mctsplan_envs.games.common.boards import square_name
from mctsplan_envs.games.common.notation import at_move, ends_the_game
from mctsplan_envs.games.common.values import by_player
from mctsplan_envs.games.othello import drawing, heuristics
from mctsplan_envs.games.othello.board import PASS, after_move, moves_of

_BLACK_START, _WHITE_START = 0x0000000810000000, 0x0000001008000000
_MOVE = re.compile(r"pass|[a-z]\d+|[^\s,]+", re.IGNORECASE)


@compiled(checked=False)
class Othello(Game):
    """A disc turns the lines that it encloses; most discs win. An action is 8 × row + column; 64 passes."""

    stake = 1.0

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(PASS + 1)
        self.observation_space = spaces.Box(0, 2, (8, 8), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`own` holds the discs of the `mover`, and `moves` the squares open to them."""
        return State(
            own=_BLACK_START, other=_WHITE_START, moves=moves_of(_BLACK_START, _WHITE_START), mover=0
        )

    def player(self, state: State) -> int:
        return state.mover

    def key(self, state: State) -> int:
        return bits.mix(bits.mix(state.own) ^ state.other) ^ state.mover

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        moves, count = state.moves, bits.count(state.moves)
        if not moves:
            out[0] = PASS
            return 0 if _is_over(state) else 1
        for place in range(count):
            out[place] = bits.lowest(moves)
            moves = bits.without_lowest(moves)
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        own, other = state.own, state.other
        if action != PASS:
            own, other = after_move(own, other, action)
        state.own, state.other, state.moves = other, own, moves_of(other, own)
        state.mover ^= 1
        if not _is_over(state):
            return (0.0, 0.0), False
        lead = (bits.count(own) - bits.count(other)) * (1 if state.mover else -1)
        return ((1.0, -1.0) if lead > 0 else (-1.0, 1.0) if lead < 0 else (0.0, 0.0)), True

    def rollout_policy(self, state: State, rng: Random) -> int:
        return any_of(state.moves, rng) if state.moves else PASS

    def rollout_allows(self, state: State, action: int) -> bool:
        if action == PASS:
            return not state.moves and not _is_over(state)
        return bits.right(state.moves, action) & 1 == 1

    def heuristic_action(self, state: State, rng: Random) -> int:
        return (
            any_of(heuristics.heuristic_moves(state.own | state.other, state.moves), rng)
            if state.moves
            else PASS
        )

    def prior(self, state: State, action: int) -> float:
        return 0.0 if action == PASS else heuristics.move_prior(state.own, state.other, state.moves, action)

    def leaf_value(self, state: State) -> tuple[float, float]:
        return by_player(heuristics.value(state.own, state.other, state.moves), state.mover)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, rank 1 first: 0 is empty, 1 a disc of Black, who moves first, and 2 of White."""
        return grid_of(state.mover, state.own, state.other, 8, 8)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state), _grid(state.moves))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state), _grid(state.moves))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return "pass" if actions[0] == PASS else square_name(actions[0] % 8, actions[0] // 8)

    def split_moves(self, text: str) -> list[str]:
        """Squares need nothing between them, as in "f5d6c3"."""
        return _MOVE.findall(text)

    def position(self, text: str = "") -> State:
        """A record may leave out a pass. One that is due after the last move is still to be played."""
        state = self.initial_state(Random(0))
        for number, move in enumerate(self.split_moves(text), 1):
            if not state.moves and move.casefold() != "pass":
                self.step(state, PASS)
            with at_move(number):
                (action,) = self.parse_move(state, move)
            if self.step(state, action)[1]:
                raise ends_the_game(number, move)
        return state


def _is_over(state: State) -> bool:
    return not state.moves and not moves_of(state.other, state.own)


def _grid(squares: int) -> NDArray[np.int8]:
    return grid_of(0, squares, 0, 8, 8)
