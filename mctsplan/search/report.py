"""Turning a finished search into a result."""

import copy
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.actions import Actions
from mctsplan.model.adapter import Adapter
from mctsplan.result import Branch, Leader, Tree
from mctsplan.search.core.extension import RootSummary
from mctsplan.search.core.outline import take_outline
from mctsplan.search.data.core import MAX_ROBUST, NONE, ROBUST, Row
from mctsplan.search.data.search import Search
from mctsplan.search.engine import Engine

_ROW = np.dtype(Row)
_ROWS_BELOW_ROOT = 400
_LONGEST_LINE = 1_000


def report(engine: Engine) -> dict[str, Any]:
    """The fields of a `SearchResult` that come from the tree."""
    search, storage, actions = engine.search, engine.storage, engine.adapter.traits.actions
    assert storage
    if engine.adapter.traits.hidden and not engine.at_root()["visits"].any():
        return report_random(engine.adapter)  # no state of the belief allows what the real one does
    tree, progress, outline = search.tree, search.progress, search.outline
    width = storage.arrays["tree.nodes"]["edge_count"].item(tree.root)
    rows, line = _outline(search, width)
    by_edge = (
        storage.arrays["tree.edges"]["action"][:, 0] if actions.count else storage.arrays["tree.vectors"]
    )
    codes = by_edge[rows["edge"]]

    # The root's rows come first, in the order in which they were tried. Listed actions are shown in theirs.
    # Lists are quicker here than NumPy, whose code the search has pushed out of the processor's caches.
    summary = RootSummary(outline.leader, rows["value"][:width].tolist(), by_edge[line])
    for extension in engine.extensions:
        extension.amend(summary)
    tried = codes[:width].tolist() if actions.count else codes[:width]
    counts = rows["visits"][:width].tolist()
    order = sorted(range(width), key=tried.__getitem__) if actions.count else list(range(width))
    places = sorted(range(width), key=order.__getitem__)
    chosen = places[outline.leader]
    visits = [int(counts[at]) for at in order]
    values = [summary.values[at] if count else math.nan for at, count in zip(order, visits, strict=True)]
    if summary.policy is not None:
        policy: Any = summary.policy[order]
    elif search.settings.final in (ROBUST, MAX_ROBUST) and visits[chosen] == max(visits) > 0:
        total = sum(visits)
        policy = [count / total for count in visits]
    else:  # the choice is not by visits, so they say little of merit
        policy = [float(place == chosen) for place in range(width)]

    options = tuple(actions.decode_each(sorted(tried) if actions.count else tried))
    value = values[chosen] if summary.value is None else summary.value
    marks = engine.buffers.history[: progress.history_count].tolist()
    history = [Leader(count, places[at], mean) for count, at, mean in marks if count < progress.simulations]
    size = tree.node_count, tree.edge_count + tree.outcome_count, tree.deepest, storage.used_bytes
    return {
        "action": copy.deepcopy(options[chosen]),  # an environment may change the action that it is given
        "value": value,
        "proven": engine.verdict,
        "actions": options,
        "visits": frozen(np.array(visits, np.int64)),
        "q_values": frozen(np.array(values)),
        "policy": frozen(np.array(policy)),
        "principal_variation": _decoded(actions, summary.line),
        "simulations": progress.simulations,
        "steps": progress.steps,
        "history": (*history, Leader(progress.simulations, chosen, value)),
        "tree": Tree(*size, partial(_branches, rows, codes, actions)),
    }


def _outline(search: Search, width: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The rows of the top of the tree, and the edges of the principal variation."""
    outline = search.outline
    rows, line = np.empty(width + _ROWS_BELOW_ROOT, _ROW), np.empty(_LONGEST_LINE, np.int32)
    outline.point("rows", rows)
    outline.point("line", line)
    outline.row_room, outline.line_room = len(rows), len(line)
    take_outline.call(search.address)
    return rows[: outline.row_count], line[: outline.line_length]


def report_random(adapter: Adapter) -> dict[str, Any]:
    """The same fields for a random legal action."""
    actions = adapter.traits.actions
    with adapter.isolated():
        adapter.rewind()
        legal = adapter.root_actions() if actions.count else []
        chosen = actions.decode(
            legal[adapter.interface.rng.integers(len(legal))] if legal else adapter.any_action()
        )
    options = _decoded(actions, np.array(sorted(legal))) if legal else (chosen,)
    return {
        "action": chosen,
        "value": math.nan,
        "proven": None,
        "actions": options,
        "visits": frozen(np.zeros(len(options), np.int64)),
        "q_values": frozen(np.full(len(options), math.nan)),
        "policy": frozen(np.full(len(options), 1 / len(options))),
        "principal_variation": (chosen,),
        "simulations": 0,
        "steps": 0,
        "history": (),
        "tree": Tree(0, 0, 0, 0, tuple),
    }


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _decoded(actions: Actions, codes: NDArray[Any]) -> tuple[Any, ...]:
    return tuple(actions.decode_each(codes.tolist() if actions.count else codes))


def _branches(rows: NDArray[Any], codes: NDArray[Any], actions: Actions) -> tuple[Branch, ...]:
    """Build the branches from the last row up: a row's children all come after it."""
    decoded = _decoded(actions, codes)
    below: dict[int, list[tuple[int, int, Branch]]] = {}

    def children(parent: int) -> tuple[Branch, ...]:
        return tuple(branch for *_, branch in sorted(below.pop(parent, []), key=lambda item: item[:2]))

    for at, row in reversed(list(enumerate(rows.tolist()))):
        parent, _, player, visits, value, outcome, probability = row
        value = value if visits else math.nan
        branch = Branch(decoded[at], player, int(visits), value, outcome, probability, children(at))
        below.setdefault(parent, []).append((outcome, codes[at] if actions.count else at, branch))
    return children(NONE)
