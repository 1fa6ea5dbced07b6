"""PUCT and Gumbel, against the papers' formulas written out with plain objects, and against exact values."""

import math

import gymnasium as gym
import numpy as np
import pytest
from guided_problems import Maze, Spy, even
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan import Budget, Planner, Rollout, State, gumbel, plan_together, puct
from mctsplan_envs import GAMES

TicTacToe, ConnectFour = GAMES["tic-tac-toe"], GAMES["connect-four"]


class Node:
    def __init__(self, maze, cell):
        self.maze, self.cell, self.children = maze, cell, {}
        self.legal = np.flatnonzero(maze.allowed[cell])
        self.prior = maze.priors[cell, self.legal] / maze.priors[cell, self.legal].sum()
        self.visits, self.sums = np.zeros(len(self.legal)), np.zeros(len(self.legal))

    def completed(self):
        seen = self.visits > 0
        q = self.sums / np.maximum(self.visits, 1)
        mean = (self.prior * q)[seen].sum() / self.prior[seen].sum() if seen.any() else 0
        return np.where(
            seen, q, (self.maze.values[self.cell] + self.visits.sum() * mean) / (1 + self.visits.sum())
        )

    def sigma(self):
        q = self.completed()
        return 0.1 * (50 + self.visits.max()) * (q - q.min()) / max(np.ptp(q), 1e-8)

    def policy(self):
        odds = self.prior * np.exp(self.sigma() - self.sigma().max())
        return odds / odds.sum()

    def simulate(self, place, select):
        maze, move = self.maze, (self.cell, self.legal[place])
        if maze.ends[move]:
            later = 0.0
        elif place in self.children:
            later = self.children[place].simulate(select(self.children[place]), select)
        else:
            self.children[place], later = Node(maze, maze.targets[move]), maze.values[maze.targets[move]]
        value = maze.rewards[move] + maze.discount * later
        self.visits[place] += 1
        self.sums[place] += value
        return value


def plain_puct(maze, simulations):
    root, returns = Node(maze, 0), [maze.values[0]]

    def select(node):
        total, width = node.visits.sum() + 1, np.ptp(returns) or 1
        c = 1.25 + math.log((total + 19653) / 19652)
        return np.argmax(node.completed() + width * c * node.prior * math.sqrt(total) / (1 + node.visits))

    for _ in range(simulations):
        returns.append(root.simulate(select(root), select))
    return root


def plain_gumbel(maze, simulations, width):
    root = Node(maze, 0)
    survivors = min(width, len(root.legal))
    phases, schedule, level = max(math.ceil(math.log2(survivors)), 1), [], 0
    while len(schedule) < simulations:
        for _ in range(max(simulations // (phases * survivors), 1)):
            schedule, level = schedule + [level] * survivors, level + 1
        survivors = min(max(survivors // 2, 2), survivors)

    def best_with(visits):
        return np.argmax(np.where(root.visits == visits, np.log(root.prior) + root.sigma(), -np.inf))

    for visits in schedule[:simulations]:
        root.simulate(
            best_with(visits), lambda node: np.argmax(node.policy() - node.visits / (1 + node.visits.sum()))
        )
    return root, root.legal[best_with(root.visits.max())]


def search(maze, algorithm, simulations, **options):
    options = {"evaluator": maze.evaluate, "seed": 0} | options
    return Planner(maze, algorithm, **options).plan(Budget(simulations=simulations))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 90))
def test_puct_follows_its_formula(seed, simulations):
    maze = Maze(seed, ends=0.1, masks=True)
    result, root = search(maze, puct(), simulations), plain_puct(maze, simulations)
    assert result.actions == tuple(root.legal)
    assert result.visits.tolist() == root.visits.tolist()
    assert np.nan_to_num(result.q_values) == pytest.approx(root.sums / np.maximum(root.visits, 1))
    assert result.policy == pytest.approx(root.visits / simulations)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 90), st.integers(1, 9))
