"""The Game of the Amazons. A move is three actions: choose an amazon, move her, and shoot."""

import re
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, bits, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.amazons import drawing, heuristics
from mctsplan_envs.games.amazons.board import (
    HALF,
    RANK,
    Squares,
    both,
    count,
    either,
    king_steps,
    nth,
    only,
    queen_moves,
    without,
)
from mctsplan_envs.games.common.boards import square_name
from mctsplan_envs.games.common.values import by_player

_CHOOSE, _MOVE, _SHOOT = range(3)
_MARKS = ("", "-", "/")
"""What is written before the square of each phase."""
_WRITTEN_SQUARE = re.compile(r"[-/(x\s]*([a-j])(10|[1-9])\)?")


def _own(state: State) -> Squares:
    return state.own_low, state.own_high


def _theirs(state: State) -> Squares:
    return state.their_low, state.their_high


def _empty(state: State) -> Squares:
    return state.empty_low, state.empty_high


def _choices(state: State) -> Squares:
    """The squares of the legal actions. An amazon that can move can always shoot: back where she stood."""
    if state.phase == _CHOOSE:
        return king_steps(_empty(state), _own(state))
    return queen_moves(only(state.active), _empty(state))


@compiled(checked=False)
class Amazons(Game):
    """The last player to move wins. An action is phase × size² + square, with squares from a1 along ranks."""

    stake = 1.0

    def __init__(self, *, size: int = 10) -> None:
        self.size = whole_number("size", size, 4, 10)
        ranks, files = np.divmod(np.arange(self.size**2), self.size)
        self._places = np.tile(RANK * ranks + files, 3)
        self._squares = np.zeros(2 * HALF, np.int64)
        self._squares[RANK * ranks + files] = np.arange(self.size**2)
        self.action_space = spaces.Discrete(len(self._places))
        self.observation_space = spaces.Box(0, 5, (self.size, self.size), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`own` is the mover's amazons, and `active` the place of the one in mid-move."""
        last, inset = self.size - 1, (self.size - 1) // 3
        homes = [(0, inset), (inset, 0), (last - inset, 0), (last, inset)]
        white = sum(1 << RANK * rank + file for file, rank in homes)
        black = sum(1 << RANK * (last - rank) + file for file, rank in homes)
        empty = sum(1 << place for place in set(self._places.tolist())) ^ white ^ black
        state = State(mover=0, phase=_CHOOSE, active=0)
        state.own_high, state.own_low = divmod(white, 1 << HALF)
        state.their_high, state.their_low = divmod(black, 1 << HALF)
        state.empty_high, state.empty_low = divmod(empty, 1 << HALF)
        return state

    def player(self, state: State) -> int:
        return state.mover

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        (low, high), found = _choices(state), 0
        for first, places in ((0, low), (HALF, high)):
            while places:
                out[found] = self._action(state, first + bits.lowest(places))
                found, places = found + 1, bits.without_lowest(places)
        return found

    def _action(self, state: State, place: int) -> int:
        return state.phase * self.size * self.size + int(self._squares[place])

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        place = int(self._places[action])
        if state.phase == _SHOOT:
            return self._shoot(state, place)
        if state.phase == _MOVE:
            start, end = only(state.active), only(place)
            state.own_low, state.own_high = either(without(_own(state), start), end)
            state.empty_low, state.empty_high = either(without(_empty(state), end), start)
        state.phase, state.active = state.phase + 1, place
        return (0.0, 0.0), False

    def _shoot(self, state: State, place: int) -> tuple[tuple[float, float], bool]:
        own, theirs, empty = _own(state), _theirs(state), without(_empty(state), only(place))
        state.own_low, state.own_high = theirs
        state.their_low, state.their_high = own
        state.empty_low, state.empty_high = empty
        state.mover, state.phase, state.active = 1 - state.mover, _CHOOSE, 0
        if count(king_steps(theirs, empty)):
            return (0.0, 0.0), False
        return ((1.0, -1.0) if state.mover else (-1.0, 1.0)), True

    def rollout_policy(self, state: State, rng: Random) -> int:
        choices = _choices(state)
        return self._action(state, nth(choices, rng.integers(count(choices))))

    def rollout_allows(self, state: State, action: int) -> bool:
        place = int(self._places[action])
        return bool(action == self._action(state, place)) and count(both(_choices(state), only(place))) > 0

    def winning_action(self, state: State) -> int:
        """A shot that leaves the other player no step."""
        exits = king_steps(_theirs(state), _empty(state))
        if state.phase != _SHOOT or count(exits) > 1:
            return -1
        shots = both(_choices(state), exits if count(exits) else _empty(state))
        return self._action(state, nth(shots, 0)) if count(shots) else -1

    def prior(self, state: State, action: int) -> float:
        square = only(int(self._places[action]))
        own, theirs, empty = _own(state), _theirs(state), _empty(state)
        if state.phase == _CHOOSE:
            return heuristics.amazon_prior(square, empty)
        if state.phase == _MOVE:
            start = only(state.active)
            return heuristics.move_prior(square, without(own, start), theirs, either(empty, start))
        return heuristics.shot_prior(square, own, theirs, empty)

    def leaf_value(self, state: State) -> tuple[float, float]:
        value = heuristics.value(_own(state), _theirs(state), _empty(state), state.phase == _SHOOT)
        return by_player(value, state.mover)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 a white amazon, 2 a black one and 3 an arrow.

        In mid-move the active amazon is 4 until she has moved, and 5 until she has shot.
        """
        cells, places = np.full(2 * HALF, 3, np.int8), np.arange(HALF)
        for code, squares in (
            (0, _empty(state)),
            (1 + state.mover, _own(state)),
            (2 - state.mover, _theirs(state)),
        ):
            cells[np.concatenate([word >> places & 1 for word in squares]) == 1] = code
        if self.is_mid_move(state):
            cells[state.active] = 3 + state.phase
        return cells.reshape(-1, RANK)[self.size - 1 :: -1, : self.size].copy()

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state), state.mover)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state), state.mover)

    def is_mid_move(self, state: State) -> bool:
        return state.phase != _CHOOSE

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        """Such as d1-d7/g7, or the part of it that these actions make."""
        parts = (divmod(int(action), self.size**2) for action in actions)
        return "".join(_MARKS[phase] + square_name(at % self.size, at // self.size) for phase, at in parts)

    def parse_move(self, state: State, text: str) -> tuple[int, ...]:
        """Tries the squares in turn, since listing all moves would take thousands of steps."""
        written = text.strip().casefold()
        squares = _WRITTEN_SQUARE.findall(written)
        if _WRITTEN_SQUARE.sub("", written) or len(squares) != 3 - state.phase:
            raise self.illegal_move(state, text)
        trial, actions = state.copy(), []
        for letter, number in squares:
            file, rank = ord(letter) - ord("a"), int(number) - 1
            action = self._action(trial, RANK * rank + file)
            if max(file, rank) >= self.size or not self.rollout_allows(trial, action):
                raise self.illegal_move(state, text)
            self.step(trial, action)
            actions.append(action)
        return tuple(actions)
