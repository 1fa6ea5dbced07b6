"""The bundled domains as Gymnasium environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mctsplan
import mctsplan_envs

NAMES = [
    "BubbleBreaker",
    "Clickomania",
    "FlexibleJobShop",
    "JobShop",
    "Routing",
    "Sailing",
    "SameGame",
    "TSP",
    "UncertainShop",
]
IDS = [f"mctsplan/{name}-v0" for name in NAMES]
"""The games and the other domains have tests of their own."""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_it(name):
    env = gym.make(name).unwrapped
    assert type(env) is mctsplan.ModelEnv
    check_env(env)


@pytest.mark.parametrize("name", IDS)
def test_a_frame_shows_the_move(name):
    env = gym.make(name, render_mode="rgb_array")
    _, info = env.reset(seed=0)
    before = env.render()
    env.step(info["action_mask"].argmax())
    after = env.render()
    assert (after.dtype, after.shape) == (np.uint8, before.shape)
    assert 0 < (after != before).any(axis=-1).mean() < 0.5


@pytest.mark.parametrize("name", ["mctsplan/ConnectFour-v0", "mctsplan/Sailing-v0", "mctsplan/TicTacToe-v0"])
def test_a_window_leaves_the_model_in_the_planners_reach(name, monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    with pytest.warns(UserWarning, match="HumanRendering"):
        env = gym.make(name, render_mode="human")
    with env:
        env.reset(seed=0)
        assert env.window is not None
        assert "compiled" in mctsplan.Planner(env).plan(mctsplan.Budget(simulations=10)).simulator


@pytest.mark.parametrize("seat", [0, 1])
def test_the_planner_beats_a_random_opponent_from_either_seat(seat):
    env = gym.make("mctsplan/ConnectFour-v0", seat=seat)
    for seed in range(3):
        env.reset(seed=seed)
        planner, done = mctsplan.Planner(env, budget=mctsplan.Budget(simulations=2_000), seed=0), False
        while not done:
            _, reward, done, _, _ = env.step(planner.plan().action)
        assert reward == 1


def test_sizes_and_opponents_are_keyword_arguments():
    env = gym.make("mctsplan/ConnectFour-v0", rows=2, columns=np.int8(3), connect=3, opponent=lambda state: 2)
    env.reset(seed=0)
    assert env.step(0)[0].tolist() == [[0, 0, 0], [1, 0, 2]]
    assert gym.make("mctsplan/Sailing-v0", size=4).observation_space.nvec.tolist() == [4, 4, 8, 3]


@pytest.mark.parametrize(
    ("model", "sizes", "message"),
    [
        (mctsplan_envs.Sailing, {"size": 1}, "size=1 .* from 2"),
        (mctsplan_envs.Sailing, {"size": 10**30}, "to 1000000"),
        (mctsplan_envs.Sailing, {"size": "10"}, "size='10' .* whole number"),
        (mctsplan_envs.ConnectFour, {"rows": 6.5}, "rows=6.5 .* whole number"),
        (mctsplan_envs.ConnectFour, {"columns": True}, "columns=True"),
        (mctsplan_envs.ConnectFour, {"connect": 8}, "connect=8 .* from 2 to 7"),
        (mctsplan_envs.ConnectFour, {"rows": 8, "columns": 8}, "too large.* 64.* smaller"),
    ],
)
def test_a_bad_size_is_refused(model, sizes, message):
    with pytest.raises(mctsplan.SettingError, match=message):
        model(**sizes)


def test_an_illegal_heading_wastes_time_and_an_illegal_move_is_an_error():
    env = gym.make("mctsplan/Sailing-v0")
    start, _ = env.reset(seed=0)
    observation, reward, terminated, _, _ = env.step(4)
    assert (observation.tolist(), reward, terminated) == (start.tolist(), -10, False)

    env = gym.make("mctsplan/TicTacToe-v0")
    env.reset(seed=0)
    env.step(4)
    with pytest.raises(mctsplan.ProblemError, match="4 is not legal"):
        env.step(4)


def test_only_a_blind_sample_may_be_illegal():
    env = gym.make("mctsplan/TicTacToe-v0", opponent=lambda state: 0).unwrapped
    env.reset(seed=0)
    env.action_space.seed(0)
    board = env.step(4)[0]
    blind = next(action for action in iter(env.action_space.sample, None) if action == 4)
    observation, reward, terminated, _, info = env.step(blind)
    assert (observation.tolist(), reward, terminated) == (board.tolist(), 0, False)
    assert info["action_mask"].tolist() == [0, 1, 1, 1, 0, 1, 1, 1, 1]
    with pytest.raises(mctsplan.ProblemError, match="is not legal"):
        env.step(env.action_space.sample(1 - info["action_mask"]))


def test_an_illegal_move_can_be_given_a_price():
    env = gym.make("mctsplan/TicTacToe-v0", illegal_reward=-2)
    env.reset(seed=0)
    env.step(4)
    assert env.step(4)[1:3] == (-2, False)


def test_an_episode_does_not_start_with_the_game_over():
    """The opponent wins in its first turn five times in twelve."""
    env = gym.make("mctsplan/Pig-v0", goal=1, seat=1)
    assert all(env.reset(seed=seed)[1]["action_mask"].any() for seed in range(30))
    with pytest.raises(mctsplan.SettingError, match="ended before the agent's first move"):
        gym.make("mctsplan/Clobber-v0", rows=1, columns=2, seat=1).reset()


def first_legal_game(env, seed):
    (board, info), done, reward = env.reset(seed=seed), False, 0
    while not done:
        board, reward, done, _, info = env.step(info["action_mask"].argmax())
    return board.tobytes(), reward


@pytest.mark.parametrize("opponent", ["uct", "alpha-beta", mctsplan.uct(solver=True)], ids=str)
def test_a_searching_opponent_wins_and_follows_the_seed(opponent):
    env = gym.make("mctsplan/ConnectFour-v0", opponent=opponent, simulations=500, seat=1)
    games = [first_legal_game(env, seed) for seed in (0, 1, 2, 3, 0)]
    assert games[0] == games[-1]
    assert {reward for _, reward in games} == {-1}
    assert len(set(games)) > 1 or opponent == "alpha-beta"


def test_a_planner_can_exploit_the_opponent_that_is_there():
    """Good play draws, but this opponent never blocks."""
    env = gym.make("mctsplan/TicTacToe-v0", opponent=lambda state: (~state.taken & 0o777).bit_length() - 1)
    env.reset(seed=0)
    budget = mctsplan.Budget(simulations=300)
    assert mctsplan.Planner(env, seed=0).plan(mctsplan.Budget(simulations=20_000)).proven == "draw"
    assert mctsplan.Planner(env, fast_lane=False, seed=0).plan(budget).value > 0.6


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"opponent": "utc"}, "Unknown algorithm 'utc'"),
        ({"opponent": 3}, 'opponent=3 .* "random"'),
        ({"opponent": "nrpa"}, "needs a single player"),
        ({"simulations": 0}, "simulations=0"),
        ({"seat": 2}, "seat=2"),
    ],
)
def test_a_bad_opponent_is_refused_at_once(keywords, message):
    with pytest.raises(mctsplan.MctsplanError, match=message):
        gym.make("mctsplan/ConnectFour-v0", **keywords)