def test_gumbel_follows_its_formulas(seed, simulations, width):
    maze = Maze(seed, actions=8, ends=0.1, masks=True)
    result, (root, action) = (
        search(maze, gumbel(width=width, interior="policy"), simulations),
        plain_gumbel(maze, simulations, width),
    )
    assert result.visits.tolist() == root.visits.tolist()
    assert result.action == action
    assert result.policy == pytest.approx(root.policy(), abs=1e-5)


def test_gumbel_visits_what_mctx_does():
    mctx, jax = pytest.importorskip("mctx"), pytest.importorskip("jax")
    maze = Maze(3, actions=8)
    targets, rewards, logits, values = map(
        jax.numpy.array, (maze.targets, maze.rewards, np.log(maze.priors), maze.values)
    )

    def step(_, __, action, cell):
        after, discount = targets[cell, action], 0.9 + 0.0 * action
        answer = mctx.RecurrentFnOutput(
            reward=rewards[cell, action], discount=discount, prior_logits=logits[after], value=values[after]
        )
        return answer, after

    cells = jax.numpy.arange(10)
    roots = mctx.RootFnOutput(prior_logits=logits[cells], value=values[cells], embedding=cells)
    theirs = mctx.gumbel_muzero_policy(None, jax.random.PRNGKey(0), roots, step, 60, gumbel_scale=0.0)
    planners = [Planner(maze, "gumbel:interior=policy", evaluator=maze.evaluate) for _ in cells]
    ours = plan_together(planners, Budget(simulations=60), states=[State(cell=cell) for cell in range(10)])
    assert [result.visits.tolist() for result in ours] == theirs.search_tree.summary().visit_counts.tolist()
    assert [result.action for result in ours] == theirs.action.tolist()
    assert np.allclose([result.policy for result in ours], theirs.action_weights, atol=1e-3)


@pytest.mark.parametrize("algorithm", [puct(), puct(batch=8), gumbel(), gumbel(batch=8)], ids=str)
def test_true_values_overrule_misleading_priors(algorithm):
    regrets, misled = [], []
    for seed in range(8):
        maze = Maze(seed, ends=0.05, masks=True)
        q = maze.optimal_q()
        maze.values, maze.priors = q.max(axis=1), maze.priors + 0.2
        regrets.append(q[0].max() - q[0, search(maze, algorithm, 300).action])
        misled.append(q[0].max() - q[0, np.argmax(maze.priors[0] * maze.allowed[0])])
    assert np.mean(regrets) < 0.25 * np.mean(misled)


def test_gumbel_noise_draws_from_the_priors():
    maze = Maze(1)
    planner = Planner(maze, gumbel(noise=1, reuse=False), evaluator=maze.evaluate, seed=0)
    actions = [planner.plan(Budget(simulations=1)).action for _ in range(1_000)]
    assert np.bincount(actions, minlength=5) / 1_000 == pytest.approx(maze.priors[0], abs=0.045)


def test_dirichlet_noise_takes_its_share_of_the_priors():
    maze = Maze(1)
    maze.priors[0], maze.rewards[:], maze.values[:] = [1, 0, 0, 0, 0], 0, 0
    planner = Planner(maze, puct(noise=0.25, reuse=False), evaluator=maze.evaluate, seed=0)
    shares = [planner.plan(Budget(simulations=40)).policy[0] for _ in range(60)]
    assert np.mean(shares) == pytest.approx(0.75 + 0.25 / 5, abs=0.05)
    assert np.std(shares) > 0.02


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_temperature_draws_by_the_visits(temperature):
    maze = Maze(2)
    planner = Planner(maze, puct(5, temperature=temperature, reuse=False), evaluator=maze.evaluate, seed=0)
    results = [planner.plan(Budget(simulations=12)) for _ in range(500)]
    odds = results[0].visits ** (1 / temperature)
    assert np.count_nonzero(odds) > 2
    drawn = np.bincount([result.action for result in results], minlength=5) / 500
    assert drawn == pytest.approx(odds / odds.sum(), abs=0.06)
    assert all(result.principal_variation[0] == result.action for result in results)


