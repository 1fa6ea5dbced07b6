"""The speed of a user's own UCB1, against the bundled one."""

import math
from functools import partial
from time import perf_counter

import mctsplan
from mctsplan import Budget, Planner
from mctsplan_envs import GAMES
from measure import machine, race

SIMULATIONS = 10_000


class PythonUcb(mctsplan.Selection):
    def score(self, node: mctsplan.Node, edge: mctsplan.Edge, rng: mctsplan.Random) -> float:
        return edge.value + 0.7 * math.sqrt(math.log(node.visits) / edge.visits)


@mctsplan.compiled
class Ucb(PythonUcb):
    pass


def rate(game: str, selection: mctsplan.Selection | str, seed: int) -> float:
    planner = Planner(GAMES[game](), mctsplan.uct(selection=selection), seed=seed)
    started = perf_counter()
    planner.plan(Budget(simulations=SIMULATIONS))
    return SIMULATIONS / (perf_counter() - started)


if __name__ == "__main__":
    print(machine())
    print("| work | simulations a second | with ours | ratio | rounds |")
    for game in ("othello", "connect-four"):
        for title, rule, rounds in (("compiled", Ucb(), 60), ("in Python", PythonUcb(), 8)):
            race(f"{game}, {title}", partial(rate, game, rule), partial(rate, game, "ucb1"), rounds)
