"""2048 on a bitboard."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State, bits, compiled
from mctsplan_envs.games.common.notation import at_move, move_by_word
from mctsplan_envs.games.game_2048 import drawing, network, notation
from mctsplan_envs.games.game_2048.board import (
    HIGHEST_POWER,
    ONES,
    SIDE,
    build_slides,
    empty_cells,
    open_directions,
    powers,
    slide,
)

_NAMES = "up", "right", "down", "left"
_TWO_OR_FOUR = 0.9, 0.1
_CELLS = SIDE * SIDE


@compiled(checked=False)
class Game2048(Game):
    """One player slides tiles, and equal ones merge and score. Actions: 0 up, 1 right, 2 down, 3 left."""

    players = 1

    def __init__(self, *, max_tile: int = 1 << HIGHEST_POWER) -> None:
        tiles = [1 << power for power in range(3, HIGHEST_POWER + 1)]
        if not isinstance(max_tile, int | np.integer) or max_tile not in tiles:
            raise SettingError(
                f"max_tile={max_tile!r} is not valid. Give a power of two from 8 to {1 << HIGHEST_POWER}."
            )
        self.max_tile = int(max_tile)
        self._all_max_tiles = bits.word(ONES * (self.max_tile.bit_length() - 1))
        self._even_chances = np.tri(_CELLS) / np.arange(1, _CELLS + 1)[:, None]
        self._slides, self._weights = build_slides(), network.load_weights()
        self.action_space = spaces.Discrete(len(_NAMES))
        self.observation_space = spaces.Box(0, HIGHEST_POWER, (SIDE, SIDE), np.int8)

    def initial_state(self, rng: Random) -> State:
        return State(board=self._with_new_tile(self._with_new_tile(0, rng), rng))

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count, directions = 0, self._directions(state.board)
        for direction in range(len(_NAMES)):
            out[count] = direction
            count += directions >> direction & 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        slid, points = slide(self._slides, state.board, int(action))
        if slid != state.board:
            state.board = self._with_new_tile(slid, rng)
        return float(points), not self._directions(state.board)

    def rollout_allows(self, state: State, action: int) -> bool:
        return open_directions(state.board) >> int(action) & 1 == 1

    def heuristic_action(self, state: State, rng: Random) -> int:
        """The network's best slide. It needs no random choice, as the new tiles vary rollouts."""
        return network.best_slide(self._weights, self._slides, state.board)[0]

    def leaf_value(self, state: State) -> float:
        """What the network expects of the best slide."""
        return max(network.best_slide(self._weights, self._slides, state.board)[1], 0.0)

    def _directions(self, board: int) -> int:
        """A bit for each legal action."""
        return 0 if empty_cells(board ^ self._all_max_tiles) else open_directions(board)

    def _with_new_tile(self, board: int, rng: Random) -> int:
        empty = empty_cells(board)
        count = bits.count(empty)
        place = bits.nth(empty, rng.outcome(self._even_chances[count - 1, :count]))
        return board | 1 + rng.outcome(_TWO_OR_FOUR) << place

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, and n the tile 2ⁿ."""
        return powers(state.board)

    def describe(self, state: State) -> str:
        return drawing.describe(powers(state.board))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(powers(state.board))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _NAMES[actions[0]]

    def legal_moves(self, state: State) -> dict[str, tuple[int, ...]]:
        directions = self._directions(state.board)
        return {name: (action,) for action, name in enumerate(_NAMES) if directions >> action & 1}

    def parse_move(self, state: State, text: str) -> tuple[int, ...]:
        """A direction, or its first letter."""
        return move_by_word(self, state, text)

    def position(self, text: str = "") -> State:
        """The state after a record such as "2a1 2c1 left 4d4": the first tiles, then slides and new tiles."""
        words = self.split_moves(text)
        if not words:
            return self.initial_state(Random(0))
        state = State(board=0)
        first_slide = next((at for at, word in enumerate(words) if word.isalpha()), len(words))
        for word in words[: max(first_slide, 1)]:
            state.board = notation.with_tile(state.board, word, self.max_tile // 2)
        for number, at in enumerate(range(first_slide, len(words), 2), 1):
            with at_move(number):
                self._replay(state, *words[at : at + 2])
        if not self._directions(state.board):
            raise SettingError(f"{words[-1]!r} ends the game. Give a position in which a slide is left.")
        return state

    def _replay(self, state: State, move: str, tile: str | None = None) -> None:
        if not self._directions(state.board):
            raise SettingError(f"The game is over before {move!r}. Stop sooner.")
        slid, _ = slide(self._slides, state.board, *self.parse_move(state, move))
        if tile is None:
            raise SettingError(f"No new tile follows {move!r}. Add its value and its square, such as 2d4.")
        state.board = notation.with_tile(slid, tile, 4)
