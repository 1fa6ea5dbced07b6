"""Making one result of several independent searches."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.result import Leader
from mctsplan.search.data import BEST, MAX, SECURE, SEQUENCE, Settings
from mctsplan.search.engine import Engine
from mctsplan.search.report import frozen, report

_SIZES = "nodes", "edges", "nbytes"


class Vote(NamedTuple):
    """What one search found."""

    found: dict[str, Any]
    reason: str
    lost: NDArray[np.bool_]
    """For each action, whether it is proven to lose."""
    sequence: NDArray[Any]
    ends: bool


def vote_of(engine: Engine, reason: str) -> Vote:
    found, search = report(engine), engine.search
    lost = np.zeros(len(found["actions"]), bool)
    if search.settings.games.solver and engine.storage:
        first, edges = engine.storage.arrays["nodes"]["first_edge"][search.tree.root, 0], engine.root_edges()
        highs = engine.storage.arrays["bounds"]["high"][first : first + len(edges), 0]
        lost = highs[np.argsort(edges["action"])] <= -search.model.stake
    best = engine.scratch.best["vectors" if search.model.dimensions else "actions"]
    return Vote(found, reason, lost, best[: search.climb.best.length].copy(), search.climb.best.ends)


def merge(votes: list[Vote], settings: Settings, listed: bool) -> Vote:
    """The winner's vote, with the statistics of all. It keeps its own line, tree and history."""
    founds = [vote.found for vote in votes]
    by_best = settings.backup == BEST or settings.final == SEQUENCE
    visits = np.array([found["visits"] for found in founds]) if listed else None
    if visits is None:  # vectors differ from tree to tree
        winner = max(votes, key=lambda vote: vote.found["value"])
        pooled: dict[str, Any] = {}
    else:
        values = _pooled_values(visits, np.array([found["q_values"] for found in founds]), by_best)
        totals, lost = visits.sum(axis=0), np.any([vote.lost for vote in votes], axis=0)

        def merit(vote: Vote) -> tuple[Any, ...]:
            place = vote.found["history"][-1].place if vote.found["history"] else 0
            if by_best:
                return (vote.found["value"],)
            by_rule = (values[place], totals[place])[:: 1 if settings.final in (MAX, SECURE) else -1]
            return vote.reason == "optimal", vote.found["proven"] == "win", not lost[place], *by_rule

        winner = max([vote for vote in votes if vote.found["history"]] or votes, key=merit)
        pooled = {"visits": frozen(totals), "q_values": frozen(values)}
        if winner.found["history"] and not (by_best or winner.found["proven"]):
            pooled["value"] = float(values[winner.found["history"][-1].place])
            if np.count_nonzero(winner.found["policy"]) > 1:
                pooled["policy"] = frozen(np.mean([found["policy"] for found in founds], axis=0))

    merged: dict[str, Any] = winner.found | pooled
    for name in ("simulations", "steps"):
        merged[name] = sum(found[name] for found in founds)
    sizes = {name: sum(getattr(found["tree"], name) for found in founds) for name in _SIZES}
    merged["tree"] = replace(merged["tree"], **sizes)
    merged["history"] = stretched(merged["history"], merged["simulations"], merged["value"])
    return winner._replace(found=merged)


def stretched(history: tuple[Leader, ...], simulations: int, value: float) -> tuple[Leader, ...]:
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
