"""How checkers move.

Each player numbers the points in their own way, so one's point p is the other's 25 − p:

    13 14 15 16 17 18 |     | 19 20 21 22 23 24
                      | bar |
    12 11 10  9  8  7 |  25 |  6  5  4  3  2  1   off 0

`checkers[player, point]` counts checkers. A set of points is a word with bit p for point p. A state has
`left` dice to play, which show `high` and `low`; the two are equal in a double, and when one die is left.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State, bits

Checkers = NDArray[np.int8]

OFF, BAR, CHECKERS = 0, 25, 15
PASS = 6 * BAR
LOW = 32
"""The legal moves, or options, are one word: the high die's source points, and from this bit the low's."""

OPENING_ROLLS = 15
ROLLS = [(high, low) for high in range(2, 7) for low in range(1, high)] + [(die, die) for die in range(1, 7)]
_START = {24: 2, 13: 5, 8: 3, 6: 5}


def starting_checkers() -> Checkers:
    return np.array([[_START.get(point, 0) for point in range(BAR + 1)]] * 2, np.int8)


def action_of(point: int, die: int) -> int:
    return (die - 1) * BAR + point - 1


def point_and_die(action: int) -> tuple[int, int]:
    return int(action) % BAR + 1, int(action) // BAR + 1


def held_and_free(checkers: Checkers, mover: int) -> tuple[int, int]:
    """The points where the mover has a checker, with the bar; and those where one may land."""
    held, free = (1 << BAR if checkers[mover, BAR] else 0), 0
    for point in range(1, BAR):
        held |= 1 << point if checkers[mover, point] else 0
        free |= 1 << point if checkers[1 - mover, BAR - point] < 2 else 0
    return held, free


def held_after(held: int, point: int, die: int, was_alone: bool) -> int:
    return (held ^ int(was_alone) << point | 1 << point >> die) & ~(1 << OFF)


def sources(held: int, free: int, die: int) -> int:
    """The points from which a checker can move by this die."""
    points = (1 << BAR if held >> BAR else held) & free << die
    if held >> 7:
        return points
    if held >> die:
        return points | held & 1 << die
    # All are nearer than the die, so only the farthest may bear off.
    held |= held >> 1
    held |= held >> 2
    held |= held >> 4
    return (held ^ held >> 1) & ~(1 << OFF)


def find_options(checkers: Checkers, mover: int, high: int, low: int) -> int:
    """Both dice must be played if they can be; if only either can, the high one.

    Doubles need no look ahead: however their moves are ordered, as many can be made.
    """
    held, free = held_and_free(checkers, mover)
    by_high = sources(held, free, high)
    if high == low:
        return by_high
    by_low = sources(held, free, low)
    options = rest = by_high | by_low << LOW
    while rest:
        place, rest = bits.lowest(rest), rest & rest - 1
        point, die, second = place & LOW - 1, high if place < LOW else low, low if place < LOW else high
        after = held_after(held, point, die, checkers[mover, point] == 1)
        if after and not sources(after, free, second):
            options ^= 1 << place
    return options or by_high or by_low << LOW


def option_of(state: State, action: int) -> int:
    """The bit that stands for an action among the options, or 0 if its die is not to be played."""
    point, die = point_and_die(action)
    return 1 << point if die == state.high else 1 << LOW + point if die == state.low else 0


def action_at(state: State, place: int) -> int:
    """The action that this bit of the options stands for."""
    return action_of(place & LOW - 1, state.high if place < LOW else state.low)


def move_checker(checkers: Checkers, mover: int, point: int, die: int) -> bool:
    """Return whether it hit a blot."""
    target = max(point - die, OFF)
    checkers[mover, point] -= 1
    checkers[mover, target] += 1
    if target == OFF or checkers[1 - mover, BAR - target] == 0:
        return False
    checkers[1 - mover, BAR - target] = 0
    checkers[1 - mover, BAR] += 1
    return True


def take_back(checkers: Checkers, mover: int, point: int, die: int, hit: bool) -> None:
    target = max(point - die, OFF)
    checkers[mover, point] += 1
    checkers[mover, target] -= 1
    if hit:
        checkers[1 - mover, BAR - target] = 1
        checkers[1 - mover, BAR] -= 1


def play_die(state: State, action: int) -> bool:
    """Take an action, and return whether it hit a blot. The turn is over once no option is left."""
    if action == PASS:
        return False
    mover = state.turns & 1
    point, die = point_and_die(action)
    hit = move_checker(state.checkers, mover, point, die)
    state.high = state.low = state.high + state.low - die
    state.left -= 1
    state.options = find_options(state.checkers, mover, state.high, state.low) if state.left else 0
    return hit


def set_dice(state: State, high: int, low: int) -> None:
    state.high, state.low, state.left = high, low, 4 if high == low else 2
    state.options = find_options(state.checkers, state.turns & 1, high, low)
