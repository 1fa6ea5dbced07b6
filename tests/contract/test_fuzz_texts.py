"""Moves, algorithms and time strategies as text give a result or a message, and what is accepted plans."""

import random
from functools import cache, partial

import numpy as np
import pytest
from fuzzing import NUMBERS, damaged, encoded, linux, require_sound
from test_matrix import NEEDS, TRAITS, Race

from mctsplan import Budget, GameClock, Planner, SettingError
from mctsplan.algorithms import compose, presets, rules
from mctsplan.algorithms.parts import hidden
from mctsplan.algorithms.text import from_text, options_of
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.positions import position_after, read_positions
from mctsplan.clock import STRATEGIES
from mctsplan_envs import GAMES

pytestmark = linux

RECORDS = {
    "2048": "2a1 2c1 left 4d4 up 2b1",
    "backgammon": "31: 8/5 6/5 66: 24/18(2) 13/7(2) 64:",
    "kuhn-poker": "K check bet",
    "leduc-poker": "K bet call Q check bet",
    "pig": "r6 r5 hold r3 r1 r4",
}
CHOICES = {
    "selection": list(rules.SELECTIONS),
    "backup": list(rules.BACKUPS),
    "final": compose.FINAL_MOVES,
    "view": hidden.VIEWS,
    "interior": presets.INTERIORS,
}


@cache
def game_and_record(name):
    notation, rng = Notation(GAMES[name]()), random.Random(0)
    game, moves = notation.game, []
    while name not in RECORDS and len(moves) < 4:
        moves.append(rng.choice(list(game.legal_moves(game.position(notation.record(moves))))))
    return notation, RECORDS.get(name) or notation.record(moves)


def moves_text(rng):
    notation, record = game_and_record(rng.choice(sorted(GAMES)))
    words = [*record.split(), "pass", "swap", "a0", "z99", "bar/off", "a" + "9" * 5000]
    notation.board(position_after(notation, damaged(rng, record, words)).state)


def positions_file(path, rng):
    notation, record = game_and_record(rng.choice(sorted(GAMES)))
    text = rng.choice(["{0}\n", "{0} -2\n{0} 3 # note\n", ',"{0}",1\n', ";{0};\n"]).format(record)
    path.write_bytes(encoded(rng, damaged(rng, text, record.split())))
    read_positions(notation, path)


def value_for(rng, option, default):
    if option in CHOICES:
        return rng.choice(CHOICES[option])
    if isinstance(default, bool) or option in ("rollout.decisive", "rollout.habit"):
        return rng.choice(["true", "false"])
    return rng.choice(rng.choice([NUMBERS, ["0", "1", "2", "3", "none"], ["1", "2", "0.5"]]))


def with_knowledge(kind):
    """The enhancements for games ask for these."""

    class Informed(kind):
        def leaf_value(self, state):
            return (0.1, -0.1, 0.0)[: self.players] if hasattr(self, "players") else state.place

        def prior(self, state, action):
            return 0.5

    return Informed


def algorithm_text(rng):
    name = rng.choice([*NEEDS, *["uct"] * 5])
    kind = rng.choice([kind for kind in TRAITS if set(NEEDS[name].split()) <= set(TRAITS[kind].split())])
    defaults = options_of(name)
    chosen = rng.sample(sorted(defaults), min(rng.randint(1, 4), len(defaults)))
    text = f"{name}:" + ",".join(f"{option}={value_for(rng, option, defaults[option])}" for option in chosen)
    algorithm = from_text(damaged(rng, text) if rng.random() < 0.1 else text)
    assert from_text(str(algorithm)) == algorithm
    model = (with_knowledge(kind) if rng.random() < 0.3 else kind)()
    planner = Planner(model, algorithm, seed=0, memory=rng.choice([2**30, 2**30, 20_000, 3_000]))
    for _ in range(2):
        result = planner.plan(Budget(steps=rng.choice([1, 7, 150])))
        assert model.action_space.contains(result.action)
        assert result.policy.sum() == pytest.approx(1)
        assert not np.isinf(result.q_values).any()
        if "certain" in TRAITS[kind]:
            planner.advance(result.action)


def strategy_text(rng):
    parts = []
    for name in rng.sample(sorted(STRATEGIES), rng.randint(1, 3)):
        given = [option for option in STRATEGIES[name] if rng.random() < 0.4]
        parts.append(f"{name}:" + ",".join(f"{option}={rng.choice(NUMBERS)}" for option in given))
    text = "+".join(parts)
    clock = GameClock(0.03, damaged(rng, text) if rng.random() < 0.2 else text)
    assert Planner(Race(), "uct", budget=clock, seed=0).plan().action in (0, 2)


def test_fuzz_moves(tmp_path):
    for name in GAMES:
        position_after(*game_and_record(name))
    require_sound(moves_text, 150)
    require_sound(partial(positions_file, tmp_path / "positions.txt"), 100)


def warm_up():
    """Compiling would not fit under the cap on time."""
    for name, needs in NEEDS.items():
        kind = next(kind for kind in TRAITS if set(needs.split()) <= set(TRAITS[kind].split()))
        Planner(kind(), name).plan(Budget(steps=9))
    for text in ("uct:backup=bellman", "uct:backup=best", "open-loop:macros.repeat=2"):
        Planner(next(iter(TRAITS))(), text).plan(Budget(steps=9))


def test_fuzz_algorithms():
    warm_up()
    require_sound(algorithm_text, 200)
    require_sound(strategy_text, 60)


def test_a_strategy_cannot_overflow():
    with pytest.raises(SettingError, match="at most"):
        GameClock(1, "close:gap=1e308")
