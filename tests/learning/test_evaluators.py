"""What an evaluator is shown, and what it may return."""

import logging

import gymnasium as gym
import numpy as np
import pytest
from guided_problems import Maze, Spy, even

import mctsplan
from mctsplan import Budget, Planner, ProblemError, SettingError, plan_together
from mctsplan_envs import GAMES

FEW = Budget(simulations=10)


def shown(problem, **options):
    spy = Spy(lambda seen: (None, None))
    result = Planner(problem, "puct:depth=1,rollout.steps=0", evaluator=spy, seed=0, **options).plan(FEW)
    return spy.batches, result.simulator


@pytest.mark.parametrize("env_id", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_a_twin_shows_what_its_environment_does(env_id):
    env = gym.make(env_id)
    observation, _ = env.reset(seed=0)
    (fast, *_), simulator = shown(env)
    (slow, *_), _ = shown(env, fast_lane=False)
    assert simulator == "compiled twin"
    assert type(fast) is type(slow)
    assert np.asarray(fast).dtype == np.asarray(slow).dtype
    assert np.array_equal(fast, slow)
    assert np.array_equal(np.ravel(fast), np.ravel(observation))


def test_wrapped_observations_are_shown_as_the_wrapper_gives_them():
    space = gym.spaces.Dict(twice=gym.spaces.Box(-np.inf, np.inf, (4,)), sign=gym.spaces.Discrete(2))
    env = gym.wrappers.TransformObservation(
        gym.make("CartPole-v1"), lambda o: {"twice": 2 * o, "sign": int(o[0] > 0)}, space
    )
    observation, _ = env.reset(seed=0)
    (first, *_), _ = shown(env)
    assert first["twice"].tolist() == [observation["twice"].tolist()]
    assert first["sign"].tolist() == [observation["sign"]]


def test_compiled_observations_equal_pythons():
    game, batches = GAMES["connect-four"](), []
    for fast_lane in (True, False):
        spy = Spy(
            lambda boards: (np.sqrt([2, 3, 5, 7, 11, 13, 17]) + 0.0 * boards[:, 0], np.zeros(len(boards)))
        )
        Planner(game, "puct:batch=4", evaluator=spy, fast_lane=fast_lane).plan(
            Budget(simulations=60), state=game.position("4453")
        )
        batches.append(np.concatenate(spy.batches))
    assert batches[0].dtype == batches[1].dtype == np.int8
    assert np.array_equal(*batches)


def test_an_observe_that_cannot_be_compiled_runs_as_python(caplog):
    class Labelled(GAMES["tic-tac-toe"]):
        def observe(self, state):
            return np.array([hash(frozenset([state.moves])) % 2, state.moves])

    with caplog.at_level(logging.INFO, "mctsplan"):
        batches, simulator = shown(Labelled())
    assert simulator == "compiled model"
    assert [batch[0, 1] for batch in batches[:2]] == [0, 1]


def test_a_fraction_is_not_rounded_to_the_first_observations_type():
    class Late(GAMES["tic-tac-toe"]):
        def observe(self, state):
            return np.array([max(0, state.moves * 0.25 - 5)])

    game = Late()
    planner, state = Planner(game, evaluator=even(9)), game.initial_state(None)
    state.moves = 20
    with pytest.raises(ProblemError, match="State the type"):
        planner.plan(FEW, state=state)


def test_an_openspiel_state_shows_its_tensor():
    state = pytest.importorskip("pyspiel").load_game("tic_tac_toe").new_initial_state()
    (first, *_), _ = shown(state)
    assert first.shape == (1, 3, 3, 3)
    assert first.ravel().tolist() == state.observation_tensor()


def test_the_evaluator_may_keep_or_change_what_it_is_shown():
    def evaluate(boards):
        kept.append((boards, boards.copy()))
        return even(7)(boards)

    kept = []
    Planner(GAMES["connect-four"](), "puct", evaluator=evaluate).plan(FEW)
    assert all(np.array_equal(*pair) for pair in kept)


def test_lists_columns_and_tensors_all_serve():
    maze = Maze(0)
    forms = [lambda p, v: [p.tolist(), v.tolist()], lambda p, v: (7 * p, v[:, None])]

    class Tensor:  # as PyTorch's are with a gradient, which NumPy refuses
        def __init__(self, numbers):
            self.detach = self.cpu = lambda: self
            self.double = lambda: numbers

    forms.append(lambda p, v: (Tensor(p), Tensor(v)))
    plain = Planner(maze, "puct", evaluator=maze.evaluate).plan(FEW)
    for form in forms:
        result = Planner(maze, "puct", evaluator=lambda s, form=form: form(*maze.evaluate(s))).plan(FEW)
        assert result.visits.tolist() == plain.visits.tolist()


def test_priors_on_masked_actions_alone_leave_the_others_even():
    maze = Maze(0)
    maze.allowed[:, 1], maze.priors[:], maze.rewards[:], maze.values[:] = False, [0, 1, 0, 0, 0], 0, 0
    result = Planner(maze, "puct", evaluator=maze.evaluate).plan(Budget(simulations=20))
    assert (result.actions, result.visits.tolist()) == ((0, 2, 3, 4), [5, 5, 5, 5])


def test_mix_shares_a_leafs_value_with_a_rollout():
    maze = Maze(0)
    planner = Planner(
        maze, "puct:mix=0.25,rollout.steps=1", evaluator=maze.evaluate, rollout_policy=lambda *_: 2
    )
    result = planner.plan(Budget(simulations=1))
    leaf = maze.targets[0, result.action]
    later = 0.75 * maze.values[leaf] + 0.25 * maze.rewards[leaf, 2]
    assert result.value == pytest.approx(maze.rewards[0, result.action] + 0.9 * later)


def test_an_evaluators_discount_is_the_default():
    maze = Maze(0)
    evaluator = Spy(maze.evaluate)
    evaluator.discount = 0.5
    for options, discount in (({}, 0.5), ({"discount": 0.25}, 0.25)):
        result = Planner(maze, "puct", evaluator=evaluator, **options).plan(Budget(simulations=1))
        move = 0, result.action
        assert result.value == pytest.approx(maze.rewards[move] + discount * maze.values[maze.targets[move]])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p, v: p, r"returned an array of shape \(1, 5\)\. Return \(priors, values\)"),
        (lambda p, v: (v, p), r"priors have the shape \(1,\), for a batch of 1\. Give \(1, 5\)"),
        (lambda p, v: (p[0], v), r"priors have the shape \(5,\)"),
        (lambda p, v: (p, v[0]), r"values have the shape \(\), for a batch of 1\. Give \(1,\)"),
        (lambda p, v: (p, p), r"values have the shape \(1, 5\)"),
        (lambda p, v: (p * np.nan, v), "priors hold nan for observation 0 of 1"),
        (lambda p, v: (p, v + np.inf), "values hold inf"),
        (lambda p, v: (np.log(p), v), "below 0. Give probabilities: apply a softmax"),
        (lambda p, v: (p, "good"), "values are 'good'. Give an array of numbers"),
        (lambda p, v: (p, [None]), r"values are \[None\]"),
    ],
)
@pytest.mark.parametrize("good_calls", [0, 3])
def test_a_bad_answer_is_explained_and_the_planner_goes_on(spoil, message, good_calls):
    maze, bad = Maze(0), [good_calls]
    spy = Spy(lambda s: spoil(*maze.evaluate(s)) if len(spy.batches) - 1 in bad else maze.evaluate(s))
    planner = Planner(maze, "puct", evaluator=spy)
    with pytest.raises(ProblemError, match=message):
        planner.plan(FEW)
    assert (
        planner.plan(FEW).visits.tolist()
        == Planner(maze, "puct", evaluator=maze.evaluate).plan(FEW).visits.tolist()
    )


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        (np.ones((1, 3)), r"\(means, deviations\)"),
        (([[0, 0]], [[1]]), "means have the shape"),
        (([[0]], [[-1]]), "Deviations"),
    ],
)
def test_bad_priors_for_vectors_are_explained(priors, message):
    env = gym.make("Pendulum-v1")
    env.reset(seed=0)
    with pytest.raises(ProblemError, match=message):
        Planner(env, evaluator=lambda _: (priors, [0.0])).plan(FEW)


