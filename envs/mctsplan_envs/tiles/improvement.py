"""Improving a game: keep its opening and search for a better ending, from later and later moves."""

import numpy as np

from mctsplan import Effort, Random
from mctsplan_envs.tiles import beam, bitboard
from mctsplan_envs.tiles.beam import Numbers, Position
from mctsplan_envs.tiles.evaluation import random_weights
from mctsplan_envs.tiles.scoring import ScoreTable, end_points
from mctsplan_envs.tiles.work_limit import work_limit_for

_RESTART_SHARE = 0.25
"""During this first fraction of a solve, each call begins with a search from the very first move."""
_LONGEST_STRIDE = 0.5
_COUNT_NOISE = 0.15
"""Random noise on the colours' counts, as a fraction, so that a close second is sometimes saved."""


def improved(
    start: Position, cells: Numbers, table: ScoreTable, saves: bool, rng: Random, effort: Effort
) -> Numbers:
    """Return a game from `start` that earns at least as much as `cells`. It overwrites `start`."""
    position, kept, scratch = _copied(start), 0, beam.scratch_on(start.board, start.counts)
    limit = work_limit_for(len(cells), effort)
    stride = 0 if effort.overall < _RESTART_SHARE else rng.integers(int(_LONGEST_STRIDE * len(cells)) + 1)
    while kept + stride < len(cells) and effort.spend():
        position, _ = _play(position, cells[kept : kept + stride], table)
        kept += stride
        weights = random_weights(_colour_to_save(position.counts, rng) if saves else 0, rng)
        score, ending = beam.search(position, scratch, table, weights, len(cells) - kept, limit, effort)
        if score >= _score(position, cells[kept:], table):
            cells = _joined(cells, kept, ending)
        stride = 1 + rng.integers(int(_LONGEST_STRIDE * (len(cells) - kept)) + 1)
    return cells


def _copied(position: Position) -> Position:
    return Position(position.board.copy(), position.counts.copy(), position.width)


def _play(position: Position, cells: Numbers, table: ScoreTable) -> tuple[Position, int]:
    board, counts, width = position
    points = 0
    for cell in cells:
        size, width = bitboard.remove(board, counts, width, cell)
        points += table.points[size]
    return Position(board, counts, width), points


def _score(position: Position, ending: Numbers, table: ScoreTable) -> int:
    end, points = _play(_copied(position), ending, table)
    return points + end_points(table, end.counts)


def _joined(cells: Numbers, kept: int, ending: Numbers) -> Numbers:
    joined = np.empty(kept + len(ending), np.int64)
    for depth in range(len(joined)):
        joined[depth] = cells[depth] if depth < kept else ending[depth - kept]
    return joined


def _colour_to_save(counts: Numbers, rng: Random) -> int:
    chosen, most = 0, 0.0
    for colour in range(1, len(counts)):
        weight = counts[colour] * rng.uniform(1, 1 + _COUNT_NOISE)
        if weight > most:
            chosen, most = colour, weight
    return chosen