@pytest.mark.parametrize("algorithm", [puct(batch=4), gumbel(batch=4)], ids=str)
@pytest.mark.parametrize("fast_lane", [True, False])
def test_the_kept_tree_is_not_evaluated_again(algorithm, fast_lane):
    spy = Spy(even(7))
    planner = Planner(ConnectFour(), algorithm, evaluator=spy, seed=0, fast_lane=fast_lane)
    first = planner.plan(Budget(simulations=200))
    planner.advance(first.action)
    spy.batches.clear()
    second = planner.plan(Budget(simulations=50))
    assert sum(spy.sizes) == 50
    assert second.visits.sum() == 50 + first.visits[first.action] - 1


@pytest.mark.parametrize("algorithm", [puct(batch=16), gumbel(batch=16)], ids=str)
def test_a_batch_holds_different_leaves(algorithm):
    spy = Spy(lambda cells: (np.ones((len(cells), 9)), np.zeros(len(cells))))
    result = Planner(Maze(0, 50_000, 9), algorithm, evaluator=spy, seed=0).plan(Budget(simulations=400))
    assert result.visits.sum() == result.simulations == sum(spy.sizes) - 1 == 400
    assert result.steps < 410
    assert max(spy.sizes) == 16
    assert np.mean(spy.sizes) > 9
    assert all(len(set(batch)) == len(batch) for batch in spy.batches)


@pytest.mark.parametrize("algorithm", [puct(), puct(batch=8), gumbel(), "auto"], ids=str)
@pytest.mark.parametrize(
    "evaluator", [even(9), lambda seen: (np.ones((len(seen), 9)), None)], ids=["values", "rollouts"]
)
def test_it_blocks_and_wins_in_a_game(algorithm, evaluator):
    game = TicTacToe()
    planner = Planner(game, algorithm, evaluator=evaluator, budget=Budget(simulations=300), seed=0)
    state = game.initial_state(None)
    for action, best in ((0, None), (4, None), (1, 2), (2, 6)):
        game.step(state, action)
        assert best is None or planner.plan(state=state).action == best


def test_one_value_is_for_the_player_to_move():
    def evaluate(boards):  # whoever holds the corner has the better game
        holder, mover = boards[:, 0, 0], 1 + np.count_nonzero(boards, axis=(1, 2)) % 2
        return None, np.where(holder == 0, 0, np.where(holder == mover, 0.5, -0.5))

    def for_both(boards):
        lead = np.array([0, 0.5, -0.5])[boards[:, 0, 0]]
        return None, np.stack([lead, -lead], axis=1)

    results = [
        Planner(TicTacToe(), "puct", evaluator=f, seed=0).plan(Budget(simulations=60))
        for f in (evaluate, for_both)
    ]
    assert results[0].action == 0
    assert results[0].value == pytest.approx(0.5)
    assert results[0].visits.tolist() == results[1].visits.tolist()


@pytest.mark.parametrize("algorithm", ["puct", "gumbel"])
def test_without_an_evaluator_the_models_priors_and_rollouts_serve(algorithm):
    game = ConnectFour()
    result = Planner(game, algorithm, seed=0).plan(Budget(simulations=20), state=game.position("44556"))
    assert result.steps > 3 * result.simulations
    assert Planner(game, algorithm).plan(Budget(simulations=1), state=game.position("12121")).action == 0


@pytest.mark.parametrize("fast_lane", [True, False])
def test_chance_is_averaged(fast_lane):
    env = gym.make("FrozenLake-v1", desc=["HSG"])
    env.reset(seed=0)
    planner = Planner(env, puct(50, depth=1), evaluator=lambda s: (None, 0 * s), seed=0, fast_lane=fast_lane)
    assert planner.plan(Budget(simulations=3_000)).q_values == pytest.approx(
        [0, 1 / 3, 1 / 3, 1 / 3], abs=0.06
    )


@pytest.mark.parametrize(
    "algorithm", [puct(samples=30, depth=1), gumbel(samples=30, width=30, batch=4, depth=1)], ids=str
)
def test_vectors_are_drawn_around_the_mean(algorithm):
    env = gym.make("Pendulum-v1")
    env.reset(seed=0)
    spin = env.unwrapped.state[1]

    def evaluate(seen):  # faster is better, and the priors lean the other way
        return (np.full((len(seen), 1), -0.5), np.full((len(seen), 1), 0.4)), 100 * (seen[:, 2] - spin)

    result = Planner(env, algorithm, evaluator=evaluate, seed=0).plan(Budget(simulations=60))
    torques = np.ravel(result.actions)
    assert torques[0] == -0.5
    assert (torques.mean(), torques.std()) == pytest.approx((-0.5, 0.4), abs=0.2)
    assert result.action[0] > np.quantile(torques, 0.7)
    assert env.action_space.contains(result.action)
    assert result.policy.sum() == pytest.approx(1)


