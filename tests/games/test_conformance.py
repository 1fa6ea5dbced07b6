"""What every game of `GAMES` promises."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from game_checks import compiled_at, legal
from gymnasium.utils.env_checker import check_env

import mctsplan
from mctsplan import Budget, Planner, Random
from mctsplan.check.games import GameAudit
from mctsplan.check.keys import KeyAudit
from mctsplan.check.lockstep import LockstepTrial
from mctsplan.check.trial import Trail, run_trial
from mctsplan.model.definition import is_hidden, observation_of
from mctsplan.model.interface import serve
from mctsplan.model.rules import Rules
from mctsplan_envs import GAMES

LONGEST_GAME = 5_000
LOCKSTEP_STEPS = 150
DRAWS_AN_ACTION = 60

pytestmark = pytest.mark.parametrize("name", GAMES)


@cache
def game_of(name):
    return GAMES[name]()


@cache
def record_of(name):
    """One random game: each state with the action played there and its rewards, and then the last state."""
    rules, rng, steps = Rules(game_of(name)), Random(0), []
    state = rules.model.initial_state(rng)
    for _ in range(LONGEST_GAME):
        before, action = state.copy(), rules.any_action(state, rng)
        reward, done = rules.step(state, action, rng)
        steps.append((before, action, reward))
        if done:
            return steps, state
    raise AssertionError(f"{name} has not ended after {LONGEST_GAME} steps")


def spread_over(name, count):
    """Steps from the first to the last."""
    steps, _ = record_of(name)
    return [steps[place] for place in np.unique(np.linspace(0, len(steps) - 1, count, dtype=int))]


def env_id(name):
    return f"mctsplan/{GAMES[name].__name__.removeprefix('Game')}-v0"


def plain_search_for(name):
    return "ismcts" if is_hidden(game_of(name)) else "uct"


def test_python_and_compiled_code_agree(name):
    trial = LockstepTrial(game_of(name), checked=False)
    run_trial(trial, 0, LOCKSTEP_STEPS)
    for state, action, _ in spread_over(name, 10):  # the end of a game may lie beyond those steps
        trial.resume(state.copy())
        trial.choose()
        trial.step(action)


def test_rewards_and_heuristics_agree_with_the_rules(name):
    game, (steps, last) = game_of(name), record_of(name)
    audit, rng = GameAudit(Rules(game), lambda method, call: call()), Random(0)
    for state, action, reward in steps[:-1]:
        audit.note_step(state, action, reward, False)
    for state, _, _ in spread_over(name, 20):
        audit.examine(state, rng)
    audit.note_step(last, *steps[-1][1:], True)
    assert audit.missed_win is None
    assert game.players != 2 or game.stake == 1 or is_hidden(game)
    assert game.legal_actions(last, np.empty(game.action_space.n, np.int64)) == 0


def test_values_and_observations_are_in_range(name):
    game = game_of(name)
    for state, _, _ in spread_over(name, 10):
        assert observation_of(game, state, 0) in game.observation_space
        if hasattr(game, "prior"):
            assert all(abs(game.prior(state, action)) < 20 for action in legal(game, state)[:10])
        if hasattr(game, "leaf_value"):
            value = np.atleast_1d(game.leaf_value(state))
            assert value.shape == (game.players,)
            assert (np.abs(value) <= (1 if game.players > 1 else 1e9)).all()
    assert observation_of(game, record_of(name)[1], 0) in game.observation_space


def test_keys_part_the_positions_that_differ(name):
    game, rules, seen = game_of(name), Rules(game_of(name)), {}
    audit, adapter = KeyAudit(rules, ""), compiled_at(game)
    for state, _, _ in spread_over(name, 6):
        for action in legal(game, state)[:12]:
            after = state.copy()
            if not rules.step(after, action, Random(0))[1]:
                adapter._source.move_to(after)
                adapter.sync()
                audit.meet(adapter.key(), after, Trail(name))
                picture = rules.player(after), legal(game, after)
                assert seen.setdefault(adapter.key(), picture) == picture
    assert len(seen) >= (2 if is_hidden(game) else 4)  # a hand of poker is short


def test_rollouts_are_uniform(name):
    game = game_of(name)
    for state, _, _ in spread_over(name, 4):
        allowed = actions = legal(game, state)
        if hasattr(game, "rollout_allows"):
            allowed = [action for action in range(game.action_space.n) if game.rollout_allows(state, action)]
        if name == "go":  # it fills no eye, and passes only if nothing else is left
            allowed = allowed or [actions[-1]]
        else:
            assert allowed == actions
        counts = draws_at(game, state, DRAWS_AN_ACTION * len(allowed))
        assert sorted(counts) == allowed
        chi_squared = sum((count - DRAWS_AN_ACTION) ** 2 for count in counts.values()) / DRAWS_AN_ACTION
        freedom = len(allowed) - 1
        assert chi_squared <= freedom + 4 * (2 * freedom) ** 0.5 + 6


def draws_at(game, state, count):
    adapter, counts = compiled_at(game, state), Counter()
    adapter.load_for_games()
    interface = adapter.interface
    interface.rng, interface.requested = Random(1), interface.draw
    for _ in range(count):
        serve.call(interface.address)
        counts[interface.action] += 1
    return counts


def test_move_names_parse_back(name):
    game = game_of(name)
    starts = [state for state, _, _ in record_of(name)[0] if not game.is_mid_move(state)]
    for state in starts[len(starts) // 2], starts[-1]:
        moves = list(game.legal_moves(state).items())
        for text, actions in moves[0], moves[-1]:
            assert game.split_moves(text) == [text]
            assert game.move_name(state, game.parse_move(state, text)) == game.move_name(state, actions)
        with pytest.raises(mctsplan.SettingError, match=re.escape("'?!'")):
            game.parse_move(state, "?!")


def test_a_record_gives_its_position(name):
    game, (steps, _) = game_of(name), record_of(name)
    if is_hidden(game) or not Rules(game).deterministic:
        assert legal(game, game.position(""))
        return
    starts = [place for place, (state, _, _) in enumerate(steps) if not game.is_mid_move(state)][:9]
    actions = [action for _, action, _ in steps]
    moves = [game.move_name(steps[at][0], actions[at:to]) for at, to in pairwise(starts)]
    assert game.position(" ".join(moves)) == steps[starts[-1]][0]


def test_drawings_show_the_game(name):
    game, (steps, last) = game_of(name), record_of(name)
    first, end = game.draw(steps[0][0]), game.draw(last)
    assert (first.dtype, first.shape[2:], first.shape) == (np.uint8, (3,), end.shape)
    assert (first != end).any()
    assert game.describe(steps[0][0]) != game.describe(last)


@pytest.mark.filterwarnings("error")
def test_the_gymnasium_environment(name):
    env = gym.make(env_id(name))
    check_env(env.unwrapped)
    _, info = env.reset(seed=0)
    result = Planner(env, plain_search_for(name), seed=0).plan(Budget(simulations=5))
    assert (result.simulator, info["action_mask"][result.action]) == ("compiled model", 1)


@pytest.mark.filterwarnings("ignore:.*all zeros", "ignore::DeprecationWarning")
def test_the_pettingzoo_environment(name):
    checks, game = pytest.importorskip("pettingzoo.test"), game_of(name)
    checks.api_test(mctsplan.pettingzoo_env(game), num_cycles=25)
    checks.seed_test(lambda: mctsplan.pettingzoo_env(game), num_cycles=10)
    env, (steps, _) = mctsplan.pettingzoo_env(game), record_of(name)
    env.reset(options={"state": steps[-1][0]})
    result = Planner(env, plain_search_for(name), seed=0).plan(Budget(simulations=5))
    assert (result.simulator, env.last()[0]["action_mask"][result.action]) == ("compiled model", 1)
