"""Beam search to the end of a game. Each layer keeps the distinct boards of best score plus estimate."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan import Effort, bits
from mctsplan_envs.tiles import bitboard
from mctsplan_envs.tiles.bitboard import GROUP, WORDS, Board
from mctsplan_envs.tiles.evaluation import Weights, colours_value, column_value
from mctsplan_envs.tiles.scoring import ScoreTable, end_points
from mctsplan_envs.tiles.work_limit import WorkLimit, progress

Numbers = NDArray[np.int64]

# A move is its parent's place in the layer and its cell, in one number. A candidate has its value above
# those, so that candidates compare as plain numbers.
_CELL_BITS, _MOVE_BITS = 12, 31
_MOVE_MASK = 2**_MOVE_BITS - 1
_NOTHING = -(2**62)

_LAYER_WORDS = 2**21
_SEEN_SLOTS = 2**15
_FIRST_WIDTH = 32
_SHARE_PER_SEARCH = 0.5


class Position(NamedTuple):
    """A board, its number of tiles of each colour, and its number of columns in use."""

    board: Board
    counts: Numbers
    width: int


class Layer(NamedTuple):
    """The positions at one depth of the beam, with the score that each has earned."""

    boards: NDArray[np.int64]  # [place, column, word]
    counts: NDArray[np.int64]  # [place, colour]
    widths: Numbers
    scores: Numbers


class Scratch(NamedTuple):
    """The arrays in which moves are tried."""

    board: Board
    counts: Numbers
    tried: Numbers  # [column]: the cells whose groups have been tried
    value_before: Numbers  # [column]: the value of all columns to its left


def search(
    root: Position,
    scratch: Scratch,
    table: ScoreTable,
    weights: Weights,
    length: int,
    limit: WorkLimit,
    effort: Effort,
) -> tuple[int, Numbers]:
    """Return the score and the cells of the best ending found.

    The beam's width adapts so that an ending of about `length` moves takes half of the call's remaining
    effort.
    """
    deepest = root.counts.sum() // 2
    most = _LAYER_WORDS // max(root.board.size, deepest, 128)
    layer, following = _new_layer(root, most), _new_layer(root, most)
    seen = np.zeros((_SEEN_SLOTS, 2), np.int64)
    back_pointers = np.empty((deepest, most), np.int32)  # [depth, place]: the move that led there
    best, best_depth = _NOTHING, 0
    began = progress(limit, effort)
    until = began + _SHARE_PER_SEARCH * (1 - began)
    size, beam_width, depth, trials, paid = 1, min(_FIRST_WIDTH, most), 0, 0, 0
    while size:
        candidates, trials_before = [_NOTHING], trials
        # Early moves in the saved colour would seldom be kept, so they are not tried.
        spared = weights.saved if size > 1 and 2 * depth < length else 0
        for place in range(size):
            count, ending = _expand(
                layer, place, scratch, seen, table, weights, spared, candidates, beam_width
            )
            if ending >> _MOVE_BITS > best >> _MOVE_BITS:
                best, best_depth = ending, depth
            trials += count
            due, paid = trials // limit.trials_per_step - paid, trials // limit.trials_per_step
            if due and not effort.spend(due):
                return _trace(back_pointers, best, best_depth)
        now = progress(limit, effort)
        if now > began:
            trials_left, moves = trials * (until - now) / (now - began), (trials - trials_before + 1) / size
            beam_width = min(_affordable_width(trials_left, moves, length - depth), most)
        size = _play_candidates(candidates, layer, following, scratch, table, back_pointers[depth])
        layer, following, depth = following, layer, depth + 1
    return _trace(back_pointers, best, best_depth)


def _affordable_width(trials_left: float, moves_per_board: float, layers_left: int) -> int:
    """The width that the trials allow. As the board empties, boards average half as many moves as now."""
    return max(int(trials_left / (moves_per_board * max(layers_left / 2, 4))), 1)


def _new_layer(root: Position, most: int) -> Layer:
    """A layer with the root in its first place."""
    boards = np.empty((most, len(root.board), WORDS), np.int64)
    counts = np.empty((most, len(root.counts)), np.int64)
    layer = Layer(boards, counts, np.empty(most, np.int64), np.empty(most, np.int64))
    _store(layer, 0, root, 0)
    return layer


def scratch_on(board: Board, counts: Numbers) -> Scratch:
    """Make scratch space from these arrays. A state's own are fastest, as they have no reference count."""
    tried, value_before = np.zeros(len(board), np.int64), np.zeros(len(board), np.int64)
    return Scratch(board, counts, tried, value_before)


