"""Checks that the tests of all games use."""

from functools import cache

import numba
import numpy as np
import pytest

from mctsplan import Random, bits
from mctsplan.adapters.models.problem import ModelProblem
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.interface import GOING, ModelInterface, invoke, rewind
from mctsplan.model.rules import Rules
from mctsplan.native.lowering import StructType


def legal(game, state):
    return sorted(Rules(game).legal(state).tolist())


def random_states(game, seed, most=10_000):
    """The unfinished states of one random game, run as Python."""
    rules, rng = Rules(game), Random(seed)
    state = game.initial_state(rng)
    for _ in range(most):
        yield state.copy()
        if rules.step(state, rules.any_action(state, rng), rng)[1]:
            return


def words_of(board):
    """Each player's pieces as a bitboard, whose lowest bit is the top left cell."""
    return [bits.word(sum(1 << int(at) for at in np.flatnonzero(board == code))) for code in (1, 2)]


def open_spiel_game(name, **parameters):
    return pytest.importorskip("pyspiel").load_game(name, parameters)


def play_in_lockstep(game, peer, rng, translate=str):
    """One random game, here and in OpenSpiel, whose moves are matched by name. Return both last states."""
    ours, theirs = game.initial_state(rng), peer.new_initial_state()
    while not theirs.is_terminal():
        moves = {translate(theirs.action_to_string(code)): code for code in theirs.legal_actions()}
        assert game.legal_moves(ours).keys() == moves.keys()
        assert game.player(ours) == theirs.current_player()
        action = game.rollout_policy(ours, rng)
        theirs.apply_action(moves[game.move_name(ours, [action])])
        assert game.step(ours, action) == (tuple(theirs.returns()), theirs.is_terminal())
    assert game.legal_actions(ours, np.zeros(game.action_space.n, np.int64)) == 0
    return ours, theirs


def winning_actions(game, state):
    player = game.player(state)
    return [action for action in legal(game, state) if game.step(state.copy(), action)[0][player] == 1]


def assert_shortcuts_hold(game, state):
    """`rollout_allows` and `winning_action` agree with trying every action."""
    allowed = [action for action in range(game.action_space.n) if game.rollout_allows(state, action)]
    assert allowed == legal(game, state)
    assert game.winning_action(state) in (winning_actions(game, state) or [-1])


def value_after(game, state, action):
    after = state.copy()
    rewards, done = game.step(after, action)
    return (rewards if done else game.leaf_value(after))[game.player(state)]


def wins_against_random(game, score, games):
    """How often a player wins who takes the highest `score(game, state, action)`, from each seat in turn."""
    rng, wins = Random(0), 0
    for number in range(games):
        state, done = game.initial_state(rng), False
        while not done:
            action = game.rollout_policy(state, rng)
            if game.player(state) == number % 2:
                action = max(legal(game, state), key=lambda action: score(game, state, action))
            rewards, done = game.step(state, action)
        wins += rewards[number % 2] > 0
    return wins


def compiled_at(game, state=None):
    """The compiled game, with `state` as its root: it has rewind, legal, step, key and interface."""
    source = ModelProblem(game, np.random.SeedSequence(0))
    if state is not None:
        source.move_to(state)
    adapter = CompiledAdapter(ModelInterface(), source, None)
    adapter.sync()
    adapter.rewind()
    return adapter


def perft(game, depth, state=None):
    """The counts of action sequences of each length up to `depth`, by the compiled rules."""
    adapter = compiled_at(game, state)
    interface = adapter.interface
    counts, left = np.zeros(depth, np.int64), np.zeros(depth, np.int64)
    states = np.zeros((depth, interface.state_words), np.int64)
    actions = np.zeros((depth, interface.action_count), np.int64)
    _counter()(interface.address, counts, left, states, actions)
    return counts.tolist()


@cache
def _counter():
    row, table = numba.int64[::1], numba.int64[:, ::1]
    signature = StructType(ModelInterface), row, row, table, table
    return numba.njit(signature)(_count).overloads[signature].entry_point


def _count(interface, counts, left, states, actions):
    rewind(interface)
    ply, arrived = 0, True
    while ply >= 0:
        if arrived:
            invoke(interface, interface.list_legal)
            counts[ply] += interface.legal_count
            left[ply] = interface.legal_count if ply + 1 < len(counts) else 0
            for place in range(left[ply]):
                actions[ply, place] = interface.legal[place]
            for word in range(interface.state_words):
                states[ply, word] = interface.state[word]
        if left[ply] == 0:
            ply, arrived = ply - 1, False
            continue
        left[ply] -= 1
        for word in range(interface.state_words):
            interface.state[word] = states[ply, word]
        interface.action = actions[ply, left[ply]]
        invoke(interface, interface.step)
        arrived = interface.status == GOING
        ply += arrived
