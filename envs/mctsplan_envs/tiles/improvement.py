"""Improving a game: keep its opening and search for a better ending, from later and later moves."""

import numpy as np

from mctsplan import Effort, Random
from mctsplan_envs.tiles import beam, bitboard
from mctsplan_envs.tiles.beam import Numbers, Position
from mctsplan_envs.tiles.outlook import draw_outlook
from mctsplan_envs.tiles.pace import pace_for
from mctsplan_envs.tiles.scoring import Tariff, end_points

_EXPLORING = 0.25
"""The share of a solve in which the first search keeps no opening."""
_LONGEST_STRIDE = 0.5
_RIVALRY = 0.15
"""A colour may be saved in place of one that has up to this share more tiles."""


def improved(
    start: Position, cells: Numbers, tariff: Tariff, saves: bool, rng: Random, effort: Effort
) -> Numbers:
    """A game from `start` that earns no less than `cells`. It uses up `start`."""
    position, kept, scratch = _copied(start), 0, beam.scratch_on(start.board, start.counts)
    pace = pace_for(len(cells), effort)
    stride = 0 if effort.overall < _EXPLORING else rng.integers(int(_LONGEST_STRIDE * len(cells)) + 1)
    while kept + stride < len(cells) and effort.spend():
        position, _ = _play(position, cells[kept : kept + stride], tariff)
        kept += stride
        outlook = draw_outlook(_colour_to_save(position.counts, rng) if saves else 0, rng)
        score, ending = beam.search(position, scratch, tariff, outlook, len(cells) - kept, pace, effort)
        if score >= _score(position, cells[kept:], tariff):
            cells = _joined(cells, kept, ending)
        stride = 1 + rng.integers(int(_LONGEST_STRIDE * (len(cells) - kept)) + 1)
    return cells


def _copied(position: Position) -> Position:
    return Position(position.board.copy(), position.counts.copy(), position.width)


def _play(position: Position, cells: Numbers, tariff: Tariff) -> tuple[Position, int]:
    board, counts, width = position
    points = 0
    for cell in cells:
        size, width = bitboard.remove(board, counts, width, cell)
        points += tariff.points[size]
    return Position(board, counts, width), points


def _score(position: Position, ending: Numbers, tariff: Tariff) -> int:
    end, points = _play(_copied(position), ending, tariff)
    return points + end_points(tariff, end.counts)


def _joined(cells: Numbers, kept: int, ending: Numbers) -> Numbers:
    joined = np.empty(kept + len(ending), np.int64)
    for depth in range(len(joined)):
        joined[depth] = cells[depth] if depth < kept else ending[depth - kept]
    return joined


def _colour_to_save(counts: Numbers, rng: Random) -> int:
    chosen, most = 0, 0.0
    for colour in range(1, len(counts)):
        weight = counts[colour] * rng.uniform(1, 1 + _RIVALRY)
        if weight > most:
            chosen, most = colour, weight
    return chosen
