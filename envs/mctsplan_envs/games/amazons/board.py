"""Sets of squares on a board of up to 10×10, as pairs of words.

Each word holds five ranks. A square's place is 11 × rank + file, so that after each rank comes a bit that
stays empty, and no line wraps into the next:

    99 100 ... 108  .
          ...             the high word, from its bit 0
    55  56 ...  64  .
    -----------------
    44  45 ...  53  .
          ...             the low word
     0   1 ...   9  .

A smaller board uses the corner at 0. Shifts leave stray bits, which the set of empty squares masks out.
"""

from mctsplan import bits

Squares = tuple[int, int]

RANK, HALF = 11, 55
_HALF_MASK = (1 << HALF) - 1


def only(place: int) -> Squares:
    return (1 << place, 0) if place < HALF else (0, 1 << place - HALF)


def both(first: Squares, second: Squares) -> Squares:
    return first[0] & second[0], first[1] & second[1]


def either(first: Squares, second: Squares) -> Squares:
    return first[0] | second[0], first[1] | second[1]


def without(first: Squares, second: Squares) -> Squares:
    return first[0] & ~second[0], first[1] & ~second[1]


def count(squares: Squares) -> int:
    return bits.count(squares[0]) + bits.count(squares[1])


def nth(squares: Squares, n: int) -> int:
    """The place of the nth of these squares, counted from 0."""
    low, high = squares
    return bits.nth(low, n) if n < bits.count(low) else HALF + bits.nth(high, n - bits.count(low))


def king_steps(squares: Squares, among: Squares) -> Squares:
    """Those of `among` that are one of these squares, or next to one."""
    low, high = squares
    low, high = (low | low << 1 | low >> 1) & _HALF_MASK, (high | high << 1 | high >> 1) & _HALF_MASK
    low, high = (
        low | low << RANK | low >> RANK | high << (HALF - RANK),
        high | high << RANK | high >> RANK | low >> (HALF - RANK),
    )
    return low & among[0], high & among[1]


def queen_moves(queens: Squares, empty: Squares) -> Squares:
    """The squares that any of these queens can reach in one move. It has no branch to mispredict."""
    low, high = _along_ranks(queens[0], empty[0]), _along_ranks(queens[1], empty[1])
    for stride in (RANK - 1, RANK, RANK + 1):
        rising = _slide_up(queens[0] << stride, empty[0], stride)
        entering = queens[1] << stride | (queens[0] | rising) >> (HALF - stride)
        high |= _slide_up(entering, empty[1], stride)
        falling = _slide_down(queens[1] >> stride, empty[1], stride)
        entering = queens[0] >> stride | (queens[1] | falling) << (HALF - stride)
        low |= rising | _slide_down(entering, empty[0], stride)
        high |= falling
    return low, high


def _along_ranks(queens: int, empty: int) -> int:
    """Moves along a rank: eastwards by the carry of an addition, westwards by a Kogge-Stone fill."""
    east = (empty + (queens << 1 & empty) ^ empty) & empty
    west = queens >> 1 & empty
    for places in (1, 2, 4, 8):
        west |= west >> places & empty
        empty &= empty >> places
    return east | west


def _slide_up(first_steps: int, empty: int, stride: int) -> int:
    reached = first_steps & empty
    for _ in range(4):
        reached |= reached << stride & empty
    return reached


def _slide_down(first_steps: int, empty: int, stride: int) -> int:
    reached = first_steps & empty
    for _ in range(4):
        reached |= reached >> stride & empty
    return reached
