"""Turning a finished search into a result."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.actions import Actions
from mctsplan.model.binding import Binding
from mctsplan.result import Branch, Leader, Tree
from mctsplan.search.data import BEST, MEAN, NONE, Row
from mctsplan.search.engine import Engine
from mctsplan.search.outline import take_outline

_ROW = np.dtype(Row)
_ROWS_BELOW_ROOT = 400
_LONGEST_LINE = 1_000


def report(engine: Engine, actions: Actions) -> dict[str, Any]:
    """The fields of a `SearchResult` that come from the tree."""
    search, storage, outline = engine.search, engine.storage, engine.search.outline
    assert storage
    tree, edges = search.tree, storage.arrays["edges"]
    width = int(storage.arrays["nodes"]["edge_count"][tree.root, 0])
    rows, line = np.empty(width + _ROWS_BELOW_ROOT, _ROW), np.empty(_LONGEST_LINE, np.int32)
    outline.point("rows", rows)
    outline.point("line", line)
    outline.row_room, outline.line_room = len(rows), len(line)
    take_outline.call(search.address)
    rows, line = rows[: outline.row_count], line[: outline.line_length]

    vectors = None if actions.count else storage.arrays["vectors"]
    codes = rows["action"] if vectors is None else vectors[rows["edge"]]
    order = np.argsort(codes[:width]) if vectors is None else np.arange(width)
    visits = rows["visits"][order].astype(np.int64)
    exact = search.settings.backup == MEAN
    values = rows["value"][order] if exact else _rounded(rows["value"][order])
    values[visits == 0] = math.nan
    places = np.argsort(order).tolist()
    chosen = places[outline.leader]
    value = float(values[chosen])

    variation = edges["action"][line, 0] if vectors is None else vectors[line]
    sequence = search.climb.best
    if search.settings.backup == BEST and outline.leader == search.climb.edge:
        variation = engine.scratch.best["actions" if vectors is None else "vectors"][: sequence.length]
        value = values[chosen] = float(f"{sequence.value:.8g}")

    visits.flags.writeable = values.flags.writeable = False
    options = _decoded(actions, codes[order])
    marks = engine.scratch.history[: search.progress.history_count].tolist()
    history = [
        Leader(count, places[place], mean)
        for count, place, mean in marks
        if count < search.progress.simulations
    ]
    return {
        "action": actions.decode(
            codes[outline.leader] if vectors is not None else int(codes[outline.leader])
        ),
        "value": value,
        "actions": options,
        "visits": visits,
        "q_values": values,
        "principal_variation": _decoded(actions, variation),
        "simulations": search.progress.simulations,
        "steps": search.progress.steps,
        "history": (*history, Leader(search.progress.simulations, chosen, value)),
        "tree": Tree(
            tree.node_count,
            tree.edge_count + tree.outcome_count,
            tree.deepest,
            storage.used_bytes,
            partial(_branches, rows, codes, actions),
        ),
    }


def report_random(binding: Binding) -> dict[str, Any]:
    """The same fields for a random legal action."""
    actions = binding.traits.actions
    with binding.isolated():
        binding.rewind()
        legal, chosen = binding.legal() if actions.count else [], actions.decode(binding.any_action())
    options = _decoded(actions, np.array(sorted(legal))) if legal else (chosen,)
    visits, values = np.zeros(len(options), np.int64), np.full(len(options), math.nan)
    visits.flags.writeable = values.flags.writeable = False
    return {
        "action": chosen,
        "value": math.nan,
        "actions": options,
        "visits": visits,
        "q_values": values,
        "principal_variation": (chosen,),
        "simulations": 0,
        "steps": 0,
        "history": (),
        "tree": Tree(0, 0, 0, 0, tuple),
    }


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Eight digits, which hides the discount that only breaks ties."""
    return np.array([float(f"{value:.8g}") for value in values.tolist()])


def _decoded(actions: Actions, codes: NDArray[Any]) -> tuple[Any, ...]:
    return tuple(actions.decode_each(codes.tolist() if actions.count else codes))


def _branches(rows: NDArray[Any], codes: NDArray[Any], actions: Actions) -> tuple[Branch, ...]:
    """Build the branches from the last row up: a row's children all come after it."""
    decoded = _decoded(actions, codes)
    below: dict[int, list[tuple[int, int, Branch]]] = {}

    def children(parent: int) -> tuple[Branch, ...]:
        return tuple(branch for *_, branch in sorted(below.pop(parent, []), key=lambda item: item[:2]))

    for at, (parent, _, code, player, visits, value, outcome, probability) in reversed(
        list(enumerate(rows.tolist()))
    ):
        branch = Branch(
            decoded[at],
            player,
            int(visits),
            value if visits else math.nan,
            outcome,
            probability,
            children(at),
        )
        below.setdefault(parent, []).append((outcome, code if actions.count else at, branch))
    return children(NONE)
