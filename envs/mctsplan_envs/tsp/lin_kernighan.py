"""Lin and Kernighan's variable-depth search, with a 3-opt move as its step (Helsgaun, 2000).

A move takes the edges (t1, t2), (t3, t4) and (t5, t6) out of the tour, and puts (t2, t3), (t4, t5) and
(t6, t1) in. If it does not shorten the tour, the next move takes (t6, t1) out again. Every edge is priced
from its even end to its odd end, which is the direction of travel when distances are asymmetric. Then only
the one kind of move that turns no piece round is made.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import distance
from mctsplan_envs.tsp.ring import (
    BACKWARDS,
    FORWARDS,
    NO_CITY,
    Ring,
    beside,
    commit,
    exchange,
    place_of,
    reorder,
    steps,
    undo,
)
from mctsplan_envs.tsp.tables import TourTables

Move = tuple[int, int, int, int]
"""t3, t4, t5 and t6. In a 2-opt move t5 is NO_CITY and t6 is t4."""


def candidate(model: TourTables, city: int, rank: int) -> Any:
    """A candidate as an int64, like every other city.

    Another type would make numba compile functions again.
    """
    return np.int64(model.candidates[city, rank])


def cost(model: TourTables, a: int, b: int) -> float:
    """The reduced cost: the distance minus both ends' potentials. These cancel in any change to a tour."""
    if model.symmetric:
        return distance(model, a, b)
    return distance(model, a, b) - model.leaving[a] - model.entering[b]


def chain_moves(
    model: TourTables, ring: Ring, chain: NDArray[np.int64], t1: int, t2: int
) -> tuple[float, int]:
    """Shorten the tour by moves that begin by taking out (t1, t2), or leave it as it was.

    Returns the gain and the number of moves kept. `chain` is [move, 5]: it receives their t2 to t6.
    """
    gain = cost(model, t2, t1)
    commit(ring)
    for made in range(model.chain_length):
        gain, move = _best_move(model, ring, chain, made, t1, t2, gain)
        t3, t4, t5, t6 = move
        if t3 == NO_CITY:
            break
        closed = gain - cost(model, t6, t1)
        _make_move(ring, t1, t2, move)
        chain[made, 0], chain[made, 1], chain[made, 2], chain[made, 3], chain[made, 4] = t2, t3, t4, t5, t6
        if closed > model.tolerance:
            return closed, made + 1
        t2 = t6
    undo(ring)
    return 0.0, 0


def _best_move(
    model: TourTables, ring: Ring, chain: NDArray[np.int64], made: int, t1: int, t2: int, gain: float
) -> tuple[float, Move]:
    """The first move that shortens the tour, or else the one with most gain before (t6, t1) is put in."""
    way = FORWARDS if beside(ring, t1, FORWARDS) == t2 else BACKWARDS
    most, best = -np.inf, (NO_CITY, NO_CITY, NO_CITY, NO_CITY)
    for rank in range(model.candidates.shape[1]):
        t3, g1 = candidate(model, t2, rank), gain - model.candidate_costs[t2, rank]
        if g1 <= model.tolerance:
            break
        to_t3 = steps(ring, t2, t3, way)
        if t3 == t1 or to_t3 == 1:
            continue
        for side4 in range(-1 if model.symmetric else 1, 2, 2):
            t4 = beside(ring, t3, side4 * way)
            g2 = g1 + cost(model, t4, t3)
            if side4 < 0 and g2 - cost(model, t4, t1) > model.tolerance:
                return g2, (t3, t4, NO_CITY, t4)
            for next_rank in range(model.candidates.shape[1]):
                t5 = candidate(model, t4, next_rank)
                g3 = g2 - model.candidate_costs[t4, next_rank]
                if g3 <= model.tolerance:
                    break
                first, last = _sides_of_t6(model, steps(ring, t2, t5, way), to_t3, side4, t5 == t1)
                for side6 in range(first, last + 1, 2):
                    t6 = beside(ring, t5, side6 * way)
                    g4 = g3 + cost(model, t6, t5)
                    if g4 - cost(model, t6, t1) > model.tolerance:
                        return g4, (t3, t4, t5, t6)
                    if g4 > most and not (_put_in(chain, made, t5, t6) or _put_in(chain, made, t3, t4)):
                        most, best = g4, (t3, t4, t5, t6)
    return most, best


def _sides_of_t6(model: TourTables, to_t5: int, to_t3: int, side4: int, t5_is_t1: bool) -> tuple[int, int]:
    """The first and last side of t5 (−1 before it, 1 after) on which t6 closes a tour; or (1, −1)."""
    if side4 < 0:  # t4 … t2 t3 … t1 is a path, and t6 lies towards t4 on it
        if t5_is_t1 or to_t3 - 2 <= to_t5 <= to_t3:
            return 1, -1
        return (1, 1) if to_t5 < to_t3 else (-1, -1)
    if to_t5 >= to_t3:  # t2 … t3 is a cycle, which (t5, t6) must open
        return 1, -1
    return (-1 if model.symmetric and to_t5 > 0 else 1), 1


def _put_in(chain: NDArray[np.int64], made: int, a: int, b: int) -> bool:
    """Whether an earlier move of the chain added this edge. Removing it again could cycle."""
    for move in range(made):
        for end in range(0, 4, 2):
            c, d = chain[move, end], chain[move, end + 1]
            if (a == c and b == d) or (a == d and b == c):
                return True
    return False


def _make_move(ring: Ring, t1: int, t2: int, move: Move) -> None:
    """Each call is inlined, so having only one of each helper shortens compiling."""
    t3, t4, t5, t6 = move
    way = FORWARDS if beside(ring, t1, FORWARDS) == t2 else BACKWARDS
    if t4 != beside(ring, t3, way):
        exchanges = (t1, t2, t4, t3), (t1, t4, t6, t5)
    elif t6 != beside(ring, t5, way):
        exchanges = (t1, t2, t6, t5), (t2, t5, t3, t4)
    else:
        a, b, c = (t2, t6, t4) if way == FORWARDS else (t3, t5, t1)
        reorder(ring, (place_of(ring, a), place_of(ring, b), place_of(ring, c)))
        return
    for index in range(1 if t5 == NO_CITY else 2):
        a, b, c, d = exchanges[index]
        exchange(ring, a, b, c, d)
