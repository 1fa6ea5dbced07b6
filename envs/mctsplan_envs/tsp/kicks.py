"""Chained Lin–Kernighan (Martin, Otto and Felten, 1991): kick the tour, optimise it, and accept or revert."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan import Effort, Random
from mctsplan_envs.places.distances import distance
from mctsplan_envs.tsp.lin_kernighan import candidate, chain_moves
from mctsplan_envs.tsp.ring import (
    BACKWARDS,
    FORWARDS,
    NO_CITY,
    Ring,
    beside,
    city_at,
    commit,
    copy_ring,
    place_of,
    reorder,
    wrapped,
)
from mctsplan_envs.tsp.tables import MOST_MOVES, TourTables

_WALK = 25
"""The length of the random walk from one cut of a kick to the next."""
_FAR_KICKS, _LEGS_COMPARED = 0.1, 40
"""The share of kicks that cut long legs anywhere in the tour. Only these change the order of clusters."""
_START_TEMPERATURE, _MOST_ANNEALED = 2.0, 1_000
"""The first temperature, in typical legs. It is scaled down beyond so many cities, which cool too slowly."""
_UNDO_LOG_SIZE = 1 + 6 * MOST_MOVES
"""The size of the undo log: a count, and two numbers for each of up to three reversals of each move."""
_FIRST, _COUNT = 0, 1


class Queue(NamedTuple):
    """A queue of the cities whose edges have changed since a chain last started there (don't-look bits)."""

    cities: NDArray[np.int64]
    holds: NDArray[np.bool_]
    span: NDArray[np.int64]
    """_FIRST and _COUNT, in the circular `cities`."""


def shorten(model: TourTables, order: NDArray[np.int32], rng: Random, effort: Effort) -> NDArray[np.int32]:
    """The shortest tour through these cities that is found before `effort` is spent."""
    if len(order) < 3:
        return order
    ring, kept, best = new_ring(model, order), new_ring(model, order), new_ring(model, order)
    queue = Queue(np.empty(model.size, np.int64), np.zeros(model.size, np.bool_), np.zeros(2, np.int64))
    chain, cuts = np.empty((MOST_MOVES, 5), np.int64), np.empty(4, np.int64)
    for place in range(len(order)):
        _push(queue, city_at(ring, place))
    start_temperature = _START_TEMPERATURE * model.typical_leg * min(_MOST_ANNEALED / len(order), 1.0)
    change, above_best, is_kicked = 0.0, 0.0, False
    while True:  # the first descent is in the loop too, since a second call would be compiled a second time
        change -= _descend(model, ring, queue, chain, effort)
        temperature = start_temperature * (1 - effort.used)
        if is_kicked and change > model.tolerance - temperature * math.log(1 - rng.random()):
            copy_ring(kept, ring)
        else:
            copy_ring(ring, kept)
            above_best += change
            if above_best <= model.tolerance:
                copy_ring(ring, best)
                above_best = 0.0
        if len(order) == 3 or not effort.spend():
            return best.order
        _choose_cuts(model, ring, cuts, rng)
        change, is_kicked = _double_bridge(model, ring, queue, cuts), True


def _descend(model: TourTables, ring: Ring, queue: Queue, chain: NDArray[np.int64], effort: Effort) -> float:
    """Begin chains at the queue's cities until it is empty. Returns their gain."""
    total = 0.0
    while queue.span[_COUNT] and effort.spend():
        t1 = _pop(queue)
        for way in range(BACKWARDS, FORWARDS + 1 if model.symmetric else 0, 2):
            gain, moves = chain_moves(model, ring, chain, t1, beside(ring, t1, way))
            if moves:
                total += gain
                _push(queue, t1)
                for move in range(moves):
                    for end in range(5):
                        _push(queue, chain[move, end])
                break
    return total


def _choose_cuts(model: TourTables, ring: Ring, cuts: NDArray[np.int64], rng: Random) -> None:
    """Four different places, in rising order."""
    size = len(ring.order)
    city, far = city_at(ring, rng.integers(size)), rng.random() < _FAR_KICKS
    for found in range(4):
        city = _end_of_long_leg(model, ring, rng) if far else _walk(model, city, rng)
        place = place_of(ring, city)
        while _is_among(place, cuts, found):
            place = wrapped(place + 1, size)
        slot = found
        while slot > 0 and cuts[slot - 1] > place:
            cuts[slot] = cuts[slot - 1]
            slot -= 1
        cuts[slot] = place


def _walk(model: TourTables, city: int, rng: Random) -> int:
    """A random walk along candidate edges (Applegate, Cook and Rohe, 2003)."""
    for _ in range(_WALK):
        city = candidate(model, city, rng.integers(model.candidates.shape[1]))
    return city


def _end_of_long_leg(model: TourTables, ring: Ring, rng: Random) -> int:
    """Where the longest of some random legs ends."""
    end, longest = 0, -1.0
    for _ in range(_LEGS_COMPARED):
        city = city_at(ring, rng.integers(len(ring.order)))
        leg = distance(model, beside(ring, city, BACKWARDS), city)
        if leg > longest:
            end, longest = city, leg
    return end


def _is_among(place: int, cuts: NDArray[np.int64], count: int) -> bool:
    found = False
    for cut in range(count):
        found |= cuts[cut] == place
    return found


def _double_bridge(model: TourTables, ring: Ring, queue: Queue, cuts: NDArray[np.int64]) -> float:
    """Make the pieces A B C D into A D C B, which no chain can undo at once. Returns the added length."""
    added = 0.0
    for cut in range(4):
        head = city_at(ring, cuts[cut])
        tail = beside(ring, head, BACKWARDS)
        added += distance(model, tail, city_at(ring, cuts[(cut + 2) % 4])) - distance(model, tail, head)
        _push(queue, tail)
        _push(queue, head)
    commit(ring)
    reorder(ring, cuts)
    return added


def new_ring(model: TourTables, order: NDArray[np.int32]) -> Ring:
    ring = Ring(
        np.empty(len(order), np.int32), np.zeros(model.size, np.int32), np.zeros(_UNDO_LOG_SIZE, np.int64)
    )
    for place in range(len(order)):
        ring.order[place], ring.place[order[place]] = order[place], place
    return ring


def _push(queue: Queue, city: int) -> None:
    if city != NO_CITY and not queue.holds[city]:
        queue.cities[wrapped(queue.span[_FIRST] + queue.span[_COUNT], len(queue.cities))] = city
        queue.holds[city] = True
        queue.span[_COUNT] += 1


def _pop(queue: Queue) -> int:
    city = queue.cities[queue.span[_FIRST]]
    queue.holds[city] = False
    queue.span[_FIRST] = wrapped(queue.span[_FIRST] + 1, len(queue.cities))
    queue.span[_COUNT] -= 1
    return city
