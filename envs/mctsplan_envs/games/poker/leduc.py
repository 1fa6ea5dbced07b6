"""Leduc poker: six cards, two rounds of betting, and a card on the board."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.games.poker.game import Poker
from mctsplan_envs.games.poker.table import (
    FOLDED,
    GOING,
    NO_CARD,
    RANKS,
    SHOWN,
    move_at,
    new_hand,
    pay,
    record_action,
)

FOLD, CALL, RAISE = range(3)
_NAMES = ("fold", "check", "bet"), ("fold", "call", "raise")
_MOST_RAISES, _MOST_MOVES = 2, 8


@compiled(checked=False)
class LeducPoker(Poker):
    """Each antes a chip and gets a card. Action 0 folds, 1 checks or calls, and 2 bets or raises.

    The deck has two cards of each rank. Suits decide nothing, so a card is only its rank.
    """

    partially_observed = True
    stake = 13.0

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.MultiDiscrete([2, 3, 4] + [4] * _MOST_MOVES)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        first = FOLD if state.raises else CALL
        last = RAISE if state.raises < _MOST_RAISES else CALL
        for action in range(first, last + 1):
            out[action - first] = action
        return last + 1 - first if state.ending == GOING else 0

    def step(self, state: State, action: int, rng: Random) -> tuple[tuple[float, float], bool]:
        record_action(state, action)
        other = 1 - state.mover
        if action == FOLD:
            return pay(state, other, FOLDED)
        state.bets[state.mover] = state.bets[other]
        if action == RAISE:
            state.bets[state.mover] += 2 if state.board == NO_CARD else 4
            state.raises += 1
        if action == RAISE or (state.raises == 0 and state.mover == 0):
            state.mover = other
        elif state.board == NO_CARD:
            state.board = _draw(state.cards[0], state.cards[1], rng)
            state.mover = state.raises = 0
        else:
            return _show_down(state)
        return (0.0, 0.0), False

    def observe(self, state: State, player: int) -> tuple[int, ...]:
        """The player's seat and card, the board (3 before it is dealt), and each move's action plus 1."""
        early = move_at(state, 0), move_at(state, 1), move_at(state, 2), move_at(state, 3)
        late = move_at(state, 4), move_at(state, 5), move_at(state, 6), move_at(state, 7)
        return (player, int(state.cards[player]), state.board) + early + late  # noqa: RUF005

    def resample(self, state: State, rng: Random) -> None:
        state.cards[1 - state.mover] = _draw(state.cards[state.mover], state.board, rng)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _NAMES[int(state.raises > 0)][actions[0]]

    def with_chance(self, move: str, before: State | None, after: State) -> str:
        """A move with the board's card, if that was dealt after it."""
        is_dealt = before is not None and before.board != after.board
        return f"{move} {RANKS[after.board]}" if is_dealt else move

    def _hand_of(self, card: int) -> State:
        return new_hand(card, card, board=NO_CARD, raises=0)


def _draw(gone: int, also_gone: int, rng: Random) -> int:
    left = 5 if also_gone == NO_CARD else 4
    jack = (2 - int(gone == 0) - int(also_gone == 0)) / left
    queen = (2 - int(gone == 1) - int(also_gone == 1)) / left
    king = (2 - int(gone == 2) - int(also_gone == 2)) / left
    return rng.outcome((jack, queen, king))


def _show_down(state: State) -> tuple[tuple[float, float], bool]:
    first, second = state.cards[0], state.cards[1]
    if first == second:
        state.ending = SHOWN
        return (0.0, 0.0), True
    return pay(state, int(second == state.board or (first != state.board and second > first)), SHOWN)