def _store(layer: Layer, place: int, position: Position, score: int) -> None:
    board, counts, width = position
    for x in range(len(board)):
        for word in range(WORDS):
            layer.boards[place, x, word] = board[x, word]
    for colour in range(len(counts)):
        layer.counts[place, colour] = counts[colour]
    layer.widths[place], layer.scores[place] = width, score


def _load(layer: Layer, place: int, board: Board, counts: Numbers) -> None:
    for x in range(len(board)):
        for word in range(WORDS):
            board[x, word] = layer.boards[place, x, word]
    for colour in range(len(counts)):
        counts[colour] = layer.counts[place, colour]


def _expand(
    layer: Layer,
    place: int,
    scratch: Scratch,
    seen: NDArray[np.int64],
    table: ScoreTable,
    weights: Weights,
    spared: int,
    candidates: list[int],
    beam_width: int,
) -> tuple[int, int]:
    """Try and undo each move, except in the `spared` colour. Return their number, and the best that ends."""
    boards, width, score = layer.boards, layer.widths[place], layer.scores[place]
    board, counts, tried, value_before = scratch
    _load(layer, place, board, counts)
    for x in range(1, width + 1):
        tried[x] = bitboard.tiles_of(board, x, spared)
        value_before[x + 1] = value_before[x] + column_value(weights, board, x)

    trials, ending = 0, _NOTHING
    for x in range(1, width + 1):
        corners = bitboard.corners(board, x)
        while corners & ~tried[x]:
            y = bits.lowest(corners & ~tried[x])
            colour, move = bitboard.colour_at(board, x, y), place << _CELL_BITS | bitboard.cell_at(x, y)
            first, last = bitboard.mark_group(board, x, y)
            for column in range(first, last + 1):
                tried[column] |= board[column, GROUP]
            size, narrowed = bitboard.remove_marked(board, first, last, width)
            counts[colour] -= size
            first, last = max(first - 1, 1), min(last + 1, width) if narrowed == width else width

            value = score + table.points[size]
            if bitboard.has_move(board, narrowed):
                value += colours_value(weights, table, counts)
                value += value_before[first] + value_before[width + 1] - value_before[last + 1]
                for column in range(first, last + 1):
                    value += column_value(weights, board, column)
                candidate, has_room = value << _MOVE_BITS | move, len(candidates) < beam_width
                if (has_room or candidate > candidates[0]) and _is_new(seen, board, narrowed, value):
                    _push_candidate(candidates, candidate, has_room)
            else:
                ending = max(ending, value + end_points(table, counts) << _MOVE_BITS | move)

            counts[colour] += size
            for column in range(first, last + 1):
                for word in range(WORDS):
                    board[column, word] = boards[place, column, word]
            trials += 1
    return trials, ending


def _is_new(seen: NDArray[np.int64], board: Board, width: int, value: int) -> bool:
    """Whether this board is new, or was seen only with a lower value. If so, store it in the hash table."""
    key = bitboard.key(board, width)
    slot = key & _SEEN_SLOTS - 1
    if seen[slot, 0] == key and seen[slot, 1] >= value:
        return False
    seen[slot, 0], seen[slot, 1] = key, value
    return True


def _push_candidate(candidates: list[int], candidate: int, has_room: bool) -> None:
    if has_room:
        heapq.heappush(candidates, candidate)
    else:
        heapq.heapreplace(candidates, candidate)


def _play_candidates(
    candidates: list[int],
    parents: Layer,
    layer: Layer,
    scratch: Scratch,
    table: ScoreTable,
    moves: NDArray[np.int32],
) -> int:
    """Fill the layer and return its size. The best boards go first, so that more poor children are pruned."""
    if candidates[0] == _NOTHING:
        heapq.heappop(candidates)
    size, board, counts = len(candidates), scratch.board, scratch.counts
    for place in range(size - 1, -1, -1):
        moves[place] = move = heapq.heappop(candidates) & _MOVE_MASK
        parent, cell = divmod(move, 1 << _CELL_BITS)
        _load(parents, parent, board, counts)
        removed, width = bitboard.remove(board, counts, parents.widths[parent], cell)
        _store(layer, place, Position(board, counts, width), parents.scores[parent] + table.points[removed])
    return size


def _trace(back_pointers: NDArray[np.int32], ending: int, depth: int) -> tuple[int, Numbers]:
    """An ending's score and cells. With no ending, the score is below that of any game."""
    cells, move = np.zeros(depth + 1, np.int64), ending & _MOVE_MASK
    for back in range(depth, -1, -1):
        place, cells[back] = divmod(move, 1 << _CELL_BITS)
        if back:
            move = int(back_pointers[back - 1, place])
    return ending >> _MOVE_BITS, cells
