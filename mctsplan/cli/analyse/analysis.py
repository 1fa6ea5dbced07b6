"""Searching positions, and what `analyse` reports about each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.budget import Budget
from mctsplan.cli.games.move_budget import MoveBudget, default_move_budget
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.positions import Position
from mctsplan.model.definition import copy_state
from mctsplan.planner import Planner
from mctsplan.result import Branch, SearchResult
from mctsplan.tables import as_table

_MOST_CANDIDATES = 10


class PositionResult(NamedTuple):
    """What `analyse` found in one position."""

    number: int
    """Its position in the input."""
    record: dict[str, Any]
    candidates: list[tuple[str, int, float]]
    """Moves with their visits and values: the best, and then the most visited."""


class _ActionSearch(NamedTuple):
    """The search for one action of a move."""

    state: Any
    result: SearchResult
    earned: float
    """The reward of the move's earlier actions."""
    weight: float
    """The discount that has accumulated over those actions."""

    def value_of_move(self, value: float) -> float:
        """A value of this search, as seen from the start of the move."""
        return self.earned + self.weight * float(value)


@dataclass(frozen=True)
class Analysis:
    """The positions to analyse and how to search them. It is pickled for workers."""

    game: Any
    positions: list[Position]
    algorithm: Algorithm
    budget: Budget | None
    seed: int
    with_candidates: bool

    def planner(self, first: int = 0) -> Planner:
        return Planner(self.game, self.algorithm, seed=self.seed + first)

    def search(self, block: range) -> Iterator[PositionResult]:
        planner, notation = self.planner(block.start), Notation(self.game)
        for number in block:
            planner.reset()
            searches = self._search_move(planner, notation, self.positions[number].state)
            record = {
                "moves": self.positions[number].moves,
                **_summary(notation, searches),
                "seed": self.seed,
            }
            candidates = _candidates(notation, searches, record["move"]) if self.with_candidates else []
            yield PositionResult(number, record, candidates)

    def _search_move(self, planner: Planner, notation: Notation, state: Any) -> list[_ActionSearch]:
        move_budget = MoveBudget(self.budget or default_move_budget(self.game), notation.move_length(state))
        mover, searches, earned, weight = notation.rules.player(state), [], 0.0, 1.0
        while True:
            result = planner.plan(move_budget.next_share(), state=state)
            move_budget.charge(result.simulations, result.steps, result.seconds)
            searches.append(_ActionSearch(state, result, earned, weight))
            state = copy_state(state)
            stepped = notation.try_action(state, result.action)
            if stepped.ends_move:
                return searches
            planner.advance(result.action, state)
            earned += weight * float(np.ravel(stepped.rewards)[mover])
            weight *= getattr(self.game, "discount", 1.0)

    def as_page(self, result: PositionResult) -> str:
        record = result.record
        line = record["principal_variation"]
        parts = [
            Notation(self.game).board(self.positions[result.number].state),
            f"best move {record['move']}, {_assessment(record)} for the side to move\n"
            f"principal variation: {(', ' if any(' ' in move for move in line) else ' ').join(line)}\n"
            f"{record['simulations']:,} simulations, {record['search_seconds']:.3g} s",
        ]
        if rows := [(move, f"{visits:,}", _signed(value)) for move, visits, value in result.candidates]:
            parts.append(as_table([("move", "visits", "value"), *rows], right=range(3)))
        return "\n\n".join(parts)

    def as_line(self, result: PositionResult) -> str:
        record = result.record
        return f"move {record['move']}  {_assessment(record)}  after {record['moves']}"


def _summary(notation: Notation, searches: list[_ActionSearch]) -> dict[str, Any]:
    first, last = searches[0], searches[-1]
    # With hidden state, later moves belong to other determinisations.
    later = () if notation.has_hidden_state else last.result.principal_variation[1:]
    actions = [*(search.result.action for search in searches), *later]
    line = list(notation.whole_moves(first.state, actions))
    # A win proven after part of the move holds for the position too. A loss or a draw does not, since another
    # first part might avoid it.
    won = (search for search in searches if search.result.proven == "win" and search.earned >= 0)
    proof = next(won, first)
    decisive = proof if proof.result.proven else last
    return {
        "move": line[0],
        "value": decisive.value_of_move(decisive.result.value),
        "proven": proof.result.proven,
        "principal_variation": line,
        "simulations": sum(search.result.simulations for search in searches),
        "steps": sum(search.result.steps for search in searches),
        "search_seconds": math.fsum(search.result.seconds for search in searches),
        "algorithm": first.result.algorithm,
    }


def _candidates(notation: Notation, searches: list[_ActionSearch], best: str) -> list[tuple[str, int, float]]:
    found: dict[str, tuple[str, int, float]] = {}
    for done, search in enumerate(searches):
        begun = [earlier.result.action for earlier in searches[:done]]
        for actions, branch in _whole_moves(notation, search.state, search.result.tree.branches, begun):
            name = notation.game.move_name(searches[0].state, actions)
            if name not in found or branch.visits >= found[name][1]:
                found[name] = name, branch.visits, search.value_of_move(branch.value)
    return sorted(found.values(), key=lambda row: (row[0] != best, -row[1]))[:_MOST_CANDIDATES]


def _whole_moves(
    notation: Notation, state: Any, branches: tuple[Branch, ...], begun: list[int]
) -> Iterator[tuple[list[int], Branch]]:
    """Each whole move in the top of a tree, with the branch of its last action."""
    for branch in (branch for branch in branches if branch.visits):
        after, actions = copy_state(state), [*begun, branch.action]
        if notation.try_action(after, branch.action).ends_move:
            yield actions, branch
        else:
            yield from _whole_moves(notation, after, branch.children, actions)


def _assessment(record: dict[str, Any]) -> str:
    return f"value {_signed(record['value'])}" + f" (a proven {record['proven']})" * bool(record["proven"])


def _signed(value: float) -> str:
    return f"{round(value, 3) + 0.0:+.3f}".replace("+nan", "-")
