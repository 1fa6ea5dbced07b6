"""A tour as a circular array, changed only by reversing stretches of it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FORWARDS, BACKWARDS = 1, -1
NO_CITY = -1


class Ring(NamedTuple):
    """A tour in the array representation, with a log for undoing changes."""

    order: NDArray[np.int32]
    """[place]: the city there."""
    place: NDArray[np.int32]
    """[city]: its place."""
    undo_log: NDArray[np.int64]
    """The count of numbers that follow, and then the first place and the length of each reversal."""


# With unsigned indices, the compiler omits its test for negative ones.
def city_at(ring: Ring, place: int) -> Any:
    return np.int64(ring.order[np.uint64(place)])


def place_of(ring: Ring, city: int) -> Any:
    return np.int64(ring.place[np.uint64(city)])


def wrapped(place: int, size: int) -> int:
    """`place % size`, without a division, for a place less than one turn out."""
    return place + size if place < 0 else place - size if place >= size else place


def beside(ring: Ring, city: int, way: int) -> int:
    return city_at(ring, wrapped(place_of(ring, city) + way, len(ring.order)))


def steps(ring: Ring, start: int, end: int, way: int) -> int:
    """How far it is from one city to another, going that way."""
    return wrapped((place_of(ring, end) - place_of(ring, start)) * way, len(ring.order))


def exchange(ring: Ring, a: int, b: int, c: int, d: int) -> None:
    """A 2-opt move: a b … c d becomes a c … b d. The tour may come to run the other way."""
    size = len(ring.order)
    if beside(ring, a, FORWARDS) != b:
        b, c, d = c, b, a
    length = wrapped(place_of(ring, c) - place_of(ring, b), size) + 1
    _reverse(ring, place_of(ring, b if 2 * length <= size else d), min(length, size - length))


def reorder(ring: Ring, cuts: Any) -> None:
    """Cut before each place, and join the pieces in the opposite order, none turned round.

    `cuts` follow one another round the ring. Three make an or-opt move, four a double bridge.
    """
    size, count = len(ring.order), len(cuts)
    longest, most = 0, 0
    for piece in range(count):
        length = wrapped(cuts[(piece + 1) % count] - cuts[piece], size)
        if length > most:
            longest, most = piece, length
    for piece in range(count):
        if piece != longest:
            _reverse(ring, cuts[piece], wrapped(cuts[(piece + 1) % count] - cuts[piece], size))
    _reverse(ring, cuts[(longest + 1) % count], size - most)


def commit(ring: Ring) -> None:
    ring.undo_log[0] = 0


def undo(ring: Ring) -> None:
    """Go back to the last `commit`."""
    for entry in range(ring.undo_log[0], 0, -2):
        _turn_round(ring, ring.undo_log[entry - 1], ring.undo_log[entry])
    commit(ring)


def copy_ring(source: Ring, target: Ring) -> None:
    for place in range(len(source.order)):
        target.order[place] = source.order[place]
    for city in range(len(source.place)):
        target.place[city] = source.place[city]


def _reverse(ring: Ring, first: int, length: int) -> None:
    entry = ring.undo_log[0] = ring.undo_log[0] + 2
    ring.undo_log[entry - 1], ring.undo_log[entry] = first, length
    _turn_round(ring, first, length)


def _turn_round(ring: Ring, first: int, length: int) -> None:
    order, place, size = ring.order, ring.place, len(ring.order)
    low, high, swaps = first, wrapped(first + length - 1, size), length // 2
    while swaps > 0:
        run = min(swaps, size - low, high + 1)  # until either end wraps round
        for offset in range(run):
            i, j = np.uint64(low + offset), np.uint64(high - offset)
            a, b = order[i], order[j]
            order[i], order[j] = b, a
            place[np.uint32(a)], place[np.uint32(b)] = j, i
        low, high, swaps = wrapped(low + run, size), wrapped(high - run, size), swaps - run
