"""The search's values against dynamic programming and closed forms."""

import itertools

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan import Budget, Planner, State
from toy_problems import (
    CertainTable,
    Chain,
    CompiledTable,
    Corridor,
    PythonGame,
    Table,
    TableGame,
    Walker,
    started,
)

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds = st.integers(0, 10_000)


def graph(**options):
    return mctsplan.uct(backup="bellman", transpositions=True, **options)


def search(problem, algorithm, seed=0, **budget):
    return Planner(problem, algorithm, seed=seed).plan(Budget(**budget))


@quick
@given(seeds, st.integers(1, 12), st.sampled_from([1.0, 0.9]))
def test_a_graph_with_cycles_and_explicit_chance_gives_the_exact_values(seed, horizon, discount):
    model = CompiledTable(seed, states=8, discount=discount)
    result = search(model, graph(depth=horizon), steps=20_000)
    assert result.q_values == pytest.approx(model.q_values(horizon)[0], abs=1e-5)
    assert result.action == result.q_values.argmax()


@quick
@given(seeds, st.integers(2, 4))
def test_each_player_in_a_graph_serves_their_own_return(seed, players):
    model = TableGame(seed, states=9, players=players, acyclic=True)
    result = search(model, graph(), steps=20_000)
    assert result.q_values == pytest.approx(model.q_values(9)[0], abs=1e-5)


def test_sampled_chance_converges_to_the_exact_values():
    class Sampled(Table):
        def step(self, state, action, rng):
            rewards, done = self.move(state, action, int(rng.random() > self.chances[state.at, action, 0]))
            return rewards[0], done

    model = Sampled(3, discount=0.8)
    result = search(model, graph(), steps=40_000)
    assert result.simulator == "Python model"
    assert result.q_values == pytest.approx(model.q_values(100)[0], abs=0.15)


@pytest.mark.parametrize("kind", [CompiledTable, Table])
def test_a_rare_explicit_outcome_is_weighed_though_sampling_would_miss_it(kind):
    model = kind(states=2, actions=2)
    model.targets[:], model.chances[0] = 1, [1 - 1e-6, 1e-6]
    model.rewards[0, :, :, 0] = [[1.0, -1e7], [0.0, 0.0]]
    result = search(model, graph(), steps=100)
    assert result.q_values == pytest.approx([-9, 0], abs=1e-4)


@pytest.mark.parametrize(
    "algorithm", ["uct", "uct:selection=ucb1-tuned", "uct:transpositions=true", "dpw", "uct:backup=bellman"]
)
@pytest.mark.parametrize(("kind", "players"), [(CompiledTable, 1), (TableGame, 3)])
def test_a_tree_converges_to_the_optimal_value(algorithm, kind, players):
    if algorithm == "dpw":
        algorithm = "dpw:outcomes.k=4,outcomes.alpha=0.5"  # room for every outcome
    errors = []
    for seed in range(8):
        model = kind(seed, players=players, acyclic=True)
        errors.append(search(model, algorithm, simulations=600_000).value - model.q_values(6)[0].max())
    assert np.abs(errors).mean() < 0.05


@pytest.mark.parametrize("kind", [CompiledTable, Table])
def test_flat_search_values_random_play_and_samples_evenly(kind):
    model = kind(1, discount=0.9)
    result = search(model, "flat:depth=4", simulations=9_000)
    assert result.visits.tolist() == [3_000] * 3
    assert result.q_values == pytest.approx(model.q_values(4, uniform=True)[0], abs=0.12)
    assert not any(branch.children for branch in result.tree.branches)


def test_flat_search_with_ucb1_prefers_the_best_arm():
    model = CompiledTable(1)
    result = search(model, "flat:selection=ucb1,depth=1", simulations=9_000)
    assert result.visits[model.q_values(1)[0].argmax()] > 6_000


class Guess:
    """Take 0.7, or see a coin and then name it for 1. Only a policy that looks can win the 1."""

    action_space = spaces.Discrete(2)

    def initial_state(self, rng):
        return State(coin=-1)

    def step(self, state, action, rng):
        if state.coin >= 0:
            return float(action == state.coin), True
        state.coin = rng.integers(2)
        return (0.0, False) if action else (0.7, True)


@pytest.mark.parametrize(("algorithm", "action"), [("open-loop", 0), ("uct", 1), ("dpw", 1), ("auto", 1)])
def test_open_loop_finds_the_best_sequence_and_the_others_the_best_policy(algorithm, action):
    assert search(Guess(), algorithm, simulations=4_000).action == action


@pytest.mark.parametrize("kind", [TableGame, PythonGame])
def test_open_loop_keeps_to_masks_and_movers_that_depend_on_chance(kind):
    for seed in range(5):  # the model raises on an illegal action
        result = search(kind(seed, players=2), "open-loop:depth=8", simulations=500)
        assert result.visits.sum() == 500


@quick
@given(seeds, st.sampled_from(["open-loop:backup=best,depth=5", "uct:backup=best,depth=5"]))
def test_the_best_sequence_is_the_one_that_brute_force_finds(seed, algorithm):
    model = CertainTable(seed, states=30)

    def total(actions):
        state, earned = State(at=0), 0.0
        for action in actions:
            if not model.allowed[state.at, action]:
                return -np.inf
            reward, done = model.step(state, action)
            earned += reward
            if done:
                break
        return earned

    result = search(model, algorithm, simulations=8_000)
    best = max(map(total, itertools.product(range(3), repeat=5)))
    assert (result.value, total(result.principal_variation)) == pytest.approx((best, best))
    assert result.principal_variation[0] == result.action