def test_the_evaluators_own_exception_passes_through():
    with pytest.raises(ZeroDivisionError):
        Planner(GAMES["connect-four"](), evaluator=lambda _: 1 / 0).plan(FEW)


def test_parts_may_not_come_and_go():
    spy = Spy(lambda s: (None, None if len(spy.batches) > 2 else np.zeros(len(s))))
    with pytest.raises(ProblemError, match="the same parts every time"):
        Planner(Maze(0), evaluator=spy).plan(FEW)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "uct"}, "uct cannot use an evaluator"),
        ({"evaluator": 3}, "cannot be called"),
        ({"workers": 2}, "larger batches"),
        ({"leaf_value": lambda _: 0.0}, "leaf_value= would have no effect"),
        ({"algorithm": "puct:rollout.steps=3"}, "rollout would have no effect"),
        ({"algorithm": "puct:noise=2"}, "noise=2"),
        ({"algorithm": "gumbel:batch=0"}, "batch=0"),
        ({"algorithm": "puct:rollout.mast=0.5"}, "takes only"),
    ],
)
def test_settings_that_do_not_fit_are_refused(options, message):
    with pytest.raises(SettingError, match=message):
        Planner(Maze(0), **{"evaluator": even(5)} | options).plan(FEW)


def test_a_hidden_state_is_not_shown_to_an_evaluator():
    env = gym.make("mctsplan/Tiger-v0")
    env.reset(seed=0)
    with pytest.raises(ProblemError, match="An evaluator needs a fully observed state"):
        Planner(env, evaluator=even(3), fast_lane=False)


def test_planners_that_cannot_share_a_batch_are_refused():
    evaluator = even(5)
    one, other = (Planner(Maze(0), evaluator=evaluator) for _ in range(2))
    for planners, options, message in [
        (one, {}, "Give a list"),
        ([one, one], {}, "twice"),
        ([one, Planner(Maze(0), evaluator=even(5))], {}, "Planner 1 does not search with the same evaluator"),
        ([one, Planner(Maze(0, actions=3), evaluator=evaluator)], {}, "differ in their actions"),
        ([one, Planner(Maze(0), evaluator=evaluator, budget=FEW)], {}, "different budgets"),
        ([one, other], {"states": [mctsplan.State(cell=1)]}, "Give a list of 2"),
    ]:
        with pytest.raises(SettingError, match=message):
            plan_together(planners, **options)
    assert plan_together([]) == []
