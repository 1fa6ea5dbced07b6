"""ISMCTS in Kuhn and Leduc poker: chips won against other players, and exploitability. Needs OpenSpiel.

A player's policy is tabulated by searching each information state several times. OpenSpiel then walks its own
game for the exact value of two tables, seats swapped, and for the best response to one. An interval is over
independent tables. Few searches make a table noisy, which raises its exploitability.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyspiel

from mctsplan import Budget, Planner
from mctsplan_envs import GAMES
from measure import machine, mean_with_interval

PLAYERS = "determinised", "ismcts:view=own", "ismcts:view=each", "auto"
SUITS = {"kuhn-poker": 1, "leduc-poker": 2}
Table = dict[str, list[tuple[int, float]]]


def decisions(state: Any) -> Iterator[Any]:
    if state.is_player_node():
        yield state
    for action in state.legal_actions():
        yield from decisions(state.child(action))


def record_of(state: Any, suits: int) -> str:
    """What the mover knows, in the notation of the bundled game."""
    history, words, owes = state.full_history(), [], False
    for step in history[2:]:
        if step.player < 0:
            words.append("JQK"[step.action // suits])
        elif step.action == suits:  # the number of a bet in either game
            words.append("raise" if owes else "bet")
            owes = True
        else:
            words.append("call" if owes else "check")
            owes = False
    return " ".join(["JQK"[history[state.current_player()].action // suits], *words])


class Study:
    def __init__(self, name: str) -> None:
        self.game, self.peer = GAMES[name](), pyspiel.load_game(name.replace("-", "_"))
        states = {s.information_state_string(): s for s in decisions(self.peer.new_initial_state())}
        self._records = {key: record_of(state, SUITS[name]) for key, state in states.items()}
        self._positions = {record: self.game.position(record) for record in self._records.values()}
        self.uniform: Table = {
            key: [(action, 1 / len(state.legal_actions())) for action in state.legal_actions()]
            for key, state in states.items()
        }

    def tabulate(self, planner: Planner, searches: int) -> Table:
        shares = {}
        for record, position in self._positions.items():
            chosen = [planner.plan(state=position).action for _ in range(searches)]
            shares[record] = np.bincount(chosen, minlength=self.game.action_space.n) / searches
        return {
            key: [(action, shares[self._records[key]][action]) for action, _ in row]
            for key, row in self.uniform.items()
        }

    def chips(self, own: Table, other: Table) -> float:
        policies, start = (
            [pyspiel.TabularPolicy(own), pyspiel.TabularPolicy(other)],
            self.peer.new_initial_state(),
        )
        first = pyspiel.expected_returns(start, policies, -1, True)[0]
        return (first + pyspiel.expected_returns(start, policies[::-1], -1, True)[1]) / 2

    def exploitability(self, table: Table) -> float:
        return pyspiel.exploitability(self.peer, table)


def report(name: str, simulations: int, tables: int, searches: int) -> None:
    study, budget = Study(name), Budget(simulations=simulations)
    print(f"| {name} | random | 0 | | {study.exploitability(study.uniform):.3f} | exact |", flush=True)
    baselines: list[Table] = []
    for place, player in enumerate(PLAYERS):
        planners = [
            Planner(study.game, player, budget=budget, seed=place * tables + n) for n in range(tables)
        ]
        own = [study.tabulate(planner, searches) for planner in planners]
        cells = [
            f"auto ({planners[0].plan().algorithm})" if player == "auto" else player,
            mean_with_interval([study.chips(table, study.uniform) for table in own]),
            mean_with_interval(list(map(study.chips, own, baselines))) if baselines else "",
            mean_with_interval(list(map(study.exploitability, own))),
        ]
        print(f"| {name} | {' | '.join(cells)} | {tables} |", flush=True)
        baselines = baselines or own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=1_000, help="for each search")
    parser.add_argument("--tables", type=int, default=8, help="for each player; at least 4")
    parser.add_argument("--searches", type=int, default=12, help="of each information state, for each table")
    arguments = parser.parse_args()
    print(machine("open-spiel"))
    print(f"Chips a hand. {arguments.simulations:,} simulations, {arguments.searches} searches a state.\n")
    print("| Game | Player | Against random | Against determinised | Exploitability | Tables |")
    print("| --- " * 6 + "|")
    for name in SUITS:
        report(name, arguments.simulations, arguments.tables, arguments.searches)


if __name__ == "__main__":
    main()