@pytest.mark.parametrize("fast_lane", [True, False])
def test_under_chance_the_best_sequence_is_planned_for_one_future_at_a_time(fast_lane):
    model = Walker(noise=0.1, length=8)
    planner = Planner(model, "open-loop:backup=best", seed=0, fast_lane=fast_lane)
    results = [planner.plan(Budget(steps=30_000)) for _ in range(3)]
    # Only if its noise stays put can a plan cancel it: eight steps of fresh noise cost 0.36 on average.
    assert min(result.value for result in results) > -0.02
    assert np.ptp([result.action for result in results]) > 0.02


@pytest.mark.parametrize("algorithm", ["dpw", "open-loop", "flat:selection=ucb1", "auto"])
def test_widening_finds_a_continuous_optimum(algorithm):
    result = search(Walker(noise=0.05), algorithm, simulations=20_000)
    assert result.action == pytest.approx([0.6], abs=0.12)
    assert Walker.action_space.contains(result.action)


def test_widening_keeps_to_its_law():
    result = search(
        Walker(noise=0.3, length=2), "dpw:actions.k=1,outcomes.k=1,outcomes.alpha=0.25", simulations=10_000
    )
    assert len(result.actions) == 100
    for branch in result.tree.branches:
        assert max((child.outcome for child in branch.children), default=0) < branch.visits**0.25


def test_values_are_normalised_so_that_the_scale_of_rewards_changes_nothing():
    plain, scaled = CompiledTable(2, acyclic=True), CompiledTable(2, acyclic=True)
    scaled.rewards *= 2.0**20
    first, second = (search(model, "uct", simulations=3_000) for model in (plain, scaled))
    assert first.visits.tolist() == second.visits.tolist()


@pytest.mark.parametrize("algorithm", ["auto", "uct", "flat", "open-loop:backup=best", "dpw"])
@pytest.mark.parametrize(("limit", "action"), [(3, 0), (4, 1)])
def test_a_reward_beyond_the_time_limit_does_not_count(algorithm, limit, action):
    env = started(TimeLimit(Corridor(4), limit))
    result = search(env, algorithm, simulations=2_000)
    assert result.action == action or result.q_values[action] == result.value == 1


def test_a_discount_can_make_the_small_reward_the_better():
    values = {
        discount: Planner(started(Corridor(4)), discount=discount, seed=0).plan().q_values[1]
        for discount in (0.4, 0.9)
    }
    assert values == pytest.approx({0.4: 10 * 0.4**3, 0.9: 10 * 0.9**3})


def test_a_tree_100_000_deep_is_searched_and_kept():
    planner = Planner(Chain(100_000), "uct:backup=bellman", seed=0)
    result = planner.plan(Budget(steps=15_000_000))
    assert result.tree.depth == 99_999
    planner.advance(0)
    assert planner.plan(Budget(steps=10)).tree.nodes == 99_999


def test_a_tree_grown_a_node_at_a_time_passes_the_recursion_limit():
    result = search(Chain(3_000), "uct:rollout.steps=0", simulations=3_100)
    assert result.tree.depth == 2_999
    assert result.value == pytest.approx(101 / 3_100)


@pytest.mark.parametrize("final", ["max", "robust", "secure"])
def test_each_final_move_rule_picks_what_it_says(final):
    choices = set()
    for seed in range(40):
        result = search(CompiledTable(5, actions=6), f"uct:final={final},depth=3", seed, simulations=25)
        visits, values, chosen = result.visits, result.q_values, result.action
        if final == "max":
            assert values[chosen] == values.max()
        elif final == "robust":
            assert visits[chosen] == visits.max()
        else:  # nothing is both better and better known
            assert not np.any((values > values[chosen]) & (visits >= visits[chosen]))
        choices.add((values[chosen] == values.max(), visits[chosen] == visits.max()))
    assert len(choices) > 1, "the rules never differed, so the test shows nothing"


def test_max_robust_stops_late_in_the_budget_once_both_rules_agree():
    model = CompiledTable(5, actions=6)
    results = [search(model, "uct:final=max-robust,depth=3", seed, simulations=50) for seed in range(40)]
    for result in results:
        assert 40 <= result.simulations <= 50
        if result.stop_reason == "agreed":
            assert result.value == result.q_values.max()
            assert result.visits[result.action] == result.visits.max()
    assert any(result.stop_reason == "agreed" and result.simulations > 40 for result in results)


class Wage:
    """One action always pays a little more than the other, for ever."""

    action_space = spaces.Discrete(2)

    def initial_state(self, rng):
        return State(day=0)

    def step(self, state, action):
        state.day += 1
        return 0.8 + 0.2 * action, False


@pytest.mark.parametrize("algorithm", ["uct", "open-loop", "dpw", "puct", "open-loop:macros.repeat=2"])
def test_returns_up_to_an_earlier_depth_do_not_compete_with_new_ones(algorithm):
    planner = Planner(Wage(), f"{algorithm}{',' if ':' in algorithm else ':'}depth=4", seed=0)
    for _ in range(8):
        result = planner.plan(Budget(simulations=200))
        assert result.action == 1
        assert result.q_values.min() >= 4 * 0.8
        planner.advance(1)
