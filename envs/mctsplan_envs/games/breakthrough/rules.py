"""The rules and notation of Breakthrough."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.bitboards import grid_of
from mctsplan_envs.games.breakthrough import heuristics
from mctsplan_envs.games.breakthrough.board import Board, Movers
from mctsplan_envs.games.common.boards import BLACK, WHITE, describe_grid, draw_stones, square_name
from mctsplan_envs.games.common.values import by_player

_ROWS_FOR_TWO_RANKS = 6


@compiled(checked=False)
class Breakthrough(Board, Game):
    """Pieces step forward and capture diagonally; the first on the far row wins.

    An action is 3 × (row × columns + column) of the piece, plus 0 to go left, 1 straight or 2 right.
    """

    stake = 1.0

    def __init__(self, *, rows: int = 8, columns: int = 8) -> None:
        super().__init__(rows, columns)
        self.action_space = spaces.Discrete(3 * self.rows * self.columns)
        self.observation_space = spaces.Box(0, 2, (self.rows, self.columns), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`own` holds the pieces of the `mover`."""
        own, other = self._bottom, self._top
        if self.rows >= _ROWS_FOR_TWO_RANKS:
            own, other = own | self._ahead(own, 0), other | self._ahead(other, 1)
        return State(own=own, other=other, mover=0)

    def player(self, state: State) -> int:
        return state.mover

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._is_over(state):
            return 0
        count = 0
        for way, pieces in enumerate(self._movers(state, state.own, -1)):
            while pieces:
                out[count] = 3 * bits.lowest(pieces) + way
                pieces = bits.without_lowest(pieces)
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        origin, target = self._ends(state, action)
        state.own, state.other = state.other & ~target, state.own ^ origin ^ target
        state.mover ^= 1
        # No move leads to a player's own home row, and the foremost piece can always move.
        if target & (self._top | self._bottom) or not state.own:
            return ((1.0, -1.0) if state.mover else (-1.0, 1.0)), True
        return (0.0, 0.0), False

    def rollout_policy(self, state: State, rng: Random) -> int:
        return _draw_move(self._movers(state, state.own, -1), rng)

    def rollout_allows(self, state: State, action: int) -> bool:
        movers = self._movers(state, state.own, -1)[action % 3]
        return bits.right(movers, action // 3) & 1 == 1 and not self._is_over(state)

    def winning_action(self, state: State) -> int:
        targets = self._goal(state.mover) | (0 if bits.without_lowest(state.other) else state.other)
        for way, pieces in enumerate(self._movers(state, state.own, targets)):
            if pieces and not self._is_over(state):
                return 3 * bits.lowest(pieces) + way
        return -1

    def heuristic_action(self, state: State, rng: Random) -> int:
        movers = heuristics.heuristic_movers(self, state)
        return _draw_move(movers, rng) if movers[0] | movers[1] | movers[2] else -1

    def prior(self, state: State, action: int) -> float:
        return heuristics.move_prior(self, state, action)

    def leaf_value(self, state: State) -> tuple[float, float]:
        return by_player(heuristics.value(self, state), state.mover)

    def _is_over(self, state: State) -> bool:
        return not state.own or state.other & self._goal(1 - state.mover) != 0

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 the first player's piece and 2 the second's."""
        return grid_of(state.mover, state.own, state.other, self.rows, self.columns)

    def describe(self, state: State) -> str:
        return describe_grid(self.observe(state), ".XO") + "\nX moves up, O down"

    def draw(self, state: State) -> NDArray[np.uint8]:
        return draw_stones(self.observe(state), WHITE, BLACK)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        origin, target = self._ends(state, int(actions[0]))
        return f"{self._name(origin)}{'x' if target & state.other else '-'}{self._name(target)}"

    def _name(self, cell: int) -> str:
        row, column = divmod(bits.lowest(cell), self.columns)
        return square_name(column, self.rows - 1 - row)


def _draw_move(movers: Movers, rng: Random) -> int:
    """One of these moves, each as likely."""
    left, straight, right = movers
    lefts = bits.count(left)
    not_rights = lefts + bits.count(straight)
    # Like `rng.integers(count)`, but the processor can draw the number while it is still counting.
    place = rng.integers(1 << 53) * (not_rights + bits.count(right)) >> 53
    # Masks in place of branches, which the processor could not predict.
    past_left, past_straight = lefts - 1 - place >> 63, not_rights - 1 - place >> 63
    pieces = left ^ (left ^ straight) & past_left ^ (straight ^ right) & past_straight
    place -= lefts & past_left ^ (lefts ^ not_rights) & past_straight
    return 3 * bits.nth(pieces, place) - past_left - past_straight