def test_samples_on_a_bound_become_one_action():
    env = gym.make("Pendulum-v1")
    env.reset(seed=0)
    planner = Planner(env, "puct", evaluator=lambda s: ((9 + 0 * s[:, :1], 1 + 0 * s[:, :1]), 0 * s[:, 0]))
    assert np.ravel(planner.plan(Budget(simulations=30)).actions).tolist() == [2.0]


@pytest.mark.parametrize("algorithm", [puct(batch=5), gumbel(batch=5)], ids=str)
@pytest.mark.parametrize("values", [True, False])
def test_every_budget_is_kept(algorithm, values):
    def evaluate(boards):
        return np.ones((len(boards), 7)), np.zeros(len(boards)) if values else None

    planner = Planner(ConnectFour(), algorithm, evaluator=evaluate, seed=0, memory=40_000)
    for steps in (1, 2, 17, 30_000):
        planner.reset()
        result = planner.plan(Budget(steps=steps))
        assert (result.steps, result.stop_reason) == (steps, "steps")
        assert result.visits.sum() == result.simulations > 0
        assert result.tree.nbytes <= 40_000
    assert planner.plan(Budget(seconds=0.01)).stop_reason == "seconds"


def test_gumbel_halves_under_a_budget_of_steps():
    maze = Maze(0, actions=16)
    result = Planner(maze, "gumbel", evaluator=maze.evaluate).plan(Budget(steps=256))
    assert sorted(result.visits) == [4] * 8 + [12] * 4 + [28] * 2 + [60] * 2


@pytest.mark.parametrize(
    "algorithm", [puct(noise=0.3, batch=3), gumbel(noise=1), puct(rollout=Rollout(count=2))], ids=str
)
@pytest.mark.parametrize("fast_lane", [True, False])
def test_trees_grow_together_as_they_do_alone(algorithm, fast_lane):
    def evaluate(boards):
        values = np.sin((boards * np.arange(42).reshape(6, 7)).sum(axis=(1, 2)))
        return 1.0 + (boards == 0).sum(axis=1), None if algorithm.rollout.count > 1 else values

    game, spy, budget = ConnectFour(), Spy(evaluate), Budget(simulations=600 if fast_lane else 30)
    states = [game.position(moves) for moves in ("", "44", "112233", "4444")]
    teams = [
        [Planner(game, algorithm, evaluator=f, seed=seed, fast_lane=fast_lane) for seed in range(4)]
        for f in (spy, evaluate)
    ]
    for _ in range(2):
        together = plan_together(teams[0], budget, states=states)
        alone = [planner.plan(budget, state=state) for planner, state in zip(teams[1], states, strict=True)]
        assert [r.visits.tolist() for r in together] == [r.visits.tolist() for r in alone]
        assert [r.action for r in together] == [r.action for r in alone]
        assert {r.stop_reason for r in together} == {"simulations"}
    assert len(spy.batches) <= 2 * budget.simulations + 1
    assert spy.sizes[0] == 4


def test_environments_are_planned_together_and_left_alone():
    envs = [gym.wrappers.FlattenObservation(gym.make("FrozenLake-v1")) for _ in range(3)]
    seen = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)]
    futures, spy = [env.np_random.bit_generator.state for env in envs], Spy(even(4))
    planners = [Planner(env, evaluator=spy, seed=0) for env in envs]
    results = plan_together(planners, Budget(seconds=0.02), observations=seen)
    assert {result.stop_reason for result in results} == {"seconds"}
    assert np.array_equal(spy.batches[0], seen)
    assert [env.np_random.bit_generator.state for env in envs] == futures
    assert planners[0].plan(Budget(simulations=5)).simulations == 5
