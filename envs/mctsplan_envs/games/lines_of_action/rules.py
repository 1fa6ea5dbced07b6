"""Lines of Action on bitboards."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.bitboards import grid_of
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.common.boards import BLACK, WHITE, describe_grid, draw_stones, square_name
from mctsplan_envs.games.common.values import by_player
from mctsplan_envs.games.lines_of_action import heuristics
from mctsplan_envs.games.lines_of_action.board import STRIDES, is_connected, meeting_points, rays

_BLACK, _WHITE = 0x7E0000000000007E, 0x0081818181818100
_HISTORY_LENGTH = 32
"""How many plies are kept for detecting repetitions. More would make the state slower to copy."""


def _hash(black: int, white: int) -> int:
    return bits.mix(bits.mix(black) ^ white)


@compiled(checked=False)
class LinesOfAction(Game):
    """Connect all of your pieces. An action is 8 × square + direction: the line sets the distance."""

    stake = 1.0

    def __init__(self, *, max_moves: int = 1000) -> None:
        self.max_moves = whole_number("max_moves", max_moves, 1, 1_000_000)
        self._rays = rays()
        self.action_space = spaces.Discrete(len(self._rays))
        self.observation_space = spaces.Box(0, 2, (8, 8), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`own` is the mover's pieces.

        A board from before a capture cannot repeat. So `quiet` counts the moves since the last capture,
        `recent` is a ring buffer of the boards' hashes since then, and `history_hash` is a hash of all those.
        """
        recent = np.zeros(_HISTORY_LENGTH, np.int64)
        recent[0] = history_hash = _hash(_BLACK, _WHITE)
        return State(
            own=_BLACK, other=_WHITE, moves=0, over=False, quiet=0, history_hash=history_hash, recent=recent
        )

    def player(self, state: State) -> int:
        return state.moves & 1

    def key(self, state: State) -> int:
        return state.history_hash ^ state.moves

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        own, other = state.own, state.other
        count, pieces = 0, 0 if state.over else own
        while pieces:
            first = 8 * bits.lowest(pieces)
            for direction in range(8):
                out[count] = first + direction
                count += self._landing(own, other, first + direction) != 0
            pieces = bits.without_lowest(pieces)
        return count

    def _landing(self, own: int, other: int, action: int) -> int:
        """Where the action's piece would land, as a set of squares: empty if it cannot go that way."""
        action &= 511  # lets the compiler omit its tests for negative indices
        ray, direction = int(self._rays[action]), action & 7
        distance = 1 + bits.count((ray | int(self._rays[action ^ 4])) & (own | other))
        target = (action >> 3) + distance * STRIDES[direction] & 63
        landing = bits.left(1, target)
        passed = ray & ~int(self._rays[8 * target + direction]) & ~landing
        return landing if (distance <= bits.count(ray)) & (passed & other | landing & own == 0) else 0

    def _can_move(self, own: int, other: int) -> bool:
        pieces = own
        while pieces:
            for direction in range(8):
                if self._landing(own, other, 8 * bits.lowest(pieces) + direction):
                    return True
            pieces = bits.without_lowest(pieces)
        return False

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        landing = self._landing(state.own, state.other, int(action))
        captures = landing & state.other != 0
        moved, waiting = state.own ^ bits.left(1, action >> 3) | landing, state.other & ~landing
        state.own, state.other = waiting, moved
        state.moves += 1
        repeats = self._record_board(state, captures)
        if is_connected(moved):
            result = 1.0
        elif captures and is_connected(waiting):
            result = -1.0
        elif repeats or state.moves >= self.max_moves:
            result = 0.0
        elif self._can_move(waiting, moved):
            return (0.0, 0.0), False
        else:
            result = 1.0
        state.over = True
        return ((result, 0.0 - result) if state.moves & 1 else (0.0 - result, result)), True

    def _record_board(self, state: State, captured: bool) -> bool:
        """Record the board, and return whether it has occurred before, with either player to move."""
        board = _hash(state.other, state.own) if state.moves & 1 else _hash(state.own, state.other)
        state.quiet = 0 if captured else state.quiet + 1
        state.history_hash = board if captured else bits.mix(state.history_hash) ^ board
        recent, seen = state.recent, False
        for place in range(min(state.quiet, _HISTORY_LENGTH)):
            seen |= bool(recent[place] == board)
        recent[state.quiet % _HISTORY_LENGTH] = board
        return seen

    def rollout_policy(self, state: State, rng: Random) -> int:
        """A uniformly random move.

        Most pairs of piece and direction are legal, so rejection sampling is fast.
        """
        pairs = 8 * bits.count(state.own)
        while True:
            pair = rng.integers(pairs)
            action = 8 * bits.nth(state.own, pair >> 3) + (pair & 7)
            if self._landing(state.own, state.other, action):
                return action

    def rollout_allows(self, state: State, action: int) -> bool:
        is_own = bits.right(state.own, action >> 3) & 1 == 1
        return is_own and self._landing(state.own, state.other, int(action)) != 0

    def winning_action(self, state: State) -> int:
        """A move that connects. It does not look for the far rarer win by leaving no move."""
        own = state.own
        goals = meeting_points(own) & ~own
        pieces = own if goals else 0
        while pieces:
            origin = bits.lowest(pieces)
            for action in range(8 * origin, 8 * origin + 8):
                if int(self._rays[action]) & goals:
                    landing = self._landing(own, state.other, action) & goals
                    if landing and is_connected(own ^ bits.left(1, origin) | landing):
                        return action
            pieces = bits.without_lowest(pieces)
        return -1

    def prior(self, state: State, action: int) -> float:
        target = bits.lowest(self._landing(state.own, state.other, int(action)))
        return heuristics.move_prior(state.own, state.other, int(action) >> 3, target)

    def leaf_value(self, state: State) -> tuple[float, float]:
        value = 1.0 if self.winning_action(state) >= 0 else heuristics.value(state.own, state.other)
        return by_player(value, state.moves & 1)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 a black piece and 2 a white one."""
        return grid_of(state.moves & 1, state.own, state.other, 8, 8)[::-1].copy()

    def describe(self, state: State) -> str:
        return describe_grid(self.observe(state), ".XO")

    def draw(self, state: State) -> NDArray[np.uint8]:
        return draw_stones(self.observe(state), BLACK, WHITE)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        landing = self._landing(state.own, state.other, int(actions[0]))
        ends = (int(actions[0]) >> 3, bits.lowest(landing))
        return ("x" if landing & state.other else "-").join(square_name(end % 8, end // 8) for end in ends)
