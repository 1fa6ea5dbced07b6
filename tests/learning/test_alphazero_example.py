"""examples/alphazero.py, at a tiny size."""

from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from mctsplan.cli.match.rating import rating_of
from mctsplan_envs import ConnectFour


@pytest.fixture
def zero(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    plt.switch_backend("agg")
    yield import_module("alphazero")
    plt.close("all")


def test_it_learns_to_tell_good_positions_from_bad(zero, capsys):
    flags = "--rounds 4 --games 24 --simulations 32 --openings 2 --strong 50"
    network = zero.main(zero.parser.parse_args(flags.split()))
    assert capsys.readouterr().out.count("in 4 games against UCT") == 4
    assert plt.imread("alphazero_curve.png").std() > 0

    # The judge is the game's own heuristic, which self-play never sees.
    game, rng = ConnectFour(), np.random.default_rng(9)
    states = [zero.random_opening(game, moves, rng) for moves in (5, 6) * 200]
    leads = np.array([game.leaf_value(state)[game.player(state)] for state in states])
    _, values = network.predict(zero.encode(np.array([game.observe(state) for state in states])))
    good = leads > np.median(leads)
    assert values[good].mean() - values[~good].mean() > 0.04


def test_targets_are_for_the_player_to_move_and_mirrored(zero, monkeypatch):
    monkeypatch.setattr(zero, "LAMBDA", 0.5)
    game = ConnectFour()
    history = [
        zero.Example(game.observe(game.position(moves)), np.eye(7)[column], value)
        for moves, column, value in (("12121", 1, 0.25), ("121212", 0, 0.5))
    ]
    inputs, policies, values = zero.as_arrays(zero.with_hindsight(history, 1.0))
    assert values.tolist() == [0.75, -0.25] * 2
    assert policies.argmax(axis=1).tolist() == [0, 1, 6, 5]
    own_discs = inputs[:, :42].reshape(-1, 6, 7).sum(axis=1)
    assert np.array_equal(own_discs, policies * [[3], [2], [3], [2]])


def test_gradients_match_finite_differences(zero):
    rng = np.random.default_rng(0)
    network = zero.Network(5, [4, 3], 3, rng)
    network.layers = [tuple(rng.normal(0, 0.5, array.shape) for array in layer) for layer in network.layers]
    inputs, policies, returns = rng.normal(size=(8, 5)), rng.dirichlet(np.ones(3), 8), rng.uniform(-1, 1, 8)

    def loss():
        priors, values = network.predict(inputs)
        return np.mean((values - returns) ** 2 - (policies * np.log(priors)).sum(axis=1))

    gradients, before = network.gradients(inputs, policies, returns), loss()
    for array, gradient in zip(network.parameters(), gradients, strict=True):
        assert gradient.any()
        for place in np.ndindex(array.shape):
            array[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-5)
            array[place] -= 1e-7


@pytest.mark.parametrize(("wins", "losses"), [(0, 20), (13, 7)])
def test_the_interval_is_that_of_a_match(zero, wins, losses):
    score, rating = (
        import_module("alphazero_curve").score_of([1] * wins + [-1] * losses),
        rating_of(wins, 0, losses),
    )
    assert np.array(score) / 100 == pytest.approx((rating.score, *rating.score_interval), abs=1e-4)
