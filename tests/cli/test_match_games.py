import math
from functools import partial

import pytest
from cli_games import Lock

from mctsplan import Budget, GameClock, Planner
from mctsplan.cli.match import games
from mctsplan.cli.match.games import Match, Side
from mctsplan.cli.match.players import Choice, Player, SearchPlayer
from mctsplan.cli.match.rating import rating_of
from mctsplan_envs import ConnectFour


class Slow(Player):
    """Dials "a" for ever, and takes a second of the match's time for it."""

    now = 0.0

    def __init__(self):
        self.budgets, self.seen = [], 0

    def start(self, state):
        Slow.now += 100

    def act(self, state, budget):
        Slow.now += 1
        self.budgets.append(budget.seconds)
        return Choice(0)

    def see(self, action, state):
        self.seen += 1


@pytest.mark.parametrize(
    ("budget", "given", "overran"),
    [
        (Budget(seconds=9), [3, 4, 7] * 2, False),
        (GameClock(6), [6, 5, 4, 3, 2, 1], False),
        (GameClock(4.5), [4.5, 3.5, 2.5, 1.5, 0.5, 0], True),
    ],
)
def test_a_match_keeps_the_time(monkeypatch, budget, given, overran):
    monkeypatch.setattr(games, "perf_counter", lambda: Slow.now)
    one, other = Slow(), Slow()
    (game,) = Match(Lock(), Side(lambda *_: one, budget), Side(lambda *_: other, budget)).play(1)
    assert one.budgets == other.budgets == pytest.approx(given, abs=1e-5)
    assert (game.result, one.seen, other.seen) == ("draw", 11, 11)
    assert game.costs[0] == games.Cost(moves=2, seconds=6, overran=overran)


def test_a_searcher_keeps_its_tree(monkeypatch):
    results, plan = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda *a, **k: results.append(plan(*a, **k)) or results[-1])
    side = Side(partial(SearchPlayer, "uct"), Budget(simulations=500))
    next(Match(ConnectFour(), side, side).play(1))
    visits = [result.visits.sum() for result in results if result.simulations == 500]
    assert max(visits[:2]) <= 500 < min(visits[2:6])


def test_without_draws_the_interval_is_wilsons():
    stats = pytest.importorskip("scipy.stats")
    for wins in (0, 1, 13, 20):
        expected = stats.binomtest(wins, 20).proportion_ci(method="wilson")
        assert rating_of(wins, 0, 20 - wins).score_interval == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(("win", "draw"), [(0.5, 0.0), (0.3, 0.4), (0.05, 0.9), (0.1, 0.9), (0.9, 0.08)])
def test_the_interval_covers_the_true_score(win, draw):
    games, loss, covered = 30, max(1 - win - draw, 0), 0.0
    for wins in range(games + 1):
        for draws in range(games + 1 - wins):
            losses = games - wins - draws
            low, high = rating_of(wins, draws, losses).score_interval
            ways = math.comb(games, wins) * math.comb(games - wins, draws)
            covered += (low <= win + draw / 2 <= high) * ways * win**wins * draw**draws * loss**losses
    assert covered > 0.93


def test_draws_narrow_the_interval_but_never_close_it():
    assert rating_of(0, 100, 0).score_interval == pytest.approx((0.4815, 0.5185), abs=1e-4)


def test_elo():
    assert rating_of(10, 0, 1).elo == pytest.approx(400)
    assert rating_of(10, 0, 20, players=3).elo == pytest.approx(0, abs=1e-9)
    assert (rating_of(0, 0, 5).elo, rating_of(0, 0, 0).elo_interval) == (-math.inf, (-math.inf, math.inf))
