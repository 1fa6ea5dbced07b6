"""The rules and notation of Clobber."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.bitboards import grid_of
from mctsplan_envs.games.clobber import heuristics
from mctsplan_envs.games.clobber.board import Board
from mctsplan_envs.games.common.boards import BLACK, WHITE, describe_grid, draw_stones, square_name
from mctsplan_envs.games.common.values import by_player

_MOST_CONTACTS_ENDED = 7
"""A move changes two cells: its own contact, and theirs with six more neighbours."""


@compiled(checked=False)
class Clobber(Board, Game):
    """A stone takes the place of an opposing neighbour; whoever moves last wins.

    An action is 2 × (row × columns + column), plus 0 for the move between that cell and the one to its right,
    or 1 for the one below. The mover's stone takes the other.
    """

    stake = 1.0
    prefers_rollouts = True

    def __init__(self, *, rows: int = 5, columns: int = 6) -> None:
        super().__init__(rows, columns)
        self.action_space = spaces.Discrete(2 * self.rows * self.columns)
        self.observation_space = spaces.Box(0, 2, (self.rows, self.columns), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`own` holds the stones of the `mover`. The first player has a1."""
        stones = [0, 0]
        for cell in range(self.rows * self.columns):
            stones[sum(self._file_and_rank(cell)) % 2] |= bits.left(1, cell)
        return State(own=stones[0], other=stones[1], mover=0)

    def player(self, state: State) -> int:
        return state.mover

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for way, cells in enumerate(self._contacts(state.own, state.other)):
            while cells:
                out[count] = 2 * bits.lowest(cells) + way
                cells = bits.without_lowest(cells)
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        pair = self._pair(action)
        state.own, state.other = state.other & ~pair, state.own ^ pair
        state.mover ^= 1
        across, down = self._contacts(state.own, state.other)
        if across | down:
            return (0.0, 0.0), False
        return ((1.0, -1.0) if state.mover else (-1.0, 1.0)), True

    def rollout_policy(self, state: State, rng: Random) -> int:
        across, down = self._contacts(state.own, state.other)
        acrosses = bits.count(across)
        # Like `rng.integers(count)`, but the processor can draw the number while it is still counting.
        place = rng.integers(1 << 53) * (acrosses + bits.count(down)) >> 53
        # A mask in place of a branch, which the processor could not predict.
        is_down = acrosses - 1 - place >> 63
        return 2 * bits.nth(across ^ (across ^ down) & is_down, place - (acrosses & is_down)) - is_down

    def rollout_allows(self, state: State, action: int) -> bool:
        across, down = self._contacts(state.own, state.other)
        return bits.right(down if action & 1 else across, action >> 1) & 1 == 1

    def winning_action(self, state: State) -> int:
        across, down = self._contacts(state.own, state.other)
        if bits.count(across) + bits.count(down) > _MOST_CONTACTS_ENDED:
            return -1
        for way, cells in enumerate((across, down)):
            while cells:
                action = 2 * bits.lowest(cells) + way
                pair = self._pair(action)
                across, down = self._contacts(state.own ^ pair, state.other & ~pair)
                if not across | down:
                    return action
                cells = bits.without_lowest(cells)
        return -1

    def prior(self, state: State, action: int) -> float:
        return heuristics.move_prior(self, state, action)

    def leaf_value(self, state: State) -> tuple[float, float]:
        return by_player(heuristics.value(self, state), state.mover)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 the first player's stone and 2 the second's."""
        return grid_of(state.mover, state.own, state.other, self.rows, self.columns)

    def describe(self, state: State) -> str:
        return describe_grid(self.observe(state), ".XO")

    def draw(self, state: State) -> NDArray[np.uint8]:
        return draw_stones(self.observe(state), WHITE, BLACK)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        pair = self._pair(int(actions[0]))
        ends = (bits.lowest(pair & stones) for stones in (state.own, state.other))
        return "".join(square_name(*self._file_and_rank(cell)) for cell in ends)

    def _file_and_rank(self, cell: int) -> tuple[int, int]:
        return cell % self.columns, self.rows - 1 - cell // self.columns
