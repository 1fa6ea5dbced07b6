"""Making one result of several independent searches."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.result import Leader
from mctsplan.search.data.core import MAX, SECURE
from mctsplan.search.data.search import Settings
from mctsplan.search.engine import Engine
from mctsplan.search.report import frozen, report
from mctsplan.search.sequences.best import BestSequence

_SIZES = "nodes", "edges", "nbytes"


class TreeResult(NamedTuple):
    """What one search found."""

    found: dict[str, Any]
    reason: str
    lost: NDArray[np.bool_]
    """For each action, whether it is proven to lose."""
    sequence: NDArray[Any]
    ends: bool


def result_of(engine: Engine, reason: str) -> TreeResult:
    found, search = report(engine), engine.search
    lost = np.zeros(len(found["actions"]), bool)
    if search.settings.games.solver:
        lost = (
            engine.at_root("games.bounds")["high"][np.argsort(engine.at_root()["action"])]
            <= -search.model.stake
        )
    best = engine.active(BestSequence)
    return TreeResult(
        found, reason, lost, best.codes.copy() if best else np.empty(0), bool(best and best.ends)
    )


def share_sequence(winner: TreeResult, engine: Engine) -> None:
    if best := engine.active(BestSequence):
        best.adopt(winner.sequence, winner.ends)


def merge(results: list[TreeResult], settings: Settings, listed: bool) -> TreeResult:
    """The winner's result, with the statistics of all. It keeps its own line, tree and history."""
    fields = [result.found for result in results]
    by_best = settings.keeps_sequence
    visits = np.array([found["visits"] for found in fields]) if listed else None
    if visits is None:  # vectors differ from tree to tree
        winner = max(results, key=lambda result: result.found["value"])
        pooled: dict[str, Any] = {}
    else:
        values = _pooled_values(visits, np.array([found["q_values"] for found in fields]), by_best)
        totals, lost = visits.sum(axis=0), np.any([result.lost for result in results], axis=0)

        def merit(result: TreeResult) -> tuple[Any, ...]:
            place = result.found["history"][-1].place if result.found["history"] else 0
            if by_best:
                return (result.found["value"],)
            by_rule = (values[place], totals[place])[:: 1 if settings.final in (MAX, SECURE) else -1]
            return result.reason == "optimal", result.found["proven"] == "win", not lost[place], *by_rule

        winner = max([result for result in results if result.found["history"]] or results, key=merit)
        pooled = {"visits": frozen(totals), "q_values": frozen(values)}
        if winner.found["history"] and not (by_best or winner.found["proven"]):
            pooled["value"] = float(values[winner.found["history"][-1].place])
            if np.count_nonzero(winner.found["policy"]) > 1:
                pooled["policy"] = frozen(np.mean([found["policy"] for found in fields], axis=0))

    merged: dict[str, Any] = winner.found | pooled
    for name in ("simulations", "steps"):
        merged[name] = sum(found[name] for found in fields)
    sizes = {name: sum(getattr(found["tree"], name) for found in fields) for name in _SIZES}
    merged["tree"] = replace(merged["tree"], **sizes)
    merged["history"] = scaled_history(merged["history"], merged["simulations"], merged["value"])
    return winner._replace(found=merged)


def scaled_history(history: tuple[Leader, ...], simulations: int, value: float) -> tuple[Leader, ...]:
    """One worker's history, as if all had kept its pace."""
    if not history:
        return ()
    *earlier, last = history
    pace = simulations / max(last.simulations, 1)
    marks = (mark._replace(simulations=int(mark.simulations * pace)) for mark in earlier)
    return *marks, Leader(simulations, last.place, value)


def _pooled_values(visits: NDArray[Any], values: NDArray[Any], by_best: bool) -> NDArray[np.float64]:
    """Each takes [worker, action]."""
    totals = visits.sum(axis=0)
    if by_best:
        pooled = np.where(visits > 0, values, -math.inf).max(axis=0)
    else:
        pooled = np.where(visits > 0, visits * values, 0.0).sum(axis=0) / np.maximum(totals, 1)
    return np.where(totals > 0, pooled, math.nan)
