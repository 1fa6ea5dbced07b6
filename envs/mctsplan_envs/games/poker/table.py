"""What both kinds of poker keep in a state."""

import numpy as np

from mctsplan import State

RANKS = "JQK"
NO_CARD = len(RANKS)
GOING, FOLDED, SHOWN = range(3)


def new_hand(first: int, second: int, **more: int) -> State:
    """`count` moves have been made. `moves` holds each one's action plus 1 in two bits, the first lowest."""
    cards, bets = np.array([first, second], np.int64), np.ones(2, np.int64)
    return State(cards=cards, bets=bets, mover=0, moves=0, count=0, ending=GOING, **more)


def record_action(state: State, action: int) -> None:
    state.moves |= (action + 1) << 2 * state.count
    state.count += 1


def move_at(state: State, place: int) -> int:
    return state.moves >> 2 * place & 3


def pay(state: State, winner: int, ending: int) -> tuple[tuple[float, float], bool]:
    state.ending, chips = ending, float(state.bets[1 - winner])
    return ((chips, -chips) if winner == 0 else (-chips, chips)), True
