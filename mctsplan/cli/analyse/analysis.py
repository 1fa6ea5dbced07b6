"""Searching positions, and what `analyse` reports about each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.algorithms.options import Algorithm
from mctsplan.budget import Budget
from mctsplan.cli.common.output import as_table
from mctsplan.cli.games.allowance import Allowance, usual_budget
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.positions import Position
from mctsplan.model.definition import copy_state
from mctsplan.planner import Planner
from mctsplan.result import Branch, SearchResult

_MOST_CANDIDATES = 10


class Verdict(NamedTuple):
    place: int
    """Of the position, among those given."""
    record: dict[str, Any]
    candidates: list[tuple[str, int, float]]
    """Moves with their visits and values: the best, and then the most visited."""


class _Stage(NamedTuple):
    """The search for one action of a move."""

    state: Any
    result: SearchResult
    earned: float
    """By the move's earlier actions."""
    weight: float
    """What the discount leaves of a reward here."""

    def worth(self, value: float) -> float:
        """A value of this search, as seen from the start of the move."""
        return self.earned + self.weight * float(value)


@dataclass(frozen=True)
class Analysis:
    game: Any
    positions: list[Position]
    algorithm: Algorithm
    budget: Budget | None
    seed: int
    with_candidates: bool

    def planner(self, first: int = 0) -> Planner:
        return Planner(self.game, self.algorithm, seed=self.seed + first)

    def search(self, block: range) -> Iterator[Verdict]:
        planner, notation = self.planner(block.start), Notation(self.game)
        for place in block:
            planner.reset()
            stages = self._search_move(planner, notation, self.positions[place].state)
            record = {"moves": self.positions[place].moves, **_findings(notation, stages), "seed": self.seed}
            candidates = _candidates(notation, stages, record["move"]) if self.with_candidates else []
            yield Verdict(place, record, candidates)

    def _search_move(self, planner: Planner, notation: Notation, state: Any) -> list[_Stage]:
        allowance = Allowance(self.budget or usual_budget(self.game), notation.move_length(state))
        mover, stages, earned, weight = notation.rules.player(state), [], 0.0, 1.0
        while True:
            result = planner.plan(allowance.next_share(), state=state)
            allowance.charge(result.simulations, result.steps, result.seconds)
            stages.append(_Stage(state, result, earned, weight))
            state = copy_state(state)
            stepped = notation.try_action(state, result.action)
            if stepped.ends_move:
                return stages
            planner.advance(result.action, state)
            earned += weight * float(np.ravel(stepped.rewards)[mover])
            weight *= getattr(self.game, "discount", 1.0)

    def as_page(self, verdict: Verdict) -> str:
        record = verdict.record
        line = record["principal_variation"]
        parts = [
            Notation(self.game).board(self.positions[verdict.place].state),
            f"best move {record['move']}, {_assessment(record)} for the side to move\n"
            f"principal variation: {(', ' if any(' ' in move for move in line) else ' ').join(line)}\n"
            f"{record['simulations']:,} simulations, {record['search_seconds']:.3g} s",
        ]
        if rows := [(move, f"{visits:,}", _signed(value)) for move, visits, value in verdict.candidates]:
            parts.append(as_table([("move", "visits", "value"), *rows], str.rjust))
        return "\n\n".join(parts)

    def as_line(self, verdict: Verdict) -> str:
        record = verdict.record
        return f"move {record['move']}  {_assessment(record)}  after {record['moves']}"


def _findings(notation: Notation, stages: list[_Stage]) -> dict[str, Any]:
    first, last = stages[0], stages[-1]
    later = () if notation.hides else last.result.principal_variation[1:]  # those belong to other deals
    actions = [*(stage.result.action for stage in stages), *later]
    line = list(notation.whole_moves(first.state, actions))
    # A win after part of the move is the position's too. A loss or a draw there may be that part's fault.
    won = (stage for stage in stages if stage.result.proven == "win" and stage.earned >= 0)
    proof = next(won, first)
    judge = proof if proof.result.proven else last
    return {
        "move": line[0],
        "value": judge.worth(judge.result.value),
        "proven": proof.result.proven,
        "principal_variation": line,
        "simulations": sum(stage.result.simulations for stage in stages),
        "steps": sum(stage.result.steps for stage in stages),
        "search_seconds": math.fsum(stage.result.seconds for stage in stages),
        "algorithm": first.result.algorithm,
    }


def _candidates(notation: Notation, stages: list[_Stage], best: str) -> list[tuple[str, int, float]]:
    found: dict[str, tuple[str, int, float]] = {}
    for number, stage in enumerate(stages):
        begun = [earlier.result.action for earlier in stages[:number]]
        for actions, branch in _endings(notation, stage.state, stage.result.tree.branches, begun):
            name = notation.game.move_name(stages[0].state, actions)
            if name not in found or branch.visits >= found[name][1]:
                found[name] = name, branch.visits, stage.worth(branch.value)
    return sorted(found.values(), key=lambda row: (row[0] != best, -row[1]))[:_MOST_CANDIDATES]


def _endings(
    notation: Notation, state: Any, branches: tuple[Branch, ...], begun: list[int]
) -> Iterator[tuple[list[int], Branch]]:
    """Each whole move in the top of a tree, with the branch of its last action."""
    for branch in (branch for branch in branches if branch.visits):
        after, actions = copy_state(state), [*begun, branch.action]
        if notation.try_action(after, branch.action).ends_move:
            yield actions, branch
        else:
            yield from _endings(notation, after, branch.children, actions)


def _assessment(record: dict[str, Any]) -> str:
    return f"value {_signed(record['value'])}" + f" (a proven {record['proven']})" * bool(record["proven"])


def _signed(value: float) -> str:
    return f"{round(value, 3) + 0.0:+.3f}".replace("+nan", "-")
