"""What the enhancements gain at equal time: those with published results, and each in each game."""

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from mctsplan import Budget, GameClock, Planner, ProblemError
from mctsplan.cli.match.games import Match, Side
from mctsplan.cli.match.players import SearchPlayer
from mctsplan.cli.match.rating import rating_of
from mctsplan.workers import blocks_of, run_tasks
from mctsplan_envs import GAMES
from measure import machine, score_with_interval

SOLVER = "uct:solver=true"
TUNED = f"{SOLVER},selection=ucb1-tuned"
AFRESH = f"{SOLVER},reuse=false"
RAVE = "rave=true,exploration=0,expand_after=4"
OPENING = 2
WORKERS = 2


class Duel(NamedTuple):
    game: str
    keywords: dict[str, Any]
    first: str
    second: str
    seconds: float
    """A move, or with strategies a game."""
    strategies: tuple[str, str] | None = None

    def match(self) -> Match:
        budgets = [GameClock(self.seconds, strategy) for strategy in self.strategies or ()]
        budgets = budgets or [Budget(seconds=self.seconds)] * 2
        sides = map(Side, [partial(SearchPlayer, self.first), partial(SearchPlayer, self.second)], budgets)
        return Match(GAMES[self.game](**self.keywords), *sides, opening=OPENING)


def hybrid(game: str, keywords: dict[str, Any], exploration: float, options: str, seconds: float) -> Duel:
    """Against Baier's baseline: MCTS-Solver with UCB1-Tuned."""
    baseline = f"{TUNED},exploration={exploration}"
    return Duel(game, keywords, f"{baseline},{options}", baseline, seconds)


SMALL = {"rows": 6, "columns": 6}
PUBLISHED = {
    "rave-hex": Duel("hex", {}, f"uct:{RAVE}", "uct", 0.005),
    "rave-go": Duel("go", {}, f"uct:{RAVE}", "uct", 0.005),
    "mr": hybrid("connect-four", {}, 1.3, "minimax.rollouts=2", 0.01),
    "ms": hybrid("breakthrough", SMALL, 0.8, "minimax.selection=3,minimax.after=2", 0.02),
    "ip": hybrid("othello", {}, 0.7, "minimax.priors=3,minimax.after=2,minimax.weight=5000", 0.01),
    "stop": Duel("connect-four", {}, SOLVER, SOLVER, 0.3, ("stop", "exp")),
    "stop-afresh": Duel("connect-four", {}, AFRESH, AFRESH, 0.3, ("stop", "exp")),
}

BOARDS = {
    "connect-four": {},
    "othello": {},
    "breakthrough": SMALL,
    "clobber": {},
    "catch-the-lion": {},
    "lines-of-action": {},
    "amazons": {"size": 6},
    "hex": {"size": 7},
    "go": {"size": 6},
}
ADDED = {
    "RAVE": "rave=true,exploration=0.1",
    "GRAVE": "rave.reference=50,exploration=0.1",
    "prior visits": "priors.visits=10",
    "progressive bias": "priors.bias=5",
    "progressive history": "priors.history=0.3",
    "widening": "actions.k=2,actions.alpha=0.3",
    "first-play urgency": "priors.urgency=1.8",
    "decisive moves": "rollout.decisive=true",
    "greedy rollouts": "rollout.greedy=0.9",
    "MAST": "rollout.mast=0.6",
    "last good reply": "rollout.replies=2",
    "early cut-off": "rollout.steps=4",
    "MR": "minimax.rollouts=2",
    "MS": "minimax.selection=3",
    "MB": "minimax.backup=2",
    "IR": "rollout.greedy=0.9,minimax.greedy=1",
    "IC": "minimax.cutoff=2",
    "IP": "minimax.priors=1",
    "implicit minimax": "minimax.implicit=0.4",
    "transpositions": "transpositions=true",
}
ROWS = {
    "solver": (SOLVER, "uct"),
    **{name: (f"{SOLVER},{options}", SOLVER) for name, options in ADDED.items()},
    "auto": ("auto", SOLVER),
    "auto, against alpha-beta": ("auto", "alpha-beta"),
}


def counted(results: Iterator[Any]) -> tuple[int, int, int]:
    counts = Counter(game.result for game in results)
    return counts["win"], counts["draw"], counts["loss"]


def published(names: list[str], games: int) -> None:
    print("| game | player | opponent | seconds | won, drawn, lost | score, % | overruns |")
    for duel in (PUBLISHED[name] for name in names):
        played = list(duel.match().play(games, WORKERS))
        overruns = sum(cost.overran for game in played for cost in game.costs)
        results = counted(iter(played))
        players = duel.strategies or (duel.first, duel.second)
        cells = duel.game, *players, duel.seconds, results, score_with_interval(*results), overruns
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def is_supported(duel: Duel) -> bool:
    """Asking also compiles what the duel needs."""
    if "rollout.steps" in duel.first and not hasattr(GAMES[duel.game], "leaf_value"):
        return False
    try:
        for algorithm in (duel.first, duel.second):
            Planner(GAMES[duel.game](**duel.keywords), algorithm)
    except ProblemError:
        return False
    return True


def play_cells(duels: list[Duel], games: int, places: range) -> Iterator[tuple[int, str]]:
    """A score is bold if its interval lies above 50%, and in italics if below."""
    for place in places:
        rating = rating_of(*counted(duels[place].match().play_block(range(games))))
        mark = "**" * (rating.score_interval[0] > 0.5) or "*" * (rating.score_interval[1] < 0.5)
        yield place, f"{mark}{100 * rating.score:.0f}{mark}"


def table(rows: list[str], boards: list[str], games: int, seconds: float) -> None:
    cells = {(row, game): Duel(game, BOARDS[game], *ROWS[row], seconds) for row in rows for game in boards}
    cells = {cell: duel for cell, duel in cells.items() if is_supported(duel)}
    found = run_tasks(
        partial(play_cells, list(cells.values()), games), blocks_of(len(cells)), WORKERS, lambda: None
    )
    scores = {list(cells)[place]: score for place, score in found}
    print(f"| | {' | '.join(boards)} |")
    for row in rows:
        print(f"| {row} | {' | '.join(scores.get((row, game), '') for game in boards)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["published", "table"])
    parser.add_argument("--only", nargs="+", choices=[*PUBLISHED, *ROWS], help="these duels, or rows")
    parser.add_argument("--boards", nargs="+", choices=BOARDS, default=list(BOARDS))
    parser.add_argument("--games", type=int, help="400, or 80 in the table")
    parser.add_argument("--seconds", type=float, default=0.003, help="a move, in the table")
    arguments = parser.parse_args()
    print(machine())
    if arguments.what == "published":
        published(arguments.only or list(PUBLISHED), arguments.games or 400)
    else:
        table(arguments.only or list(ROWS), arguments.boards, arguments.games or 80, arguments.seconds)


if __name__ == "__main__":
    main()
